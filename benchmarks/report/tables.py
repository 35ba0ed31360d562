"""The manual's tables of fixed workloads."""

from .markdown import figure, table
from .results import MissingRows, Results

PEERS = {"npp": "NPP", "cub": "CUB"}

# Each has the peer that must have been timed, if any.
ALONE = [
    ("sobel_u8", "`sk::sobel` on bytes", "npp"),
    ("custom_u8", "the same as a plain `int` functor, with no trait", "npp"),
    ("sobel_u8_ragged", "`sk::sobel` on 8191 x 8191, tight pitch, odd addresses", "npp"),
    ("sobel_u8_1080p", "`sk::sobel` on 1920 x 1080, replayed from a graph", "npp"),
    ("filter3_f32", "`correlate` 3x3 on floats", "npp"),
    ("filter5_f32", "5x5", "npp"),
    ("filter7_f32", "7x7", "npp"),
    ("filter7_u8", "`correlate` 7x7 on bytes, with float weights", "npp"),
    ("filter15_f32", "15x15 on floats, sized at run time", "npp"),
    ("user_fold15_f32", "a user's fold with as many operations", ""),
    ("filter31_f32", "31x31", "npp"),
    ("user_fold31_f32", "a user's fold with as many operations", ""),
    ("gauss5_u8", "Gaussian of 5 taps on bytes", ""),
    ("gauss5_u8x3", "RGB", ""),
    ("gauss5_u8x4", "RGBA", ""),
    ("gauss15_u8", "15 taps at run time, on bytes", ""),
    ("gauss15_f32", "on floats", ""),
    ("gauss31_f32", "31 taps", ""),
    ("gauss9_f64x4", "9 taps on 4096 x 4096 RGBA doubles, valid border", ""),
    ("box31_u8", "31x31 mean of bytes", "npp"),
    ("median3_u8", "3x3 median of bytes", "npp"),
    ("median5_u8", "5x5", "npp"),
    ("diff_i32", "backward difference of 2²⁸ `int`", "cub"),
    ("diff_u8", "backward difference of 2³⁰ bytes", "cub"),
]

COMPOSED = [
    ("edges_u8", "5-tap Gaussian, Sobel and threshold on bytes, in one pass"),
    ("jacobi2d_f32", "96 steps of a 5-point stencil on floats"),
    ("heat3d_f32", "one step of a 7-point stencil in a volume"),
    ("heat3d_f32_iterated", "32 such steps"),
    ("laplacian25_f32", "a 25-point stencil"),
    ("wave3d_f32", "a step of a wave with it, three volumes in and one out"),
    ("batch_u8x3", "5-tap Gaussian on 1024 RGB images of 224 x 224"),
    ("reduce_f32", "the sum of a Sobel magnitude on floats"),
]

SHAPES = [
    ("edges_u8_ragged", "`edges_u8` on 8191 x 8191", ""),
    ("jacobi2d_f32_ragged", "`jacobi2d_f32` on 8191 x 8191", ""),
    ("wave3d_f32_ragged", "`wave3d_f32` on 501 x 501 x 501", ""),
    ("erode_disk11_u8", "erosion of bytes under a disk 11 across", ""),
    ("erode_disk31_u8", "31 across", ""),
    ("dilate_cross3_u8x4", "dilation of RGBA bytes under a 3x3 cross", "npp"),
    ("pyramid_down_u8x4", "`pyramid_down` on RGBA bytes", ""),
    ("pyramid_down_f32_1080p", "on 1920 x 1080 floats", "npp"),
    ("gauss5_f32x4", "Gaussian of 5 taps on `float4`", ""),
    ("box5_f32x4", "5x5 mean of `float4`", ""),
    ("filter5_u8x3", "5x5 weights, sized at run time, on RGB bytes", "npp"),
    ("bilateral5_u8_1080p", "a user's 5x5 bilateral fold on 1920 x 1080 bytes", "npp"),
    ("harris3_u8", "Harris corners as a chain with `box(3)`, bytes to floats", "npp"),
    ("harris_box5_f32", "with `box(5)`, on 3840 x 2160", ""),
    ("chain8_u16_4k", "a chain of eight 5x5 windows on 3840 x 2160 `uint16_t`", ""),
    ("box_f32_narrow", "a mean of 65 down 64 x 2²⁰ floats", ""),
    ("gauss_f32_one_row", "sigma 20 along 2²⁴ x 1 floats", ""),
    ("gauss_sigma25_f32_1080p", "sigma 25 on 1920 x 1080 floats", ""),
    ("gauss_u8_tiny_batch", "sigma 1 on 81,632 images of 28 x 28 bytes", ""),
    ("filter3_f32_tiny_batch", "3x3 weights on 49,152 images of 14 x 14 floats, zero border", ""),
    ("gauss23_f16_small_batch", "23 taps on 12,288 images of 56 x 56 halves, zero border", ""),
]

