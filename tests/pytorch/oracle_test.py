"""Seeded random cases against scipy.ndimage in float64, and against OpenCV. docs/peers.md has their differences."""

from dataclasses import dataclass

import cv2
import numpy as np
import pytest
import stencil_ops as ops
import torch
from scipy import ndimage

CASES = 240
RANGES = {"uint8": (0, 255), "int16": (-32768, 32767), "float16": (-100, 100), "float32": (-1000, 1000)}

# Our name, then SciPy's, OpenCV's and numpy.pad's.
BORDERS = [
    (7.0, "constant", cv2.BORDER_CONSTANT, "constant"),
    ("replicate", "nearest", cv2.BORDER_REPLICATE, "edge"),
    ("reflect", "reflect", cv2.BORDER_REFLECT, "symmetric"),
    ("reflect_101", "mirror", cv2.BORDER_REFLECT_101, "reflect"),
    ("wrap", "wrap", cv2.BORDER_WRAP, "wrap"),
]


@dataclass
class Case:
    seed: int
    device: str
    types: tuple = tuple(RANGES)

    def __post_init__(self):
        self.dice = np.random.default_rng(self.seed)
        self.dtype = self.types[self.seed % len(self.types)]
        self.border, self.scipy_mode, self.opencv_mode, self.numpy_mode = BORDERS[self.seed % len(BORDERS)]
        self.pixels = self.random(self.pair(6 if self.seed % 7 == 0 else 150))
        self.size = self.pair(70 if self.seed % 11 == 0 else 9)
        self.anchor = tuple(int(self.dice.integers(length)) for length in self.size)
        self.weights = self.dice.uniform(-1, 1, self.size[::-1]).astype(np.float32) / np.float32(self.size[0])

    def pair(self, most):
        return tuple(int(length) for length in self.dice.integers(1, most + 1, 2))

    def random(self, shape):
        return self.dice.uniform(*RANGES[self.dtype], shape).astype(self.dtype)

    def tensor(self, pixels=None):
        """A slice of a larger tensor, so that rows have any alignment."""
        pixels = self.pixels if pixels is None else pixels
        skipped = int(self.dice.choice([0, 0, 1, 3]))
        return torch.from_numpy(np.pad(pixels, ((0, 0), (skipped, 0)))).to(self.device)[:, skipped:]

    def origin(self):
        return [at - length // 2 for at, length in zip(self.anchor[::-1], self.size[::-1], strict=True)]

    def by_scipy(self, function, *arguments, **options):
        exact = self.pixels.astype(np.float64)
        if self.scipy_mode != "reflect" or min(exact.shape) > max(self.size):
            return function(exact, *arguments, mode=self.scipy_mode, cval=7, **options)
        # SciPy's own reflect goes wrong far outside the image.
        return function(self.padded(exact, 100), *arguments, **options)[100:-100, 100:-100]

    def padded(self, pixels, margins):
        constant = {"constant_values": 7} if self.numpy_mode == "constant" else {}
        return np.pad(pixels, margins, self.numpy_mode, **constant)

    def by_opencv(self, function, margin=100):
        """Its filters have no wrap, and no constant but 0, so those borders are made first by its own padding."""
        pixels = self.pixels.astype(np.float32) if self.dtype == "float16" else self.pixels
        if self.opencv_mode not in (cv2.BORDER_CONSTANT, cv2.BORDER_WRAP):
            return function(pixels, self.opencv_mode)
        wide = cv2.copyMakeBorder(pixels, *[margin] * 4, self.opencv_mode, value=7)
        return function(wide, cv2.BORDER_REPLICATE)[margin:-margin, margin:-margin]

    def check(self, found, expected, error=0.0, integer_error=0.5):
        """`error` is what the sum may be off by, as a share of the largest pixel. Storing it adds half a last place."""
        low, high = RANGES[self.dtype]
        expected = expected.astype(np.float64)
        if "int" in self.dtype:
            expected, rounding = np.clip(expected, low, high), integer_error
        else:
            rounding = np.abs(expected) * np.finfo(self.dtype).eps / 2 + np.finfo(self.dtype).smallest_subnormal
        excess = np.abs(found.cpu().numpy() - expected) - rounding - error * high
        assert found.shape == expected.shape and excess.max() <= 0, (self, self.dtype, self.border, self.size)


def cases(device, **options):
    return (Case(seed, device, **options) for seed in range(CASES))


def bound(case):
    """The documented one for a float sum."""
    return case.weights.size * 2.0**-24 * float(np.abs(case.weights).sum())


def test_correlate(device):
    for case in cases(device):
        found = ops.correlate(case.tensor(), case.weights.tolist(), case.anchor, case.border)
        case.check(found, case.by_scipy(ndimage.correlate, case.weights, origin=case.origin()), bound(case))
        theirs = case.by_opencv(
            lambda pixels, mode, c=case: cv2.filter2D(pixels, -1, c.weights, anchor=c.anchor, borderType=mode)
        )
        case.check(found, theirs, 2 * bound(case) + 1e-6, integer_error=1)


def test_convolve(device):
    for case in cases(device):
        found = ops.convolve(case.tensor(), case.weights.tolist(), case.anchor, case.border)
        case.check(found, case.by_scipy(ndimage.convolve, case.weights, origin=case.origin()), bound(case))


def test_gaussian(device):
    for case in cases(device):
        sigma = tuple(length / 4 for length in case.size)
        taps = tuple(2 * length + 1 for length in case.size)
        found = ops.gaussian(case.tensor(), sigma, case.border)
        error = (sum(taps) + 2) * 2.0**-24
        case.check(found, case.by_scipy(ndimage.gaussian_filter, sigma[::-1]), error)
        theirs = case.by_opencv(  # on floats, because its weights for bytes are coarse
            lambda pixels, mode, t=taps, s=sigma: cv2.GaussianBlur(
                np.float32(pixels), t, s[0], sigmaY=s[1], borderType=mode
            )
        )
        case.check(found, theirs, 2 * error)


def test_box(device):
    for case in cases(device):
        found = ops.box(case.tensor(), case.size, case.anchor, case.border)
        error = 1e-12 if "int" in case.dtype else (sum(case.size) + 1) * 2.0**-24
        case.check(found, case.by_scipy(ndimage.uniform_filter, case.size[::-1], origin=case.origin()), error)
        theirs = case.by_opencv(lambda pixels, mode, c=case: cv2.blur(pixels, c.size, anchor=c.anchor, borderType=mode))
        case.check(found, theirs, 2 * error, integer_error=1)


@pytest.mark.parametrize(
    "ours, scipy_s, opencv_s",
    [(ops.erode, ndimage.minimum_filter, cv2.erode), (ops.dilate, ndimage.maximum_filter, cv2.dilate)],
)
def test_morphology(device, ours, scipy_s, opencv_s):
    for case in cases(device):
        found = ours(case.tensor(), case.size, case.anchor, case.border)
        case.check(found, case.by_scipy(scipy_s, case.size[::-1], origin=case.origin()))
        theirs = case.by_opencv(
            lambda pixels, mode, c=case: opencv_s(
                pixels, np.ones(c.size[::-1], np.uint8), anchor=c.anchor, borderType=mode
            )
        )
        case.check(found, theirs)


def test_median(device):
    for case in cases(device):
        found = ops.median(case.tensor(), case.border)
        case.check(found, case.by_scipy(ndimage.median_filter, 3))
        if case.border == "replicate":
            case.check(found, case.by_opencv(lambda pixels, _: cv2.medianBlur(pixels, 3)))


@pytest.mark.parametrize("ours, axis", [(ops.sobel_x, 1), (ops.sobel_y, 0)])
def test_sobel(device, ours, axis):
    weights = np.outer([1, 2, 1], [-1, 0, 1])
    for case in cases(device):
        found = ours(case.tensor(), case.border)
        error = 0 if "int" in case.dtype else 6 * 8 * 2.0**-24
        if case.scipy_mode == "constant":  # SciPy borders the image between its two passes too
            case.check(found, case.by_scipy(ndimage.correlate, weights if axis == 1 else weights.T), error)
        else:
            case.check(found, case.by_scipy(ndimage.sobel, axis), error)
        theirs = case.by_opencv(lambda pixels, mode: cv2.Sobel(pixels, -1, axis, 1 - axis, borderType=mode))
        case.check(found, theirs, 2 * error)


def exact_scores(score, image, pattern):
    """From scipy.ndimage's sums, where the pattern lies inside the image."""
    rows, columns = (whole - part + 1 for whole, part in zip(image.shape, pattern.shape, strict=True))

    def sums(values, weights):
        return ndimage.correlate(values, weights, origin=[-(length // 2) for length in weights.shape])[:rows, :columns]

    ones = np.ones_like(pattern)
    squares, energy = sums(image * image, ones), (pattern * pattern).sum()
    if score == "correlation":
        return sums(image, pattern), np.sqrt(squares * energy)
    if score == "correlation_coefficient_normalized":
        centred = pattern - pattern.mean()
        spread = squares - sums(image, ones) ** 2 / pattern.size
        return sums(image, centred) / np.sqrt(spread * (centred * centred).sum()), 1.0
    ssd, scale = squares - 2 * sums(image, pattern) + energy, 1 if score == "ssd" else np.sqrt(squares * energy)
    return ssd / scale, (squares + energy) / scale


@pytest.mark.parametrize(
    "score, method",
    [
        ("ssd", cv2.TM_SQDIFF),
        ("ssd_normalized", cv2.TM_SQDIFF_NORMED),
        ("correlation", cv2.TM_CCORR),
        ("correlation_coefficient_normalized", cv2.TM_CCOEFF_NORMED),
    ],
)
def test_match(device, score, method):
    for case in cases(device, types=("uint8", "float32")):
        # Sides of at least 3, so that no patch is flat, on which each library has its own convention.
        pattern = case.random(tuple(min(length, 24) + 2 for length in case.size))
        image = case.random(tuple(a + b for a, b in zip(case.pixels.shape, pattern.shape, strict=True)))
        border = "valid" if case.seed % 3 == 0 else case.border
        found = ops.match(case.tensor(image), case.tensor(pattern), score, border).cpu().numpy()
        if border != "valid":
            image = case.padded(image, [(length // 2, (length - 1) // 2) for length in pattern.shape])

        exact, scale = exact_scores(score, image.astype(np.float64), pattern.astype(np.float64))
        error = 1e-12 if case.dtype == "uint8" else 2 * pattern.size * 2.0**-24
        assert found.shape == exact.shape and (np.abs(found - exact) <= error * scale).all(), case
        capped = np.minimum(found, 1) if method == cv2.TM_SQDIFF_NORMED else found
        assert (np.abs(capped - cv2.matchTemplate(image, pattern, method)) <= 2e-4 * scale).all(), case
