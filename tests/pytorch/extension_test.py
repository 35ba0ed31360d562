"""The example extension as a PyTorch user meets it: slices, streams, graphs and refusals."""

import pytest
import stencil_ops as ops
import torch
from torch.nn import functional


def sharpened(planes, amount):
    weights = torch.tensor([[0, -amount, 0], [-amount, 1 + 4 * amount, -amount], [0, -amount, 0]], dtype=torch.float64)
    padded = functional.pad(planes.cpu().double()[:, None], (1, 1, 1, 1), mode="replicate")
    return functional.conv2d(padded, weights[None, None])[:, 0]


def noise(shape, device, dtype=torch.float32):
    return torch.randint(0, 100, shape, generator=torch.Generator().manual_seed(1)).to(device, dtype)


@pytest.mark.parametrize("dtype", [torch.int16, torch.float16, torch.float32])
def test_slices_with_row_and_plane_strides_are_used_in_place(device, dtype):
    src = noise((6, 41, 70), device, dtype)[1::2, 3::2, 5:-2]
    whole = torch.full((4, 60, 80), 7, dtype=dtype, device=device)
    out = whole[:3, 1:58:3, 3:66]

    assert ops.sharpen(src, 2, out=out) is out
    assert torch.equal(out.cpu().double(), sharpened(src, 2))
    out.fill_(7)
    assert (whole == 7).all()


@pytest.mark.parametrize(
    "arrange",
    [
        lambda t: t,
        lambda t: t.contiguous(memory_format=torch.channels_last),
        lambda t: t.contiguous(memory_format=torch.channels_last)[1:, 1:4, ::2],
        lambda t: t[:, ::2, 1:, ::3],
        lambda t: t.transpose(2, 3),
        lambda t: t[:, :1].expand(-1, 3, -1, -1),
    ],
)
def test_four_dimensions_take_any_layout(device, arrange):
    src = arrange(noise((3, 6, 9, 14), device))
    found = ops.sharpen(src, 2)
    assert found.stride() == torch.empty_like(src).stride()
    assert torch.equal(found.cpu().double().flatten(0, 1), sharpened(src.flatten(0, 1), 2))


def test_a_parameter_is_taken_where_no_gradient_is_wanted(device):
    src = noise((6, 8), device)
    with torch.no_grad():
        assert torch.equal(ops.sharpen(torch.nn.Parameter(src), 1), ops.sharpen(src, 1))


@pytest.mark.parametrize("border", [7.0, "replicate", "reflect", "reflect_101", "wrap", "valid", "fixed"])
@pytest.mark.parametrize("shape", [(2, 2, 4, 5), (3, 1), (1, 2)])
def test_a_linear_filter_passes_gradcheck(device, border, shape):
    src = noise(shape, device, torch.float64).requires_grad_()

    def filtered(pixels):
        return ops.convolve(pixels, [[1, -2, 3, 0.5], [4, 5, -6, 2]], (3, 0), border)

    assert torch.autograd.gradcheck(filtered, src, nondet_tol=1e-12)
    assert torch.autograd.gradgradcheck(filtered, src, nondet_tol=1e-12)


def test_scratch_comes_from_torch(gpu):
    src, out = noise((500, 700), gpu), torch.empty(500, 700, device=gpu)
    before = torch.cuda.memory_stats()["allocation.all.allocated"]
    ops.gaussian(src, (60.0, 60.0), out=out)
    assert torch.cuda.memory_stats()["allocation.all.allocated"] == before + 1


def test_axes_of_one_element_and_empty_tensors(device):
    column = noise((1, 9), device).t()
    assert torch.equal(ops.sharpen(column, 1).cpu().double(), sharpened(column[None], 1)[0])
    assert ops.sharpen(torch.empty(0, 5, 5, device=device), 1).shape == (0, 5, 5)


def test_nothing_is_allocated_or_copied(gpu):
    src, out = noise((3, 500, 700), gpu)[:, ::2], torch.empty(3, 250, 700, device=gpu)
    ops.sharpen(src, 1, out=out)
    before = torch.cuda.memory_stats()["allocation.all.allocated"]
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        ops.sharpen(src, 1, out=out)
        torch.cuda.synchronize()

    work = [event.name for event in profile.events() if event.device_type == torch.autograd.DeviceType.CUDA]
    assert len(work) == 1 and "stencilkit" in work[0]
    assert torch.cuda.memory_stats()["allocation.all.allocated"] == before


def test_work_is_on_the_current_stream(gpu):
    src = torch.zeros(64, 64, device=gpu).fill_(1)
    out = ops.box(src, (3, 3))
    side = torch.cuda.Stream()
    torch.cuda._sleep(1)
    torch.cuda.synchronize()
    with torch.cuda.stream(side):
        torch.cuda._sleep(1_000_000_000)
        src.fill_(7)
        ops.box(src, (3, 3), out=out)
    assert not side.query()
    side.synchronize()
    assert (out == 7).all()


@pytest.mark.parametrize("sigma", [1.5, 60.0], ids=["one pass", "through scratch"])
def test_a_graph_replays_on_new_values(gpu, sigma):
    src = torch.zeros(2, 90, 130, dtype=torch.uint8, device=gpu)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        out = ops.sharpen(ops.gaussian(src, (sigma, sigma)), 0.5)
    for value in (10, 90):
        src.fill_(value)
        graph.replay()
        assert (out == value).all()


@pytest.mark.parametrize(
    "spoil, message",
    [
        (lambda t: t[None, None], r"has 5 dimensions, but must be \(H, W\), \(C, H, W\) or"),
        (lambda t: t.double(), "src holds Double, but must hold Byte, Short, Half or Float"),
        (lambda t: t.requires_grad_(), "src requires a gradient"),
    ],
)
def test_what_no_view_expresses_is_refused_by_name(device, spoil, message):
    with pytest.raises(ValueError, match=message):
        ops.sharpen(spoil(noise((4, 6, 8), device)), 1)


def test_the_library_s_refusals_come_through(device):
    src = noise((6, 8), device)
    with pytest.raises(ValueError, match="src and dst share elements"):
        ops.median(src, out=src)
    with pytest.raises(ValueError, match="border::valid on a .*8x6 src gives .*6x4"):
        ops.median(src, "valid", out=torch.empty_like(src))
    with pytest.raises(ValueError, match="border is 'mirror'"):
        ops.median(src, "mirror")


def test_autograd_notices_that_out_has_changed(device):
    out = noise((6, 8), device)
    loss = (torch.ones_like(out, requires_grad=True) * out).sum()
    ops.median(noise((6, 8), device), out=out)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_tensors_on_two_devices_are_refused(gpu):
    with pytest.raises(ValueError, match="out is on cpu, but the source is on cuda:0"):
        ops.median(noise((6, 8), gpu), out=torch.empty(6, 8))