LAYOUTS = [
    ("gauss5_u8_planar", "Gaussian of 5 taps on three planes of bytes"),
    ("gauss5_u8_flipped", "on bytes with a negative pitch"),
    ("filter3_f32_transposed", "3x3 weights on column-major floats"),
    ("filter3_f16_nhwc", "on 128 images of 56 x 56, with 96 interleaved channels of halves"),
    ("laplacian_c64", "`laplacian` on 8192 x 4096 complex floats"),
    ("decimate4_i16", "101 taps at every fourth of 2²⁰ samples, with 64 interleaved channels of `int16_t`"),
    ("dilated64_f32", "5 taps along each axis, 64 apart, on floats"),
    ("mean9_skipping_f32", "a 9x9 mean of floats that skips the 5% which are NaN"),
    ("rolling_variance_f64", "a user's fold that merges Welford's moments over 1000 of 2²⁶ doubles"),
]

# Each has the row that it is measured against.
WIDE = [
    ("median7_u8", "a 7x7 median of bytes", "copy"),
    ("median15_u8", "15x15", "copy"),
    ("median31_u8", "31x31", "copy"),
    ("median7_f32", "7x7 of 4096 x 4096 floats", "npp"),
    ("median15_u16", "15x15 of 4096 x 4096 `uint16_t`", "npp"),
    ("filter31_f32_fft", "31x31 weights on floats, by FFT", "copy"),
    ("filter63_f32_fft", "63x63", "copy"),
    ("filter127_f32_fft", "127x127", "copy"),
    ("filter127_f32_fft_1080p", "on 1920 x 1080", "copy"),
    ("gauss_sigma60_f32_fft", "a Gaussian of sigma 60 on floats, by FFT", "copy"),
    ("gauss31_u8_tensor", "a Gaussian of 31 taps on bytes, on tensor cores", "copy"),
    ("ncc128_f32", "`correlation_normalized` of a 128x128 pattern on floats", "copy"),
    ("zncc256_f32_1080p", "the normalised coefficient of 256x256 on 1920 x 1080", "copy"),
    ("top10_u8", "the ten best places of 16x16 bytes in 3840 x 2160", "copy"),
]

GRAPHS = [
    ("unsharp_u8", "an unsharp mask with sigma 1, on bytes", "copy"),
    ("unsharp_u8x3", "on RGB", "copy"),
    ("unsharp_f32", "on floats", "copy"),
    ("dog_u8", "the difference of Gaussians of sigma 1 and 1.6, bytes to floats", "copy"),
    ("canny_front_u8", "Canny's blur, gradient, thinning and thresholds, as a chain", "copy"),
    ("guided2_f32", "a guided filter of radius 2, on floats", "copy"),
    ("guided8_f32", "of radius 8", "copy"),
    ("laplacian_pyramid_f32", "six levels of a Laplacian pyramid, in ten calls", "copy"),
    ("store_and_sum_f32", "a 5-point stencil that is stored, and its dot product", "copy"),
    ("stereo_u8", "9x9 block matching of bytes over 64 disparities", "plain"),
    ("crops_u8", "a 5-tap Gaussian on a list of 312 crops of mixed sizes", "plain"),
    ("hdiff_f64", "horizontal diffusion in three stages, on 1028 x 1028 x 80 doubles", "plain"),
]

