"""The README's picture: four windows against a copy, a plain kernel and NPP."""

from matplotlib.figure import Figure

from .markdown import figure
from .results import Results

WORKLOADS = {
    "sobel_u8": "Sobel on bytes (NPP: one axis)",
    "filter3_f32": "3x3 filter on floats",
    "filter7_f32": "7x7 filter on floats",
    "median3_u8": "3x3 median of bytes",
}
COLOURS = {"memory copy": "black", "stencilkit": "tab:blue", "plain kernel": "tab:gray", "NPP": "tab:orange"}


def times_of(results: Results, workload: str) -> list[float]:
    """They are in the order of COLOURS."""
    return [*(results.time(workload, variant) for variant in ("copy", "auto", "plain")), results.peer(workload)]


def link(results: Results) -> str:
    """The text gives the figures to those who cannot see the picture."""
    leads = [plain / ours for _, ours, plain, _ in (times_of(results, workload) for workload in WORKLOADS)]
    return f"![Plain kernels take {min(leads):.1f} to {max(leads):.1f} times as long as stencilkit](docs/headline.png)"


def plot(results: Results) -> Figure:
    picture = Figure(figsize=(11, 2), layout="constrained")
    for axes, (workload, title) in zip(picture.subplots(1, 4, sharey=True), WORKLOADS.items(), strict=True):
        times = times_of(results, workload)
        axes.bar_label(
            axes.barh(list(COLOURS), times, color=list(COLOURS.values())), [figure(time) for time in times], padding=2
        )
        axes.set(xlabel="µs", xlim=(0, 1.25 * max(times)), ylim=(3.6, -0.6))
        axes.set_title(title, fontsize=10)
    return picture
