"""Checks and plots the sweep of filter sizes.

usage: plot_sweep.py RESULTS.json PLOT.png

Exits 1 if NPP is faster at some size, or if the time jumps between two sizes by more than 1.5 times the growth of the
arithmetic.
"""

import json
import re
import sys
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

from matplotlib.figure import Figure

ROW = re.compile(r"sweep_(dense|separable)(\d+)_(u8|f32)/(auto|npp)")
LARGEST_JUMP = 1.5

Curve = dict[int, float]  # microseconds by size
Curves = dict[tuple[str, str, str], Curve]  # by form, pixel type and library


def read_curves(results: Path) -> Curves:
    """Takes the median of repetitions, and the fastest of NPP's calls."""
    curves: Curves = defaultdict(dict)
    for row in json.loads(results.read_text())["benchmarks"]:
        named = ROW.match(row["name"])
        if named and not row.get("error_occurred") and row.get("aggregate_name", "median") == "median":
            form, size, pixel, library = named.groups()
            curve = curves[form, pixel, library]
            curve[int(size)] = min(row["real_time"], curve.get(int(size), float("inf")))
    return curves


def holds(form: str, pixel: str, ours: Curve, npp: Curve) -> bool:
    power = 2 if form == "dense" else 1
    lead, closest = min((npp[size] / ours[size], size) for size in ours)
    jump, steepest = max((ours[b] / ours[a] / (b / a) ** power, b) for a, b in pairwise(sorted(ours)))
    print(f"{form} {pixel}: least lead over NPP {lead:.3f} at {closest}, largest jump {jump:.2f} at {steepest}")
    return lead >= 1 and jump <= LARGEST_JUMP


def plot(curves: Curves, path: Path) -> None:
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    for axes, form in zip(figure.subplots(1, 2), ("dense", "separable"), strict=True):
        for library, label, colour in (("npp", "NPP", "tab:orange"), ("auto", "stencilkit", "tab:blue")):
            for pixel, style in (("f32", "-"), ("u8", "--")):
                sizes, times = zip(*sorted(curves[form, pixel, library].items()), strict=True)
                axes.plot(sizes, times, style, color=colour, marker=".", label=f"{label}, {pixel}")
        axes.set(title=form, xlabel="taps along each axis", ylabel="µs for 8192 x 8192", yscale="log")
        axes.grid(alpha=0.3)
        axes.legend()
    figure.savefig(path, dpi=100)


def main(results: Path, picture: Path) -> int:
    curves = read_curves(results)
    cases = [(form, pixel) for form in ("dense", "separable") for pixel in ("u8", "f32")]
    for form, pixel in cases:
        if (
            len(curves[form, pixel, "auto"]) < 2
            or curves[form, pixel, "auto"].keys() != curves[form, pixel, "npp"].keys()
        ):
            sys.exit(f"{results} lacks rows of the {form} {pixel} sweep, which needs a GPU and NPP")
    plot(curves, picture)
    verdicts = [holds(form, pixel, curves[form, pixel, "auto"], curves[form, pixel, "npp"]) for form, pixel in cases]
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), Path(sys.argv[2])) if len(sys.argv) == 3 else __doc__)