# Each has the cells that it updates in all its steps.
SOLVERS = [
    ("gray_scott_f32", "Gray-Scott on two fields of 8192² floats, 48 steps", 8192**2 * 48, "copy"),
    ("jacobi_given_f32", "Jacobi with a right-hand side on 8192² floats, 96 steps", 8192**2 * 96, "copy"),
    ("heat3d_f64_iterated", "7 points on 512³ doubles, 32 steps", 512**3 * 32, "copy"),
    ("jacobi_small_f32", "5 points on 256² floats, 1000 steps", 256**2 * 1000, "plain"),
    ("cg_f64", "conjugate gradient on 4096² doubles, 10 steps", 4096**2 * 10, "plain"),
    ("cg_small_f64", "the same on 256²", 256**2 * 10, "plain"),
]

MATCHES = [
    ("ssd8_u8", "8x8 on bytes"),
    ("ssd16_u8", "16x16"),
    ("ssd32_u8", "32x32"),
    ("ssd64_u8", "64x64"),
    ("ssd128_u8", "128x128"),
    ("ssd32_f32", "32x32 on floats"),
    ("best32_u8", "`best_match` of 32x32 on bytes; NPP writes its map"),
    ("regions1_u8", "32x32 in one region of 256 x 256"),
    ("regions10_u8", "ten such regions in one call; NPP on ten streams"),
]

MATCHES_WITHOUT_PEER = [
    ("ssd32_u8", "tile", "32x32 on bytes without tensor cores, under `strategy::tile`"),
    ("masked32_u8", "auto", "32x32 on bytes, under a mask"),
    ("sad32_u8", "auto", "`sad` of 32x32 on bytes"),
    ("coefficient32_u8x3", "auto", "the normalised coefficient of 32x32 on RGB bytes"),
]

# Each has what follows the copy's time and NPP's, or None to leave it out.
HEADLINES = [
    ("sobel_u8", "Sobel magnitude on bytes", "", ", for one axis"),
    ("custom_u8", "the same from a plain functor of your own", "", ", for one axis"),
    ("filter3_f32", "3x3 filter on floats", "", ""),
    ("filter7_f32", "7x7 filter on floats", "", ""),
    ("filter31_f32", "31x31 filter on floats", "", ""),
    ("median3_u8", "3x3 median of bytes", "", ""),
    ("ssd32_u8", "matching 32x32 bytes in 4096 x 4096", None, ""),
    ("edges_u8", "Gaussian, Sobel and threshold on bytes, fused", "", None),
    ("jacobi2d_f32", "96 steps of a 5-point stencil on floats", ", 96 times", None),
]

BY_STRATEGY = ["sobel_u8", "custom_u8", "filter3_f32", "filter5_f32", "filter7_f32", "sobel_u8_ragged"]


def gpu(results: Results) -> str:
    if not results.gpus:
        raise MissingRows("no row names a GPU")
    return results.gpus[0]


def beside_copy(results: Results, workload: str, work: str) -> list[str]:
    ours, copy = results.time(workload), results.time(workload, "copy")
    return [f"`{workload}`", work, figure(ours), figure(copy), f"{ours / copy:.2f}"]


def beside_peers(results: Results, workloads: list[tuple[str, str, str]]) -> str:
    rows = [
        [*beside_copy(results, workload, work), peer and f"{PEERS[peer]} {figure(results.peer(workload, peer))}"]
        for workload, work, peer in workloads
    ]
    return table(["Workload", "Work", "stencilkit", "Copy", "Ratio", "Peer"], rows)


def alone(results: Results) -> str:
    return beside_peers(results, ALONE)


def shapes(results: Results) -> str:
    return beside_peers(results, SHAPES)


def composed(results: Results) -> str:
    rows = [beside_copy(results, workload, work) for workload, work in COMPOSED]
    return table(["Workload", "Work", "stencilkit", "Copy", "Ratio"], rows)


def layouts(results: Results) -> str:
    rows = [beside_copy(results, workload, work) for workload, work in LAYOUTS]
    return table(["Workload", "Work", "stencilkit", "Copy", "Ratio"], rows)


def graphs(results: Results) -> str:
    return against_own_rows(results, GRAPHS)


def wide(results: Results) -> str:
    return against_own_rows(results, WIDE)


def against_own_rows(results: Results, workloads: list[tuple[str, str, str]]) -> str:
    rows = []
    for workload, work, other in workloads:
        ours, theirs = results.time(workload), results.time(workload, other)
        name = "NPP" if other == "npp" else other
        rows.append([f"`{workload}`", work, figure(ours), f"{name} {figure(theirs)}", f"{ours / theirs:.2f}"])
    return table(["Workload", "Work", "stencilkit", "Against", "Ratio"], rows)


