from typing import Annotated

import typer

from stressbench.cli import terminal
from stressbench.errors import UserError, unknown


def command(
    kind: Annotated[
        str | None,
        typer.Argument(metavar="[KIND]", help="dataset, selector, model, split, metric or config."),
    ] = None,
) -> None:
    """List the components with their parameters, and the bundled configs."""
    from stressbench.report.component_tables import KINDS, component_table

    wanted = KINDS if kind is None else [kind.lower().removesuffix("s")]
    if wanted[0] not in KINDS:
        raise UserError(unknown("kind", kind, KINDS))
    for name in wanted:
        terminal.show_table(component_table(name))
