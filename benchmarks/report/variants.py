"""Any workloads' variants side by side, against the copy and the peers."""

import math

from matplotlib.figure import Figure

from .markdown import figure, table
from .results import MissingRows, Results
from .tables import BY_STRATEGY, PEERS


def ranked(results: Results, workload: str) -> list[tuple[str, float]]:
    times = results.variants(workload)
    return sorted(((name, time) for name, time in times.items() if name != "copy"), key=lambda row: row[1])


def with_a_copy(results: Results) -> list[str]:
    workloads = [each for each in results.workloads() if "copy" in results.variants(each) and ranked(results, each)]
    if not workloads:
        raise MissingRows("no rows are named WORKLOAD/VARIANT beside a WORKLOAD/copy")
    return workloads


def summary(results: Results, workloads: list[str]) -> str:
    rows = [
        [f"`{workload}`", f"`{name}`", figure(time), f"{time / results.time(workload, 'copy'):.2f}"]
        for workload in workloads
        for name, time in ranked(results, workload)
    ]
    return table(["Workload", "Variant", "µs", "Over a copy"], rows)


def plot(results: Results, workloads: list[str] = BY_STRATEGY) -> Figure:
    copies = [results.time(workload, "copy") for workload in workloads]
    across = min(len(workloads), 3)
    down, bars = math.ceil(len(workloads) / across), max(len(ranked(results, workload)) for workload in workloads)
    picture = Figure(figsize=(4 * across, down * (1 + 0.22 * bars)), layout="constrained")
    for place, (workload, copy) in enumerate(zip(workloads, copies, strict=True)):
        axes = picture.add_subplot(down, across, place + 1)
        rows = ranked(results, workload)
        colours = ["tab:orange" if name.startswith(tuple(PEERS)) else "tab:blue" for name, _ in rows]
        axes.barh([name for name, _ in rows], [time for _, time in rows], color=colours)
        axes.axvline(copy, color="black", linestyle="--")
        axes.invert_yaxis()
        axes.set(title=workload, xlabel="µs; the dashed line is a copy")
    return picture