def solvers(results: Results) -> str:
    rows = []
    for workload, work, cells, other in SOLVERS:
        ours, theirs = results.time(workload), results.time(workload, other)
        rate, their_rate = figure(cells / ours / 1e3), figure(cells / theirs / 1e3)
        rows.append([f"`{workload}`", work, rate, f"{other} {their_rate}", f"{theirs / ours:.2f}"])
    return table(["Workload", "Work", "stencilkit", "Against", "Times as fast"], rows)


def by_side(results: Results, sides: list[int], workloads: dict[str, str]) -> str:
    rows = [[title, *(figure(results.time(name.format(side))) for side in sides)] for title, name in workloads.items()]
    return table(["Side", *map(str, sides)], rows)


def boxes(results: Results) -> str:
    return by_side(results, [2**power - 1 for power in range(3, 12)], {"bytes": "box{}_u8", "floats": "box{}_f32"})


def correlations(results: Results) -> str:
    return by_side(results, [8, 16, 32, 64, 128], {"`correlation` on bytes": "correlation{}_u8"})


def matches(results: Results) -> str:
    rows = []
    for workload, pattern in MATCHES:
        ours, npp = results.time(workload), results.peer(workload)
        rows.append([f"`{workload}`", pattern, figure(ours), figure(npp), f"{npp / ours:.1f}"])
    for workload, variant, pattern in MATCHES_WITHOUT_PEER:
        rows.append([f"`{workload}`", pattern, figure(results.time(workload, variant)), "", ""])
    return table(["Workload", "Pattern", "stencilkit", "NPP", "Times as fast"], rows)


def headlines(results: Results) -> str:
    rows = [
        [
            work,
            f"{figure(results.time(workload))} µs",
            "" if of_copy is None else f"{figure(results.time(workload, 'copy'))} µs{of_copy}",
            "" if of_npp is None else f"{figure(results.peer(workload))} µs{of_npp}",
        ]
        for workload, work, of_copy, of_npp in HEADLINES
    ]
    return table(["Work", "stencilkit", "Memory copy", "NPP"], rows)


def strategies(results: Results) -> str:
    rows = []
    for workload in BY_STRATEGY:
        times = results.variants(workload)
        forced = [figure(results.time(workload, variant)) for variant in ("grid_stride", "tile")]
        fetched = [figure(times[variant]) if variant in times else "n/a" for variant in ("texture", "array", "gather")]
        rows.append([f"`{workload}`", *forced, *fetched])
    return table(["Workload", "`grid_stride`", "`tile`", "`texture`", "over an array", "over a gather array"], rows)


def host_costs(results: Results) -> str:
    enqueue, bare = (figure(results.time("enqueue", variant)) for variant in ("auto", "bare"))
    rows = [["enqueueing one `apply`", f"{enqueue} µs", f"{bare} µs for an empty kernel with no parameters"]]
    for workload, job in {
        "sobel_u8_cpu": "Sobel",
        "gauss17_u8_cpu": "`gaussian(2)`",
        "edges_u8_cpu": "a 5-tap Gaussian, Sobel and a threshold",
        "ssd32_u8_cpu": "`ssd` of a 32 x 32 pattern",
    }.items():
        host, loop = (figure(results.time(workload, variant) / 1e3) for variant in ("host", "loop"))
        rows.append(
            [f"{job} on 1920 x 1080 bytes, on one thread", f"{host} ms", f"{loop} ms for loops with clamped indices"]
        )
    return table(["Cost", "stencilkit", "Compared with"], rows)


def compile_times(results: Results) -> str:
    files = {
        "cub": "one `cub::DeviceAdjacentDifference` call, for comparison",
        "apply": "one `apply` of `sk::sobel`, from `stencils.cuh`",
        "apply_with_everything": "one `apply` from `stencilkit.cuh`, which adds CUB for matching and reductions",
        "gaussian": "one `apply` of `sk::gaussian(sigma)`",
        **{f"chain{stages}": f"a chain of {stages} windows of 3x3" for stages in (2, 4, 8, 16)},
    }
    rows = [[text, figure(results.time("compile", name) / 1e6)] for name, text in files.items()]
    return table(["A file with", f"Seconds on {results.row('compile/cub').label}"], rows)
