"""stencilkit's filters on (H, W), (C, H, W) and (N, C, H, W) tensors with any strides. The first import compiles them,
which takes minutes.

Sizes and anchors are (x, y). A border is one of stencilkit's by name, or a number for a constant one. `out` may be a
slice of a larger tensor, and is smaller than the source for the border "valid". Without `out`, `correlate` and
`convolve` have a gradient.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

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
    if torch.is_grad_enabled() and any(isinstance(each, Tensor) and each.requires_grad for each in arguments):
        raise ValueError("a tensor requires a gradient, but this operator has none; pass its detach()")


for _name in ("sharpen", "correlate", "gaussian", "box", "erode", "dilate", "median", "sobel_x", "sobel_y", "match"):
    torch.library.register_fake(f"stencilkit::{_name}", _trace)


def _named(border: Border) -> tuple[str, float]:
    return (border, 0.0) if isinstance(border, str) else ("constant", border)


def _empty_for(src: Tensor, border: Border, size: Sequence[int]) -> Tensor:
    if border != "valid" or src.dim() < 2:
        return torch.empty_like(src)
    return src.new_empty(*src.shape[:-2], max(src.shape[-2] - size[1] + 1, 0), max(src.shape[-1] - size[0] + 1, 0))


def _filter(name: str, src: Tensor, out: Tensor | None, border: Border, size: Pair, *parameters: object) -> Tensor:
    if out is None:
        out = _empty_for(src, border, size)
    getattr(_ops, name)(src, out, *_named(border), *parameters)
    return out


# Only an operator that returns its result can have a gradient.
@torch.library.custom_op("stencilkit::linear_filter", mutates_args=())  # type: ignore[untyped-decorator, unused-ignore]
def linear_filter(
    src: Tensor, border: str, constant: float, weights: list[float], size: list[int], anchor: list[int]
) -> Tensor:
    out = _empty_for(src, border, size)
    _ops.correlate(src, out, border, constant, weights, size, anchor)
    return out


@linear_filter.register_fake  # type: ignore[untyped-decorator, unused-ignore]
def _(src: Tensor, border: str, constant: float, weights: list[float], size: list[int], anchor: list[int]) -> Tensor:
    return _empty_for(src, border, size)


def _repeated(places: Tensor, length: int, border: str) -> Tensor:
    """The pixel that a border repeats at each place."""
    if border == "replicate" or length == 1:
        return places.clamp(0, length - 1)
    if border == "wrap":
        return places % length
    period = 2 * length if border == "reflect" else 2 * length - 2
    return torch.minimum(places % period, (-places - (1 if border == "reflect" else 0)) % period)


def _save(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:  # noqa: ANN401
    src, ctx.border, _, ctx.weights, ctx.size, ctx.anchor = inputs
    ctx.shape = src.shape


def _backward(ctx: Any, slope: Tensor) -> tuple[Tensor | None, ...]:  # noqa: ANN401
    """Turned weights spread each output's gradient over its window. What lands in a border goes to the pixel it repeats."""
    (width, height), (x, y) = ctx.size, ctx.anchor
    border, kept = ctx.border, None
    if border == "fixed":
        inner = (..., slice(y, max(ctx.shape[-2] - height + 1 + y, y)), slice(x, max(ctx.shape[-1] - width + 1 + x, x)))
        kept, slope, border = slope.clone(), slope[inner], "valid"
        kept[inner] = 0
    if slope.numel() == 0:
        return slope.new_zeros(ctx.shape) if kept is None else kept, *[None] * 5

    padded = torch.nn.functional.pad(slope, (width - 1, width - 1, height - 1, height - 1))
    spread = linear_filter(padded, "valid", 0.0, ctx.weights[::-1], ctx.size, ctx.anchor)
    for axis, before in ((-1, x), (-2, y)):
        length = ctx.shape[axis]
        if border == "constant":
            spread = spread.narrow(axis, before, length)
        elif border != "valid":
            places = _repeated(torch.arange(spread.shape[axis], device=slope.device) - before, length, border)
            spread = torch.zeros_like(spread.narrow(axis, 0, length)).index_add(axis, places, spread)
    return spread if kept is None else spread + kept, *[None] * 5


