"""Figures and tables as text, and their places in a page."""

import re
from collections.abc import Iterable, Sequence

PLACE = re.compile(r"(<!-- report: (\w+) -->\s*).*?(\s*<!-- end -->)", re.DOTALL)


def figure(value: float) -> str:
    """Three significant digits, and all of the whole ones."""
    return f"{value:.{0 if value >= 99.95 else 1 if value >= 9.995 else 2}f}"


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def line(cells: Sequence[str]) -> str:
        return "|" + "".join(f" {cell} |" if cell else " |" for cell in cells)

    return "\n".join([line(head), "|---" * len(head) + "|", *map(line, rows)])


def fill(page: str, texts: dict[str, str]) -> str:
    """A place that has no new text keeps its own."""

    def filled(place: re.Match[str]) -> str:
        if place[2] not in texts:
            return place[0]
        # In an empty place, the opening has taken all of the space.
        return place[1] + texts[place[2]] + (place[3] if place[3][0].isspace() else place[1].split("-->")[1] + place[3])

    return PLACE.sub(filled, page)
