"""Rewrites the manual's tables and plots from benchmark results. Those whose rows are missing stay as they are."""

import argparse
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeVar

import matplotlib

from . import cliffs, everyday, headline, markdown, planner, sizes, tables, variants
from .results import BadResults, MissingRows, Results

Made = TypeVar("Made")

TEXTS = {
    "gpu": tables.gpu,
    "headlines": tables.headlines,
    "headline_picture": headline.link,
    "alone": tables.alone,
    "composed": tables.composed,
    "layouts": tables.layouts,
    "wide": tables.wide,
    "graphs": tables.graphs,
    "solvers": tables.solvers,
    "shapes": tables.shapes,
    "everyday": everyday.summary,
    "everyday_mean": everyday.mean,
    "sizes": sizes.summary,
    "cliffs": cliffs.summary,
    "boxes": tables.boxes,
    "matches": tables.matches,
    "correlations": tables.correlations,
    "strategies": tables.strategies,
    "planner": planner.summary,
    "textures": planner.textures,
    "host_costs": tables.host_costs,
    "compile_times": tables.compile_times,
}
PLOTS = {
    "headline.png": headline.plot,
    "sweep.png": sizes.plot,
    "cliffs.png": cliffs.plot,
    "variants.png": variants.plot,
    "strategy_map.png": planner.plot,
}
CHECKS = {"the check of the sizes": sizes.faults, "the check of the planner": planner.faults}


def make_each(makers: Mapping[str, Callable[[Results], Made]], results: Results) -> dict[str, Made]:
    made = {}
    for name, make in makers.items():
        try:
            made[name] = make(results)
        except MissingRows as missing:
            print(f"passed over {name}: {missing}", file=sys.stderr)
    return made


def rewrite_manual(results: Results, root: Path) -> list[str]:
    """Returns the promises that the results break."""
    texts, plots = make_each(TEXTS, results), make_each(PLOTS, results)
    if texts.keys() <= {"gpu"}:
        raise BadResults("these rows fill none of the manual's tables; --variants shows any others")
    if not texts.keys() & {"alone", "composed", "matches"}:
        texts.pop("gpu", None)
    paths = [root / "README.md", *(root / "docs").glob("*.md")]
    pages = {path: path.read_text(encoding="utf-8") for path in paths}
    for path, page in pages.items():
        path.write_text(markdown.fill(page, texts), encoding="utf-8")
    for name, picture in plots.items():
        picture.savefig(root / "docs" / name, dpi=100)
    print("wrote", ", ".join([*texts, *plots]))
    return [fault for faults in make_each(CHECKS, results).values() for fault in faults]


def show_variants(results: Results, path: Path) -> None:
    workloads = variants.with_a_copy(results)
    picture = variants.plot(results, workloads)
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise BadResults(f"--variants takes the picture to write, and {path} is no .png, .svg or .pdf")
    picture.savefig(path, dpi=100)
    print(variants.summary(results, workloads))


def main() -> str | None:
    parser = argparse.ArgumentParser(prog="./run report", description=__doc__)
    parser.add_argument("files", metavar="RESULTS.json", type=Path, nargs="+")
    parser.add_argument("--variants", metavar="PICTURE", type=Path, help="only plot and print each workload's variants")
    parser.add_argument("--root", type=Path, default=Path(__file__).parents[2], help="the folder with README.md")
    arguments = parser.parse_args()
    matplotlib.rcParams["text.parse_math"] = False  # a row's name may have a dollar sign
    try:
        results = Results(arguments.files)
        for name, error in results.failures.items():
            print(f"{name} failed: {error}", file=sys.stderr)
        faults = [f"{len(results.failures)} of the rows failed"] if results.failures else []
        if arguments.variants:
            show_variants(results, arguments.variants)
        else:
            faults += rewrite_manual(results, arguments.root)
        return "\n".join(faults) or None
    except (BadResults, MissingRows, OSError) as error:
        return f"report: {error}"


if __name__ == "__main__":
    sys.exit(main())
