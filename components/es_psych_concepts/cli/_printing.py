"""Show a small table in the terminal."""

from collections.abc import Sequence
from typing import Any

import click


def echo_table(rows: list[dict[str, Any]], columns: Sequence[str] = ()) -> None:
    """Those of `columns` that some row has; by default, all."""
    from wasabi import table

    header = [name for name in columns or rows[0] if any(row.get(name) is not None for row in rows)]
    cells = [[_cell(row.get(name)) for name in header] for row in rows]
    click.echo(table(cells, header=header, divider=True, max_col=60, spacing=2).strip("\n"))


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if value >= 1000 else f"{value:.3g}"
    return "" if value is None else str(value)
