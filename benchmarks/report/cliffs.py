"""A Gaussian by width, pitch, pixel type and size, against a copy and plain kernels."""

from itertools import product
from statistics import geometric_mean

from matplotlib.figure import Figure

from .markdown import table
from .results import Results

PIXELS = {"u8": "bytes", "u8x3": "RGB bytes", "f32": "floats"}
TAPS = {3: "tab:blue", 9: "tab:green", 25: "tab:red"}
WIDTHS = [16 * 4**power for power in range(6)]


def over_copy(results: Results, pixel: str, taps: int, width: int, variant: str) -> float:
    workload = f"sweep_width{width}_taps{taps}_{pixel}"
    return results.time(workload, variant) / results.time(workload, "copy")


def summary(results: Results) -> str:
    rows = []
    for pixel, name in PIXELS.items():
        cases = [(taps, width + odd) for taps, width, odd in product(TAPS, WIDTHS, (0, 1))]
        ours = {case: over_copy(results, pixel, *case, "auto") for case in cases}
        lead, (taps, width) = min((over_copy(results, pixel, *case, "plain") / ours[case], case) for case in cases)
        rows.append([name, f"{geometric_mean(ours.values()):.2f}", f"{lead:.2f} for {taps} taps, {width} wide"])
    return table(
        ["Pixels", "Time over a copy's, geometric mean", "The plain kernels' time over ours, at the least"], rows
    )


def plot(results: Results) -> Figure:
    picture = Figure(figsize=(11, 4), layout="constrained")
    curves = (("auto", 0, "-", "aligned rows"), ("auto", 1, "--", "odd rows"), ("plain", 1, ":", "plain kernels"))
    for axes, (pixel, name) in zip(picture.subplots(1, 3, sharey=True), PIXELS.items(), strict=True):
        for (taps, colour), (variant, odd, style, label) in product(TAPS.items(), curves):
            ratios = [over_copy(results, pixel, taps, width + odd, variant) for width in WIDTHS]
            axes.plot(WIDTHS, ratios, style, color=colour, marker=".", label=f"{taps} taps, {label}")
        axes.set(title=name, xlabel="width in pixels", xscale="log", yscale="log")
        axes.set_xticks(WIDTHS, map(str, WIDTHS))
        axes.set_yticks([1, 2, 5, 10, 20, 50], ["1", "2", "5", "10", "20", "50"])
        axes.minorticks_off()
        axes.grid(alpha=0.3)
    picture.axes[0].set_ylabel("time over a copy's")
    picture.legend(*picture.axes[0].get_legend_handles_labels(), loc="outside right center")
    return picture
