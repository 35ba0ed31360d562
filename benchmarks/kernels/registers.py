"""The committed record of each kernel's registers and spills, and the checks against it."""

import re
from pathlib import Path

from .compiler import EVERY_KERNEL, Kernel, Unit, benchmark_units, compile_units, output_of

RECORD = Path(__file__).with_name("registers.tsv")
RESIDENT_WARPS = {"sm_75": 32, "sm_86": 48, "sm_90": 64}
QUICK_ARCHS = ["sm_75", "sm_90"]  # between them they take each branch on __CUDA_ARCH__

# (architecture, source, kernel) -> (registers, spill bytes, resident blocks)
Rows = dict[tuple[str, ...], tuple[int, ...]]


def resident_blocks(kernel: Kernel, arch: str) -> int:
    """The blocks that a multiprocessor's registers hold. Each quarter has 16384, and gives a warp multiples of 256."""
    warps = 4 * (16384 // (256 * -(-kernel.registers // 8)))
    return min(warps, RESIDENT_WARPS[arch]) // -(-kernel.threads // 32)


def compiler_version() -> str:
    return str(re.findall(r"V[\d.]+", output_of("nvcc", "--version"))[0])


def compile_all(root: Path, is_whole: bool = True) -> dict[Unit, list[Kernel]]:
    archs = list(RESIDENT_WARPS) if is_whole else QUICK_ARCHS
    units = [Unit(EVERY_KERNEL, arch) for arch in archs] + (benchmark_units(root) if is_whole else [])
    return compile_units(root, units, root / "build" / "kernels")


def rows_of(compiled: dict[Unit, list[Kernel]]) -> Rows:
    return {
        (unit.arch, Path(unit.source).stem, each.name): (
            each.registers,
            each.spill_bytes,
            resident_blocks(each, unit.arch),
        )
        for unit, kernels in compiled.items()
        for each in kernels
    }


def record(root: Path) -> None:
    lines = sorted("\t".join([*key, *map(str, numbers)]) for key, numbers in rows_of(compile_all(root)).items())
    heading = f"{compiler_version()}\tsource\tkernel\tregisters\tspill bytes\tresident blocks"
    RECORD.write_text("\n".join([heading, *lines]) + "\n")


def regressions(recorded: Rows, found: Rows) -> list[str]:
    lines = [f"{' '.join(key)} is recorded, but is no longer compiled" for key in recorded if key not in found]
    for key, (registers, spill_bytes, blocks) in found.items():
        if key not in recorded:
            lines.append(f"{' '.join(key)} is not recorded")
        elif spill_bytes > recorded[key][1]:
            lines.append(f"{' '.join(key)} spills {spill_bytes} bytes, up from {recorded[key][1]}")
        elif blocks < recorded[key][2]:
            lines.append(
                f"{' '.join(key)} fits {blocks} blocks with {registers} registers, down from {recorded[key][2]}"
            )
    return lines


def missing_bodies(root: Path, kernels: list[Kernel]) -> list[str]:
    """A kernel body is a struct whose name ends in _kernel. Matching has inner loops whose names end in _dot."""
    paths = [each for folder in ("engines", "memory") for each in root.glob(f"include/stencilkit/{folder}/**/*.cuh")]
    headers, signatures = (
        "".join(each.read_text() for each in paths if each.parent.name != "host"),
        "".join(each.signature for each in kernels),
    )
    bodies = set(re.findall(r"^struct (\w+_(?:kernel|dot))\b", headers, re.MULTILINE))
    return [f"{EVERY_KERNEL} does not instantiate {body}" for body in sorted(bodies) if f"::{body}" not in signatures]


def check(root: Path, is_whole: bool) -> list[str]:
    compiled = compile_all(root, is_whole)
    faults = missing_bodies(root, compiled[Unit(EVERY_KERNEL, "sm_90")])
    heading, *lines = (line.split("\t") for line in RECORD.read_text().splitlines())
    if heading[0] != compiler_version():
        print(f"The record is of nvcc {heading[0]}, so the registers of {compiler_version()} are not held against it")
        return faults
    wanted = [line for line in lines if is_whole or (line[0] in QUICK_ARCHS and line[1] == Path(EVERY_KERNEL).stem)]
    return faults + regressions({tuple(line[:3]): tuple(map(int, line[3:])) for line in wanted}, rows_of(compiled))
