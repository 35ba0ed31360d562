"""Reads the rows of Google Benchmark's JSON files."""

import json
import math
import re
import statistics
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

MICROSECONDS = {"ns": 1e-3, "us": 1.0, "ms": 1e3, "s": 1e6}
SETTINGS = re.compile(r"(/((iterations|repeats|min_time|threads):[^/]*|(manual|real|process)_time))+$")


class BadResults(Exception):
    """A file cannot be used."""


class MissingRows(Exception):
    """The files lack a row that a table or a plot needs."""


@dataclass(frozen=True)
class Row:
    time: float  # microseconds
    label: str
    counters: dict[str, float]  # of the planner's sweep, whose names have a space
    error: str | None = None


def row_of(name: str, run: dict[str, Any]) -> Row:
    if run.get("error_occurred") or run.get("skipped"):
        return Row(0, "", {}, str(run.get("error_message", run.get("skip_message", "it was skipped"))))
    time = run["real_time"] * MICROSECONDS[run["time_unit"]]
    counters = {key: float(run[key]) for key in run if " " in key and name.startswith("planner/")}
    for each in (time, *counters.values()):
        if not 0 < each < math.inf:
            raise BadResults(f"{name} has a time of {each}")
    return Row(time, str(run.get("label", "")), counters)


def read_rows(path: Path) -> Iterator[tuple[str, Row]]:
    """Each repetition, and each median of them."""
    try:
        for run in json.loads(path.read_bytes())["benchmarks"]:
            if run.get("aggregate_name", "median") == "median":
                name = SETTINGS.sub("", run.get("run_name", run["name"]))
                yield name, row_of(name, run)
    except OSError as error:
        raise BadResults(f"cannot read {path}: {error.strerror}") from error
    except ValueError as error:
        raise BadResults(f"{path} is not JSON: {error}") from error
    except (KeyError, TypeError, AttributeError) as error:
        raise BadResults(f"{path} is not from Google Benchmark's --benchmark_out ({error!r})") from error


def median_of(runs: list[Row]) -> Row:
    names = dict.fromkeys(name for run in runs for name in run.counters)
    counters = {name: statistics.median(run.counters[name] for run in runs if name in run.counters) for name in names}
    return Row(statistics.median(run.time for run in runs), runs[-1].label, counters)


class Results:
    """One row for each name, with the median of its times. A row that ever failed is among the failures instead."""

    def __init__(self, paths: list[Path]) -> None:
        found: dict[str, list[Row]] = defaultdict(list)
        for path in paths:
            for name, row in read_rows(path):
                found[name].append(row)
        self.failures = {name: run.error for name, runs in found.items() for run in runs if run.error is not None}
        self.rows = {name: median_of(runs) for name, runs in found.items() if name not in self.failures}
        if not self.rows:
            raise BadResults(f"no row of {', '.join(map(str, paths))} ran without an error")
        self.gpus = sorted({row.label.split(" (device ")[0] for row in self.rows.values() if " (device " in row.label})
        if len(self.gpus) > 1:
            raise BadResults(f"the rows come from several GPUs, and cannot be compared: {' and '.join(self.gpus)}")

    def row(self, name: str) -> Row:
        if name not in self.rows:
            raise MissingRows(f"there is no row {name}")
        return self.rows[name]

    def time(self, workload: str, variant: str = "auto") -> float:
        return self.row(f"{workload}/{variant}").time

    def workloads(self) -> list[str]:
        return list(dict.fromkeys(name.rpartition("/")[0] for name in self.rows if "/" in name))

    def variants(self, workload: str) -> dict[str, float]:
        parts = ((name.rpartition("/"), row) for name, row in self.rows.items())
        return {variant: row.time for (before, _, variant), row in parts if before == workload}

    def peer(self, workload: str, library: str = "npp") -> float:
        """The fastest of the library's ways."""
        times = [time for variant, time in self.variants(workload).items() if variant.startswith(library)]
        return min(times) if times else self.time(workload, library)
