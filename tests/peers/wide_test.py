"""Ranks, morphology, wide sums and weighted scores against SciPy and OpenCV. The argument is the `wide` program."""

import itertools
import subprocess
import sys
import unittest

import cv2
import numpy as np
from scipy import ndimage

PROGRAM = sys.argv.pop(1)
RANGES = {"uint8": (0, 255), "int16": (-32768, 32767), "float32": (-1000, 1000)}
BORDERS = {
    "constant": "constant",
    "replicate": "nearest",
    "reflect": "reflect",
    "reflect_101": "mirror",
    "wrap": "wrap",
}


class Case:
    """The image is at least as large as the table, because SciPy's reflect goes wrong far outside it."""

    def __init__(self, seed, dtype, border, most):
        self.dice = np.random.default_rng(seed)
        self.dtype, self.border = dtype, border
        self.shape = tuple(int(self.dice.integers(1, length + 1)) for length in most)
        size = [length + self.dice.integers(3 * limit) for length, limit in zip(self.shape, most, strict=True)]
        self.pixels = self.dice.uniform(*RANGES[dtype], size).astype(dtype)
        self.exact = self.pixels.astype(np.float64)
        self.mask = self.dice.random(self.shape) < 0.6
        self.mask.flat[self.dice.integers(self.mask.size)] = True
        self.weights = self.dice.integers(-8, 9, self.shape) / 4
        self.options = {"mode": BORDERS[border], "cval": 7}

    def ours(self, op, table, *numbers):
        sizes = [length for each in (self.pixels, table) for length in (*each.shape[::-1], 1)[:3]]
        command = [PROGRAM, op, self.dtype, self.border, *map(str, [*sizes, *numbers])]
        data = self.exact.tobytes() + table.astype(np.float64).tobytes()
        done = subprocess.run(command, input=data, stdout=subprocess.PIPE, check=True)
        return np.frombuffer(done.stdout).reshape(self.pixels.shape)


class Wide(unittest.TestCase):
    def for_cases(self, most, check):
        for seed, (dtype, border) in enumerate(itertools.product(RANGES, BORDERS)):
            with self.subTest(seed=seed, dtype=dtype, border=border):
                check(Case(seed, dtype, border, most))

    def test_ranks_and_percentiles_of_volumes(self):
        def check(case):
            rank, percent = int(case.dice.integers(case.mask.sum())), float(case.dice.uniform(0, 100))
            options = {"footprint": case.mask, **case.options}
            np.testing.assert_array_equal(
                case.ours("rank", case.mask, rank), ndimage.rank_filter(case.exact, rank, **options)
            )
            np.testing.assert_array_equal(
                case.ours("percentile", case.mask, percent), ndimage.percentile_filter(case.exact, percent, **options)
            )

        self.for_cases((3, 5, 6), check)

    def test_medians(self):
        def check(case):
            np.testing.assert_array_equal(
                case.ours("median", case.mask), ndimage.median_filter(case.exact, case.shape, **case.options)
            )
            if (case.dtype, case.border) == ("uint8", "replicate"):
                for side in (3, 5, 7, 15, 35):
                    np.testing.assert_array_equal(
                        case.ours("median", np.ones((side, side))), cv2.medianBlur(case.pixels, side)
                    )

        self.for_cases((16, 16), check)

    def test_morphology_under_masks(self):
        peers = {
            "opening": (ndimage.grey_opening, cv2.MORPH_OPEN),
            "closing": (ndimage.grey_closing, cv2.MORPH_CLOSE),
            "top_hat": (ndimage.white_tophat, cv2.MORPH_TOPHAT),
            "black_hat": (ndimage.black_tophat, cv2.MORPH_BLACKHAT),
            "gradient": (ndimage.morphological_gradient, cv2.MORPH_GRADIENT),
        }

        def check(case):
            disk = (np.hypot(*np.mgrid[-2:3, -2:3]) <= 2).astype(np.uint8)
            for op, (function, code) in peers.items():
                # Both differences are rounded once, but ours is a float.
                np.testing.assert_allclose(
                    case.ours(op, case.mask), function(case.exact, footprint=case.mask, **case.options), 2.0**-24
                )
                if case.border == "replicate":
                    np.testing.assert_allclose(
                        case.ours(op, disk),
                        cv2.morphologyEx(case.exact, code, disk, borderType=cv2.BORDER_REPLICATE),
                        2.0**-24,
                    )

        self.for_cases((7, 7), check)

    def test_elements_of_volumes(self):
        def check(case):
            np.testing.assert_array_equal(
                case.ours("erode", case.mask), ndimage.grey_erosion(case.exact, footprint=case.mask, **case.options)
            )
            np.testing.assert_allclose(
                case.ours("opening_by_heights", case.weights),
                ndimage.grey_opening(case.exact, structure=case.weights, **case.options),
                0,
                2e-4,
            )

        self.for_cases((4, 4, 4), check)

    def test_weights_of_volumes(self):
        def check(case):
            bound = case.weights.size * 2.0**-24 * np.abs(case.weights).sum() * RANGES[case.dtype][1]
            np.testing.assert_allclose(
                case.ours("convolve", case.weights),
                ndimage.convolve(case.exact, case.weights, **case.options),
                0,
                bound,
            )

        self.for_cases((4, 5, 5), check)

    def test_gaussian_derivatives(self):
        def check(case):
            sigma, order = case.dice.uniform(0.7, 2, 2), case.dice.integers(0, 5, 2)
            # SciPy would border the image between its two passes too.
            wide = np.pad(case.exact, 9, constant_values=7) if case.border == "constant" else case.exact
            theirs = ndimage.gaussian_filter(wide, sigma, order, **case.options)
            found = case.ours("derivative", case.mask, *sigma[::-1], *order[::-1])
            np.testing.assert_allclose(
                found, theirs[9:-9, 9:-9] if case.border == "constant" else theirs, 0, 1e-5 * np.abs(theirs).max()
            )

        self.for_cases((20, 20), check)

    def test_fft(self):
        def check(case):
            case.pixels = case.dice.uniform(*RANGES[case.dtype], (220, 400)).astype(case.dtype)
            case.exact, weights = case.pixels.astype(np.float64), case.dice.integers(-8, 9, (27, 26)) / 4
            bound = 2.0**-20 * np.abs(weights).sum() * RANGES[case.dtype][1]
            np.testing.assert_allclose(
                case.ours("fft", weights), ndimage.correlate(case.exact, weights, **case.options), 0, bound
            )

        self.for_cases((1, 1), check)

    def test_masks_of_weights(self):
        def check(case):
            weights = case.dice.uniform(
                0.1, 1, [min(length + 2, whole) for length, whole in zip(case.shape, case.pixels.shape, strict=True)]
            ).astype(np.float32)
            image, (height, width) = case.pixels.astype(np.float32), weights.shape
            for op, method in (("ssd", cv2.TM_SQDIFF), ("coefficient", cv2.TM_CCOEFF_NORMED)):
                theirs = cv2.matchTemplate(image, image[:height, :width], method, mask=weights)
                found = case.ours(op, weights)[height // 2 :, width // 2 :][: theirs.shape[0], : theirs.shape[1]]
                np.testing.assert_allclose(found, theirs, 0, 1e-3 * theirs.max())

        self.for_cases((9, 9), check)


if __name__ == "__main__":
    unittest.main()
