"""stencilkit's filters on (H, W) and (N, H, W) tensors. The first import compiles them, which takes minutes.

Sizes and anchors are (x, y). A border is one of stencilkit's by name, or a number for a constant one. `out` may be a
slice of a larger tensor, and must be given with the border "valid", for which it is smaller than the source.
"""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor
from torch.utils import cpp_extension

Border = str | float
Pair = tuple[int, int]

_HERE = Path(__file__).resolve().parent
cpp_extension.load(
    "stencil_ops",
    [str(path) for path in sorted(_HERE.glob("*.cu"))],
    extra_include_paths=[str(_HERE.parents[1] / "include")],
    extra_cuda_cflags=["-O1", "-DNDEBUG"],
    is_python_module=False,
)
_ops = torch.ops.stencilkit


def _trace(*arguments: object) -> None:
    """Stands for a kernel on tensors that have no memory. An operator only fills `out`, so it has no shape to give."""
    # A compiled graph hands the kernel detached tensors, so the gradient would be lost in silence.
    if any(isinstance(each, Tensor) and each.requires_grad for each in arguments):
        raise ValueError("a tensor requires a gradient, but these have none; pass its detach()")


for _name in ("sharpen", "correlate", "gaussian", "box", "erode", "dilate", "median", "sobel_x", "sobel_y", "match"):
    torch.library.register_fake(f"stencilkit::{_name}", _trace)


def _named(border: Border) -> tuple[str, float]:
    return (border, 0.0) if isinstance(border, str) else ("constant", border)


def _filter(name: str, src: Tensor, out: Tensor | None, border: Border, *parameters: object) -> Tensor:
    if out is None:
        out = torch.empty(src.shape, dtype=src.dtype, device=src.device)
    getattr(_ops, name)(src, out, *_named(border), *parameters)
    return out


def _window(size: Pair, anchor: Pair | None) -> tuple[Pair, Pair]:
    return size, anchor or (size[0] // 2, size[1] // 2)


def _table(rows: Sequence[Sequence[float]], anchor: Pair | None) -> tuple[list[float], Pair, Pair]:
    widths = {len(row) for row in rows}
    if len(widths) != 1:
        raise ValueError(f"the rows of weights have lengths {sorted(widths)}, but need one")
    return [float(value) for row in rows for value in row], *_window((widths.pop(), len(rows)), anchor)


def sharpen(src: Tensor, amount: float, border: Border = "replicate", out: Tensor | None = None) -> Tensor:
    return _filter("sharpen", src, out, border, amount)


def correlate(
    src: Tensor,
    weights: Sequence[Sequence[float]],
    anchor: Pair | None = None,
    border: Border = "replicate",
    out: Tensor | None = None,
) -> Tensor:
    return _filter("correlate", src, out, border, *_table(weights, anchor), False)


def convolve(
    src: Tensor,
    weights: Sequence[Sequence[float]],
    anchor: Pair | None = None,
    border: Border = "replicate",
    out: Tensor | None = None,
) -> Tensor:
    return _filter("correlate", src, out, border, *_table(weights, anchor), True)


def gaussian(
    src: Tensor, sigma: tuple[float, float], border: Border = "replicate", out: Tensor | None = None
) -> Tensor:
    return _filter("gaussian", src, out, border, *sigma)


def box(
    src: Tensor, size: Pair, anchor: Pair | None = None, border: Border = "replicate", out: Tensor | None = None
) -> Tensor:
    return _filter("box", src, out, border, *_window(size, anchor))


def erode(
    src: Tensor, size: Pair, anchor: Pair | None = None, border: Border = "replicate", out: Tensor | None = None
) -> Tensor:
    return _filter("erode", src, out, border, *_window(size, anchor))


def dilate(
    src: Tensor, size: Pair, anchor: Pair | None = None, border: Border = "replicate", out: Tensor | None = None
) -> Tensor:
    return _filter("dilate", src, out, border, *_window(size, anchor))


def median(src: Tensor, border: Border = "replicate", out: Tensor | None = None) -> Tensor:
    return _filter("median", src, out, border)


def sobel_x(src: Tensor, border: Border = "replicate", out: Tensor | None = None) -> Tensor:
    return _filter("sobel_x", src, out, border)


def sobel_y(src: Tensor, border: Border = "replicate", out: Tensor | None = None) -> Tensor:
    return _filter("sobel_y", src, out, border)


def match(image: Tensor, pattern: Tensor, score: str = "ssd", border: Border = "valid") -> Tensor:
    """A map of float64 scores, for one image."""
    shrunk = [max(whole - part + 1, 0) for whole, part in zip(image.shape, pattern.shape, strict=False)]
    out = torch.empty(shrunk if border == "valid" else image.shape, dtype=torch.float64, device=image.device)
    _ops.match(image, pattern, out, score, *_named(border))
    return out
