"""Filters of every size, against NPP."""

from itertools import pairwise, product

from matplotlib.figure import Figure

from .markdown import table
from .results import Results

SIZES = range(3, 64, 2)
FORMS = {"dense": 2, "separable": 1}  # the power of the size by which the arithmetic grows
PIXELS = {"f32": "-", "u8": "--"}
LARGEST_JUMP = 1.5


def curves(results: Results, form: str, pixel: str) -> tuple[dict[int, float], dict[int, float]]:
    """Our times and NPP's, by size."""
    names = {size: f"sweep_{form}{size}_{pixel}" for size in SIZES}
    return {size: results.time(names[size]) for size in SIZES}, {size: results.peer(names[size]) for size in SIZES}


def extremes(results: Results, form: str, pixel: str) -> tuple[tuple[float, int], tuple[float, int]]:
    """The least lead over NPP and the largest jump, each with its size."""
    ours, npp = curves(results, form, pixel)
    lead = min((npp[size] / ours[size], size) for size in SIZES)
    return lead, max((ours[b] / ours[a] / (b / a) ** FORMS[form], b) for a, b in pairwise(SIZES))


def summary(results: Results) -> str:
    rows = [
        [f"{form}, {pixel}", *(f"{ratio:.2f} at {size}" for ratio, size in extremes(results, form, pixel))]
        for form, pixel in product(FORMS, PIXELS)
    ]
    return table(["Filter", "NPP's time over ours, at the least", "The largest step over the arithmetic's"], rows)


def faults(results: Results) -> list[str]:
    found = []
    for form, pixel in product(FORMS, PIXELS):
        (lead, closest), (jump, steepest) = extremes(results, form, pixel)
        if lead < 1:
            found.append(f"NPP is faster for {form} {pixel} at size {closest}")
        if jump > LARGEST_JUMP:
            found.append(f"{form} {pixel} grows {jump:.2f} times as much as its arithmetic at size {steepest}")
    return found


def plot(results: Results) -> Figure:
    picture = Figure(figsize=(9, 3.6), layout="constrained")
    for axes, form in zip(picture.subplots(1, 2), FORMS, strict=True):
        for pixel, style in PIXELS.items():
            ours, npp = curves(results, form, pixel)
            for times, library, colour in ((npp, "NPP", "tab:orange"), (ours, "stencilkit", "tab:blue")):
                axes.plot(SIZES, list(times.values()), style, color=colour, marker=".", label=f"{library}, {pixel}")
        axes.set(title=form, xlabel="taps along each axis", ylabel="µs for 8192 x 8192", yscale="log")
        axes.yaxis.set_major_formatter("{x:g}")
        axes.grid(alpha=0.3)
        axes.legend()
    return picture
