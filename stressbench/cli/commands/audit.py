from pathlib import Path
from typing import Annotated

import typer

from stressbench.cli.commands import Fresh, Jobs, NoReport, Overrides


def command(
    config: Annotated[str, typer.Argument(metavar="CONFIG", help="A YAML file, or a bundled config's name.")],
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="By default, results/NAME-audit.")] = None,
    jobs: Jobs = None,
    overrides: Overrides = None,
    no_report: NoReport = False,
    fresh: Fresh = False,
    permutations: Annotated[
        int | None, typer.Option(metavar="N", help="Also test against chance, with N runs on permuted labels.")
    ] = None,
) -> None:
    """Look for leakage, and measure how much it inflates the score."""
    from stressbench.api.audit import audit
    from stressbench.cli.summaries import show_audit
    from stressbench.config.loading import parse_overrides

    changes = parse_overrides(overrides or [])
    finished = audit(
        config, out=out, jobs=jobs, set=changes, report=not no_report, fresh=fresh, permutations=permutations
    )
    show_audit(finished)
    raise typer.Exit(int(bool(finished.problems)))
