"""A traced, exported or compiled function calls the operators, and gives the values that it gives by itself."""

import pytest
import stencil_ops as ops
import torch
from torch.fx.experimental.proxy_tensor import make_fx

CALLS = {
    "sharpen": lambda src: ops.sharpen(src, 0.5),
    "correlate": lambda src: ops.correlate(src, [[1, 2], [3, 4]], out=torch.empty_like(src)),
    "linear_filter": lambda src: ops.convolve(src, [[1, 2], [3, 4]], border=7.0),
    "gaussian": lambda src: ops.gaussian(src, (1.0, 2.0)),
    "box": lambda src: ops.box(src, (3, 5)),
    "erode": lambda src: ops.erode(src, (3, 2)),
    "dilate": lambda src: ops.dilate(src, (2, 3)),
    "median": ops.median,
    "sobel_x": ops.sobel_x,
    "sobel_y": ops.sobel_y,
    "match": lambda src: ops.match(src, src[2:6, 3:8]),
}


def noise(seed, device, shape=(20, 30)):
    return torch.randint(0, 100, shape, generator=torch.Generator().manual_seed(seed)).to(device, torch.float32)


class EveryOperator(torch.nn.Module):
    def forward(self, src):
        return [call(src + 1) * 2 for call in CALLS.values()]


def assert_same(traced, src):
    torch.testing.assert_close(list(traced(src)), EveryOperator()(src), rtol=0, atol=0)


@pytest.mark.parametrize("mode", ["real", "fake", "symbolic"])
@pytest.mark.parametrize("name", CALLS)
def test_make_fx_records_the_operator(device, name, mode):
    graph = make_fx(lambda src: CALLS[name](src), tracing_mode=mode)(noise(1, device))
    assert getattr(torch.ops.stencilkit, name).default in [node.target for node in graph.graph.nodes]
    assert torch.equal(graph(noise(2, device)), CALLS[name](noise(2, device)))


@pytest.mark.parametrize("compiled", [False, True])
def test_a_trace_writes_into_a_slice(device, compiled):
    def paste(src, whole):
        ops.median(src, out=whole[1:21, 2:32])

    if compiled:
        graph = torch.compile(paste, fullgraph=True, backend="aot_eager")
    else:
        graph = make_fx(paste)(noise(1, device), torch.zeros(25, 40, device=device))
    found, expected = torch.zeros(2, 25, 40, device=device)
    graph(noise(2, device), found)
    paste(noise(2, device), expected)
    assert expected.any() and torch.equal(found, expected)


def test_export_gives_the_same_values(device):
    program = torch.export.export(EveryOperator(), (noise(1, device),)).run_decompositions()
    assert_same(program.module(), noise(2, device))


def test_compile_gives_the_same_values_at_any_size(device):
    compiled = torch.compile(EveryOperator(), fullgraph=True, dynamic=True, backend="aot_eager")
    assert_same(compiled, noise(1, device))
    assert_same(compiled, noise(2, device, (33, 17)))


def test_compile_loses_no_gradient_in_silence(device):
    compiled = torch.compile(lambda src: ops.median(src * 2) + src, backend="aot_eager")
    with pytest.raises((ValueError, RuntimeError), match="requires a gradient"):
        compiled(noise(1, device).requires_grad_())


def test_the_meta_device_gives_shapes():
    src = noise(1, "cpu")
    assert [out.shape for out in EveryOperator()(src.to("meta"))] == [out.shape for out in EveryOperator()(src)]


def test_the_registration_passes_opcheck(device):
    src = noise(1, device)
    torch.library.opcheck(torch.ops.stencilkit.sharpen.default, (src, torch.zeros_like(src), "replicate", 0.0, 0.5))
    weights = ("reflect", 0.0, [1.0, 2.0, 3.0], [3, 1], [0, 0])
    torch.library.opcheck(ops.linear_filter, (src.requires_grad_(), *weights))


def test_compile_gives_the_gradient_of_a_linear_filter(device):
    def loss(src):
        return ops.correlate(src, [[1, 2], [3, 4]], border="reflect").square().sum()

    src = noise(1, device).requires_grad_()
    compiled = torch.compile(loss, fullgraph=True, backend="aot_eager")
    torch.testing.assert_close(torch.autograd.grad(compiled(src), src), torch.autograd.grad(loss(src), src))
