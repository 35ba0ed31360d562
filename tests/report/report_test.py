"""Runs the report on invented times, over a copy of the manual."""

import io
import json
import runpy
import shutil
import subprocess
import sys
import tempfile
import unittest
from contextlib import chdir, redirect_stderr, redirect_stdout
from itertools import product
from pathlib import Path
from unittest.mock import patch

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "benchmarks"))
sys.dont_write_bytecode = True


def by_script(arguments):
    return subprocess.run([ROOT / "run", "report", *arguments], capture_output=True, text=True, check=False)


def in_this_process(arguments):
    """A new process would spend most of its time importing matplotlib."""
    out, errors = io.StringIO(), io.StringIO()
    with patch("sys.argv", ["report", *arguments]), redirect_stdout(out), redirect_stderr(errors):
        try:
            runpy.run_module("report", run_name="__main__")
        except SystemExit as ended:
            message = ended.code
    return subprocess.CompletedProcess(
        arguments, int(bool(message)), out.getvalue(), errors.getvalue() + (message or "")
    )


def row(name, time, **more):
    return {"name": f"{name}/iterations:5/manual_time", "real_time": time, "time_unit": "us", **more}


def host_rows(enqueue):
    times = {"host": 1500, "loop": 12345}
    on_cpu = [row(f"{job}_u8_cpu/{way}", times[way]) for job in ("sobel", "gauss17", "edges", "ssd32") for way in times]
    return [*enqueue, row("enqueue/bare", 4), *on_cpu]


def planner_rows(worst):
    def case(functor, side, alignment):
        planned = worst if (functor, side, alignment) == (3, 256, "aligned") else 10
        variants = {"tile tile": 10, "grid_stride grid_stride": planned, "texture texture": 20}
        return row(f"planner/f{functor}/{side}/{alignment}", planned, **variants)

    return [case(f, 64 << s, a) for f in range(20) for s in range(5) for a in ("aligned", "unaligned")]


class ReportTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        shutil.copytree(ROOT / "docs", self.folder / "docs")
        shutil.copy(ROOT / "README.md", self.folder)

    def report(self, rows, *options, encoding="utf-8", run=in_this_process):
        text = rows if isinstance(rows, str) else json.dumps({"benchmarks": rows}, indent=1)
        (self.folder / "in.json").write_text(text, encoding=encoding, newline="\r\n")
        with chdir(self.folder):
            return run(["--root", ".", *options, "in.json"])

    def page(self, root=None):
        return ((root or self.folder) / "docs/performance.md").read_text(encoding="utf-8")

    def test_a_table_takes_the_median_and_the_rest_stays(self):
        rows = host_rows([row("enqueue/auto", time) for time in (90, 7.125, 1)])
        rows += [row("enqueue/auto", 33, aggregate_name="mean")]
        self.assertEqual(self.report(rows, encoding="utf-8-sig").returncode, 0)
        changed = set(self.page().splitlines()) - set(self.page(ROOT).splitlines())
        self.assertEqual(len(changed), 5)
        self.assertIn("| 7.12 µs | 4.00 µs", self.page())
        self.assertIn("| 1.50 ms | 12.3 ms", self.page())

    def test_an_empty_place_gets_its_table_on_lines_of_its_own(self):
        (self.folder / "docs/performance.md").write_text("<!-- report: planner -->\n<!-- end -->\n", encoding="utf-8")
        self.assertEqual(self.report(planner_rows(10)).returncode, 0)
        self.assertRegex(self.page(), r"(?s)-->\n\|.*\|\n<!-- end -->\n$")

    def test_the_planner_is_held_to_its_promise(self):
        (self.folder / "docs/strategy_map.png").unlink()
        self.assertEqual(self.report(planner_rows(11.9)).returncode, 0)
        self.assertIn("| all | 200 | 1.001 | 1.19 (`f3`, 256, aligned) |", self.page())
        self.assertIn("the fastest in 0 of the 200 cases", self.page())
        self.assertTrue((self.folder / "docs/strategy_map.png").exists())
        broken = self.report(planner_rows(12.1))
        self.assertEqual(broken.returncode, 1)
        self.assertIn("auto takes 1.21 times the best for `f3`, 256, aligned", broken.stderr)

    def test_repetitions_of_the_sweep_take_the_median_of_each_variant(self):
        slow = [{**each, "real_time": 13, "tile tile": 13, "grid_stride grid_stride": 13} for each in planner_rows(10)]
        self.assertEqual(self.report(planner_rows(10) * 2 + slow).returncode, 0)
        self.assertIn("| all | 200 | 1.000 |", self.page())

    def test_a_sweep_with_a_failed_row_is_not_published(self):
        failed = row("planner/f0/4096/aligned", 0, error_occurred=True, error_message="tile disagrees by 55")
        refused = self.report([failed, *planner_rows(10), *host_rows([row("enqueue/auto", 5)])], run=by_script)
        self.assertEqual(refused.returncode, 1)
        self.assertIn("planner/f0/4096/aligned failed: tile disagrees by 55", refused.stderr)
        self.assertNotIn("| all | 200 |", self.page())

    def test_sizes_are_held_against_the_fastest_of_npp(self):
        rows = [row("sweep_dense9_u8/npp_other", 8)]
        for name in ("dense{}_u8", "dense{}_f32", "separable{}_u8", "separable{}_f32"):
            for size in range(3, 64, 2):
                workload = "sweep_" + name.format(size)
                rows += [row(f"{workload}/auto", size * (2 if size > 40 else 1)), row(f"{workload}/npp", 500)]
        faults = self.report(rows)
        self.assertEqual(faults.returncode, 1)
        self.assertIn("NPP is faster for dense u8 at size 9", faults.stderr)
        self.assertIn("separable f32 grows 2.00 times as much as its arithmetic at size 41", faults.stderr)

    def test_the_widths_name_the_least_lead_over_the_plain_kernels(self):
        rows = []
        for pixel, taps, power, odd in product(("u8", "u8x3", "f32"), (3, 9, 25), range(6), (0, 1)):
            name = f"sweep_width{16 * 4**power + odd}_taps{taps}_{pixel}"
            plain = 3 if name == "sweep_width65_taps9_f32" else 40
            rows += [row(f"{name}/copy", 2), row(f"{name}/auto", 4), row(f"{name}/plain", plain)]
        (self.folder / "docs/cliffs.png").unlink(missing_ok=True)
        self.assertEqual(self.report(rows).returncode, 0)
        self.assertIn("| floats | 2.00 | 0.75 for 9 taps, 65 wide |", self.page())
        self.assertTrue((self.folder / "docs/cliffs.png").exists())

    def test_the_readme_gets_a_picture_once_the_plain_kernels_are_timed(self):
        rows = []
        for name, plain in {"sobel_u8": 6, "filter3_f32": 4.8, "filter7_f32": 20, "median3_u8": 8}.items():
            rows += [
                row(f"{name}/{way}", time) for way, time in {"copy": 3, "auto": 4, "plain": plain, "npp": 9}.items()
            ]
        (self.folder / "docs/headline.png").unlink(missing_ok=True)
        self.assertEqual(self.report(rows).returncode, 0)
        self.assertIn("take 1.2 to 5.0 times as long", (self.folder / "README.md").read_text(encoding="utf-8"))
        self.assertTrue((self.folder / "docs/headline.png").exists())

    def test_the_everyday_calls_have_a_mean_and_a_worst(self):
        from report.everyday import CALLS, PIXELS, SIZES

        rows = []
        for call, pixel, width in product(CALLS, PIXELS, SIZES):
            name = f"everyday_{call}_{pixel}_{width}"
            rows += [row(f"{name}/copy", 2), row(f"{name}/auto", 4 * 2**11 if "box15_f16_4001" in name else 4)]
        self.assertEqual(self.report(rows).returncode, 0)
        self.assertIn("| `f16` | 2.00 | 2.00 | 4.00 | 2.00 | 4096.00 for `box15_f16_4001` |", self.page())
        self.assertIn("everyday_mean -->2.04<!--", (self.folder / "README.md").read_text(encoding="utf-8"))

    def test_any_variants_are_ranked(self):
        rows = [row("mine/64x64/copy", 2), row("mine/64x64/tile:4x4:32x4", 5), row("mine/64x64/auto", 3)]
        printed = self.report(rows, "--variants", "mine.png", run=by_script).stdout.splitlines()[2:]
        self.assertEqual(
            printed, ["| `mine/64x64` | `auto` | 3.00 | 1.50 |", "| `mine/64x64` | `tile:4x4:32x4` | 5.00 | 2.50 |"]
        )
        self.assertTrue((self.folder / "mine.png").exists())
        self.assertEqual(self.page(), self.page(ROOT))

    def test_bad_results_are_refused_and_change_nothing(self):
        two_gpus = [row("enqueue/auto", 5, label="A (device 0)"), row("x/auto", 5, label="B (device 0)")]
        for rows, cause in (
            ('{"benchmarks": [', "is not JSON"),
            ("[]", "is not from Google Benchmark"),
            ([row("x/auto", 1, error_occurred=True)], "no row of in.json ran without an error"),
            (host_rows([row("enqueue/auto", 0)]), "enqueue/auto has a time of 0"),
            (planner_rows(10)[1:], "has 199 rows, but needs 200"),
            ([row("planner/x/big/aligned", 1)], "is not a row of ./run sweep"),
            (host_rows([]), "fill none of the manual's tables"),
            (host_rows(two_gpus), "several GPUs"),
        ):
            with self.subTest(cause):
                refused = self.report(rows)
                self.assertEqual(refused.returncode, 1)
                self.assertIn(cause, refused.stderr.splitlines()[-1])
                self.assertEqual(self.page(), self.page(ROOT))


if __name__ == "__main__":
    unittest.main()
