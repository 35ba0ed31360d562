"""The everyday calls, by pixel type and size, as multiples of a copy's time."""

from collections.abc import Iterable
from itertools import product
from statistics import geometric_mean

from .markdown import table
from .results import Results

CALLS = [
    "sharpen",
    "gauss9",
    "gauss25",
    "filter5",
    "box15",
    "pyramid",
    "erode5",
    "disk11",
    "open3",
    "median3",
    "slopes",
]
PIXELS = ["u8", "u8x3", "u8x4", "u16", "f16", "f32", "f32x3", "f64"]
SIZES = {1920: "1920 x 1080", 3840: "3840 x 2160", 4001: "4001 x 3001", 8192: "8192 x 8192"}


def ratios(results: Results, pixels: Iterable[str], widths: Iterable[int]) -> dict[str, float]:
    names = (f"{call}_{pixel}_{width}" for call, pixel, width in product(CALLS, pixels, widths))
    return {name: results.time(f"everyday_{name}") / results.time(f"everyday_{name}", "copy") for name in names}


def mean(results: Results) -> str:
    return f"{geometric_mean(ratios(results, PIXELS, SIZES).values()):.2f}"


def summary(results: Results) -> str:
    rows = []
    for pixel in PIXELS:
        means = [f"{geometric_mean(ratios(results, [pixel], [width]).values()):.2f}" for width in SIZES]
        name, worst = max(ratios(results, [pixel], SIZES).items(), key=lambda case: case[1])
        rows.append([f"`{pixel}`", *means, f"{worst:.2f} for `{name}`"])
    return table(["Pixels", *SIZES.values(), "Worst"], rows)
