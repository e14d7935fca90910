"""Sets rows out as aligned columns, or as Markdown."""

from collections.abc import Iterable, Sequence


def print_table(rows: Sequence[Sequence[str]], text_columns: int = 1) -> None:
    """The first `text_columns` columns are set to the left, and the numbers after them right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = [cell.ljust(width) if index < text_columns else cell.rjust(width)
                 for index, (cell, width) in enumerate(zip(row, widths))]
        print("  ".join(cells).rstrip())


def markdown_table(headings: Sequence[str], rows: Iterable[Sequence[str]],
                   text_columns: int = 1) -> str:
    rule = ["---" if index < text_columns else "--:" for index in range(len(headings))]
    return "\n".join(f"| {' | '.join(row)} |" for row in [headings, rule, *rows])
