"""The planner's sweep: how close its choice is to the best variant, and which strategy wins where."""

import re
import statistics
from dataclasses import dataclass

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle

from .markdown import table
from .results import BadResults, MissingRows, Results

ROW = re.compile(r"planner/([^/]+)/(\d+)/(aligned|unaligned)")
FEWEST_CASES, MOST_ON_AVERAGE, MOST_EVER = 200, 1.05, 1.2
FAMILIES = {
    "pixels": ("grid_stride, single pixels", "#deebf7"),
    "columns": ("grid_stride, columns", "#9ecae1"),
    "grid_stride": ("grid_stride, patches", "#4292c6"),
    "tile": ("tile", "#fdae6b"),
    "texture": ("texture", "#e377c2"),
    "tensor": ("tensor", "#bcbddc"),
    "pipeline": ("pipeline", "#74c476"),
    "passes": ("passes", "#d9d9d9"),
}


@dataclass(frozen=True)
class Case:
    functor: str
    side: int
    alignment: str
    planned: float
    variants: dict[str, float]  # each is named for its family first

    def winner(self) -> str:
        return min(self.variants, key=lambda name: self.variants[name]).split()[0]

    def lag(self) -> float:
        return self.planned / min(self.variants.values())

    def texture_lag(self) -> float | None:
        """Against the best variant that reads no texture."""
        fetching = [time for name, time in self.variants.items() if name.startswith("texture ")]
        others = [time for name, time in self.variants.items() if not name.startswith("texture ")]
        return min(fetching) / min(others) if fetching else None

    def __str__(self) -> str:
        return f"`{self.functor}`, {self.side}, {self.alignment}"


def cases_of(results: Results) -> list[Case]:
    cases = []
    for name, row in results.rows.items():
        if not name.startswith("planner/"):
            continue
        parts, families = ROW.fullmatch(name), {counter.partition(" ")[0] for counter in row.counters}
        if not parts or not families <= FAMILIES.keys() or not families - {"texture"}:
            raise BadResults(f"{name} is not a row of ./run sweep")
        cases.append(Case(parts[1], int(parts[2]), parts[3], row.time, row.counters))
    if not cases or any(name.startswith("planner/") for name in results.failures):
        raise MissingRows("the planner's sweep is absent, or some of it failed")
    if len(cases) < FEWEST_CASES:
        raise BadResults(f"the planner's sweep has {len(cases)} rows, but needs {FEWEST_CASES}")
    return cases


def mean_lag(cases: list[Case]) -> float:
    return statistics.geometric_mean(case.lag() for case in cases)


def summary(results: Results) -> str:
    cases = cases_of(results)
    rows = []
    for title, group in (
        ("all", cases),
        ("sides up to 1024", [case for case in cases if case.side <= 1024]),
        ("larger", [case for case in cases if case.side > 1024]),
    ):
        if group:
            worst = max(group, key=Case.lag)
            rows.append([title, str(len(group)), f"{mean_lag(group):.3f}", f"{worst.lag():.2f} ({worst})"])
    return table(["Cases", "Count", "Geometric mean", "Worst"], rows)


def textures(results: Results) -> str:
    lags = [lag for case in cases_of(results) if (lag := case.texture_lag()) is not None]
    if not lags:
        raise MissingRows("no case of the planner's sweep has a texture")
    return (
        f"A texture is the fastest in {sum(lag < 1 for lag in lags)} of the {len(lags)} cases that can have one. It"
        f" takes from {min(lags):.2f} to {max(lags):.2f} times as long as the best other variant, and"
        f" {statistics.geometric_mean(lags):.2f} times in the geometric mean."
    )


def faults(results: Results) -> list[str]:
    cases = cases_of(results)
    found = [f"auto takes {case.lag():.2f} times the best for {case}" for case in cases if case.lag() > MOST_EVER]
    if mean_lag(cases) > MOST_ON_AVERAGE:
        found.append(f"auto takes {mean_lag(cases):.3f} times the best in the geometric mean")
    return found


def draw_grid(axes: Axes, title: str, cases: list[Case], cells: list[tuple[Case, str, str]]) -> None:
    """Each cell has a colour and a text."""
    functors = list(dict.fromkeys(case.functor for case in cases))
    sides = sorted({case.side for case in cases})
    for case, colour, text in cells:
        x, y = sides.index(case.side), functors.index(case.functor)
        axes.add_patch(Rectangle((x - 0.5, y - 0.5), 1, 1, facecolor=colour, edgecolor="white"))
        axes.text(x, y, text, ha="center", va="center", fontsize=7)
    axes.set_xticks(range(len(sides)), list(map(str, sides)), rotation=90)
    axes.set_yticks(range(len(functors)), functors)
    axes.set(xlim=(-0.5, len(sides) - 0.5), ylim=(len(functors) - 0.5, -0.5), title=title, xlabel="side")


def plot(results: Results) -> Figure:
    cases = cases_of(results)
    picture = Figure(figsize=(12, 6.6), layout="constrained")
    *maps, fetched = picture.subplots(1, 3, sharey=True)
    for axes, alignment in zip(maps, ("aligned", "unaligned"), strict=True):
        cells = [
            (case, FAMILIES[case.winner()][1], f"{case.lag():.2f}" if case.lag() > MOST_ON_AVERAGE else "")
            for case in cases
            if case.alignment == alignment
        ]
        draw_grid(axes, f"the fastest, {alignment}", cases, cells)
    lags = [(case, lag) for case in cases if (lag := case.texture_lag()) is not None]
    cells = [(case, FAMILIES["texture"][1] if lag < 1 else "#f5f5f5", f"{lag:.2f}") for case, lag in lags]
    draw_grid(fetched, "a texture's time over the best other", cases, cells)
    keys = [Patch(facecolor=colour, label=label) for label, colour in FAMILIES.values()]
    picture.legend(handles=keys, loc="outside lower center", ncols=4)
    return picture
