"""Compiles a source tree's kernels at full optimisation, and reads what ptxas made of them."""

import hashlib
import os
import re
import shlex
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

EVERY_KERNEL = "tests/consumer/every_kernel.cu"


@dataclass(frozen=True)
class Unit:
    """One source file, compiled for one architecture."""

    source: str
    arch: str

    def cubin(self, folder: Path) -> Path:
        return folder / f"{Path(self.source).stem}.{self.arch}.cubin"


@dataclass(frozen=True)
class Kernel:
    symbol: str
    signature: str
    threads: int
    registers: int
    spill_bytes: int

    @property
    def name(self) -> str:
        """The start of the signature, which names the body and its shape, and a hash that tells the rest apart."""
        words = re.sub(r"\w+::|\(anonymous namespace\)::|^void | ", "", self.signature).removeprefix("kernel<")
        return f"{words[:72]}#{hashlib.sha1(words.encode()).hexdigest()[:6]}"


def output_of(*command: str | Path, text_in: str = "") -> str:
    # NVCC_APPEND_FLAGS may turn optimisation off.
    environment = {key: value for key, value in os.environ.items() if key != "NVCC_APPEND_FLAGS"}
    done = subprocess.run(command, input=text_in, capture_output=True, text=True, env=environment, check=False)
    if done.returncode != 0:
        raise SystemExit(f"{shlex.join(map(str, command))} failed:\n{done.stderr}")
    return done.stdout + done.stderr


def benchmark_units(root: Path) -> list[Unit]:
    """The benchmarks that launch the library's kernels, for the card that they were tuned on.

    The sweep of cliffs.cu has no kernel of a kind that the others lack.
    """
    sources = sorted(root.glob("benchmarks/*.cu"))
    return [
        Unit(f"benchmarks/{each.name}", "sm_90")
        for each in sources
        if not re.match("cliffs|cpu|npp|main|harness", each.name)
    ]


def compile_unit(root: Path, unit: Unit, folder: Path) -> list[Kernel]:
    cubin, ptx = unit.cubin(folder), unit.cubin(folder).with_suffix(".ptx")
    includes = [f"-I{root / 'include'}", f"-I{root / 'examples'}"]
    output_of("nvcc", "-std=c++17", f"-arch={unit.arch}", *includes, "--ptx", root / unit.source, "-o", ptx)
    log = output_of("ptxas", "--verbose", f"-arch={unit.arch}", ptx, "-o", cubin)

    # Only the generic kernel has launch bounds. The probes, which never run, have none.
    threads = dict(re.findall(r"\.entry (\w+)\([^{]*?\.maxntid (\d+)", ptx.read_text()))
    usage = re.findall(r"entry function '(\w+)'.*?(\d+) bytes spill stores.*?Used (\d+) registers", log, re.DOTALL)
    launched = [each for each in usage if each[0] in threads]
    signatures = output_of("c++filt", "--no-recurse-limit", text_in="\n".join(each[0] for each in launched))
    return [
        Kernel(symbol, signature, int(threads[symbol]), int(registers), int(spill_bytes))
        for (symbol, spill_bytes, registers), signature in zip(launched, signatures.splitlines(), strict=True)
    ]


def compile_units(root: Path, units: list[Unit], folder: Path) -> dict[Unit, list[Kernel]]:
    folder.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return dict(zip(units, pool.map(lambda unit: compile_unit(root, unit, folder), units), strict=True))
