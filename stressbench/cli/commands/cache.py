from typing import Annotated

import typer

from stressbench.cli import terminal


def command(
    clear: Annotated[bool, typer.Option("--clear", help="Delete them. Downloads and run folders stay.")] = False,
) -> None:
    """Show the cached fits and features, or clear them."""
    from stressbench.api.cache import cache_usage
    from stressbench.datasets.catalogue import data_folder
    from stressbench.report.table import Table

    usage = cache_usage(clear=clear)
    rows = [[row.kind, row.folder, f"{row.entries:,}", f"{row.bytes / 1e6:,.1f}"] for row in usage.itertuples()]
    title = "Deleted from the cache" if clear else "Cache"
    terminal.show_table(Table(title, ["kind", "folder", "entries", "MB"], rows, 2, [f"Downloads: {data_folder()}"]))