linear_filter.register_autograd(_backward, setup_context=_save)


def _window(size: Pair, anchor: Pair | None) -> tuple[Pair, Pair]:
    return size, anchor or (size[0] // 2, size[1] // 2)


def _table(rows: Sequence[Sequence[float]], anchor: Pair | None) -> tuple[list[float], Pair, Pair]:
    widths = {len(row) for row in rows}
    if len(widths) != 1:
        raise ValueError(f"the rows of weights have lengths {sorted(widths)}, but need one")
    return [float(value) for row in rows for value in row], *_window((widths.pop(), len(rows)), anchor)


def _weighted(
    src: Tensor, out: Tensor | None, border: Border, weights: list[float], size: Pair, anchor: Pair
) -> Tensor:
    if out is not None:
        return _filter("correlate", src, out, border, size, weights, size, anchor)
    result: Tensor = linear_filter(src, *_named(border), weights, list(size), list(anchor))
    return result


def sharpen(src: Tensor, amount: float, border: Border = "replicate", out: Tensor | None = None) -> Tensor:
    return _filter("sharpen", src, out, border, (3, 3), amount)


def correlate(
    src: Tensor,
    weights: Sequence[Sequence[float]],
    anchor: Pair | None = None,
    border: Border = "replicate",
    out: Tensor | None = None,
) -> Tensor:
    return _weighted(src, out, border, *_table(weights, anchor))


def convolve(
    src: Tensor,
    weights: Sequence[Sequence[float]],
    anchor: Pair | None = None,
    border: Border = "replicate",
    out: Tensor | None = None,
) -> Tensor:
    values, size, (x, y) = _table(weights, anchor)
    return _weighted(src, out, border, values[::-1], size, (size[0] - 1 - x, size[1] - 1 - y))


def gaussian(
    src: Tensor, sigma: tuple[float, float], border: Border = "replicate", out: Tensor | None = None
) -> Tensor:
    width, height = (2 * int(4 * each + 0.5) + 1 for each in sigma)
    return _filter("gaussian", src, out, border, (width, height), *sigma)


def box(
    src: Tensor, size: Pair, anchor: Pair | None = None, border: Border = "replicate", out: Tensor | None = None
) -> Tensor:
    return _filter("box", src, out, border, size, *_window(size, anchor))


def erode(
    src: Tensor, size: Pair, anchor: Pair | None = None, border: Border = "replicate", out: Tensor | None = None
) -> Tensor:
    return _filter("erode", src, out, border, size, *_window(size, anchor))


def dilate(
    src: Tensor, size: Pair, anchor: Pair | None = None, border: Border = "replicate", out: Tensor | None = None
) -> Tensor:
    return _filter("dilate", src, out, border, size, *_window(size, anchor))


def median(src: Tensor, border: Border = "replicate", out: Tensor | None = None) -> Tensor:
    return _filter("median", src, out, border, (3, 3))


def sobel_x(src: Tensor, border: Border = "replicate", out: Tensor | None = None) -> Tensor:
    return _filter("sobel_x", src, out, border, (3, 3))


def sobel_y(src: Tensor, border: Border = "replicate", out: Tensor | None = None) -> Tensor:
    return _filter("sobel_y", src, out, border, (3, 3))


def match(image: Tensor, pattern: Tensor, score: str = "ssd", border: Border = "valid") -> Tensor:
    """A map of float64 scores, for one image."""
    shrunk = [max(whole - part + 1, 0) for whole, part in zip(image.shape, pattern.shape, strict=False)]
    out = torch.empty(shrunk if border == "valid" else image.shape, dtype=torch.float64, device=image.device)
    _ops.match(image, pattern.contiguous(), out, score, *_named(border))
    return out
