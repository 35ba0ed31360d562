"""Compares the machine code of this tree's kernels with another commit's, whatever their names."""

import re
import tempfile
from collections import Counter
from pathlib import Path

from .compiler import EVERY_KERNEL, Kernel, Unit, benchmark_units, compile_units, output_of


def instructions_by_symbol(listing: str) -> dict[str, tuple[str, ...]]:
    """The instructions of each function that `cuobjdump -sass` has listed."""
    functions = listing.split("Function : ")[1:]
    return {each.split()[0]: tuple(re.findall(r"/\*[0-9a-f]{4,}\*/\s+(.*?)\s*;", each)) for each in functions}


def unmatched(these: dict[Kernel, tuple[str, ...]], those: dict[Kernel, tuple[str, ...]]) -> list[str]:
    """A line for each of these kernels whose code none of those has."""
    spare = Counter(those.values())
    lines = []
    for kernel, code in these.items():
        spare[code] -= 1
        if spare[code] < 0:
            lines.append(f"{kernel.name}: {len(code)} instructions, {kernel.registers} registers")
    return lines


def code_of(root: Path, folder: Path) -> dict[Unit, dict[Kernel, tuple[str, ...]]]:
    code = {}
    for unit, kernels in compile_units(root, [Unit(EVERY_KERNEL, "sm_90"), *benchmark_units(root)], folder).items():
        listed = instructions_by_symbol(output_of("cuobjdump", "-sass", unit.cubin(folder)))
        code[unit] = {kernel: listed[kernel.symbol] for kernel in kernels}
    return code


def compare(root: Path, commit: str) -> list[str]:
    """A line for each kernel that only one of the two trees has."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        output_of("git", "-C", root, "archive", "--output", folder / "tree.tar", "--end-of-options", commit)
        output_of("tar", "-xf", folder / "tree.tar", "-C", folder)
        before, after = code_of(folder, folder / "before"), code_of(root, folder / "after")

    lines = []
    for unit in before | after:
        old, new = before.get(unit, {}), after.get(unit, {})
        lines += [f"- {unit.source} {line}" for line in unmatched(old, new)]
        lines += [f"+ {unit.source} {line}" for line in unmatched(new, old)]
    print(f"{sum(map(len, before.values()))} kernels in {commit}, and {sum(map(len, after.values()))} here")
    return lines
