import argparse
from pathlib import Path

from . import __doc__ as purpose
from .compare import compare
from .registers import check, record


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run kernels", description=purpose)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("compare", help="list the kernels whose code differs from a commit's").add_argument("commit")
    checking = commands.add_parser("check", help="fail on a new spill, or if fewer blocks fit than are recorded")
    checking.add_argument("--quick", action="store_true", help="leave out the benchmarks' kernels, and sm_86")
    commands.add_parser("record", help="record the registers and spills anew")
    asked = parser.parse_args()

    root = Path(__file__).resolve().parents[2]
    if asked.command == "record":
        record(root)
    elif faults := check(root, not asked.quick) if asked.command == "check" else compare(root, asked.commit):
        raise SystemExit("\n".join(faults))


main()
