// The promises about streams, graphs and threads, for calls with run-time weights or several passes.
#include "support/streams.cuh"

using namespace test;

namespace {

constexpr double in_one_pass = 2, through_scratch = 60;

template <class Functor, class Where>
void blur(const Functor& functor, const buffer<u8>& src, const buffer<u8>& dst, const Where& where) {
  sk::apply(functor, src.view(), dst.view(), sk::border::replicate, where);
}

__global__ void end_loop(cudaGraphConditionalHandle condition) { cudaGraphSetConditional(condition, 0); }

template <class Enqueue>
cudaGraph_t loop_of_one_turn(cudaStream_t on, const Enqueue& enqueue) {
  cudaGraph_t graph = nullptr, body = nullptr;
  sk::check(cudaGraphCreate(&graph, 0));
  cudaGraphNodeParams loop{};
  loop.type = cudaGraphNodeTypeConditional;
  loop.conditional.type = cudaGraphCondTypeWhile;
  loop.conditional.size = 1;
  sk::check(cudaGraphConditionalHandleCreate(&loop.conditional.handle, graph, 1, cudaGraphCondAssignDefault));
  cudaGraphNode_t node = nullptr;
#if CUDART_VERSION >= 13000
  sk::check(cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &loop));
#else
  sk::check(cudaGraphAddNode(&node, graph, nullptr, 0, &loop));
#endif
  sk::check(cudaStreamBeginCaptureToGraph(on, loop.conditional.phGraph_out[0], nullptr, nullptr, 0,
                                          cudaStreamCaptureModeGlobal));
  enqueue();
  end_loop<<<1, 1, 0, on>>>(loop.conditional.handle);
  sk::check(cudaStreamEndCapture(on, &body));
  return graph;
}

}  // namespace

TEST_CASE("uploads and scratch can be captured in a process's first call, and outlive their functor") {
  require_gpu();
  for (const double sigma : {through_scratch, in_one_pass}) {
    const stream captured;
    const buffer<u8> src(70, 9), dst(70, 9);
    sk::check(cudaStreamBeginCapture(captured.handle, cudaStreamCaptureModeGlobal));
    blur(sk::gaussian(sigma), src, dst, captured.handle);
    replay_on_flat_images(captured.handle, src, dst);
  }
}

TEST_CASE("a Gaussian of sigma 250 keeps flat bytes as they are") {
  require_gpu();
  const buffer<u8> src(flat(64, 64, 100)), dst(64, 64);
  blur(sk::gaussian(250), src, dst, 0);
  CHECK(dst.result().values == flat(64, 64, 100).values);
}

TEST_CASE("one const Gaussian serves two streams", "[allocating_threads]") {
  require_gpu();
  const stream streams[2];
  const buffer<u8> src[2] = {buffer<u8>(flat(200, 50, 10)), buffer<u8>(flat(200, 50, 200))};
  for (const double sigma : {in_one_pass, through_scratch}) {
    const auto functor = sk::gaussian(sigma);
    const buffer<u8> dst[2] = {{200, 50}, {200, 50}};
    CHECK(on_two_threads(50, [&](int which) { blur(functor, src[which], dst[which], streams[which].handle); }));
    CHECK(dst[0].result().values == flat(200, 50, 10).values);
    CHECK(dst[1].result().values == flat(200, 50, 200).values);
  }
}

TEST_CASE("two threads run one kernel with tiles of two sizes above 48 KB") {
  require_gpu();
  const stream streams[2];
  const buffer<u8> src(flat(400, 2, 10)), dst[2] = {{400, 2}, {400, 2}};
  const auto functor = [](int which) { return sk::gaussian({7 + 6 * which, 7}); };
  const auto shared_bytes = [&](int which) {
    return sk::plan(functor(which), src.view(), dst[0].view(), sk::border::replicate, 0).launches.at(0).shared_bytes;
  };
  REQUIRE((48L * 1024 < shared_bytes(0) && shared_bytes(0) < shared_bytes(1)));
  CHECK(on_two_threads(1000, [&](int which) { blur(functor(which), src, dst[which], streams[which].handle); }));
  for (const buffer<u8>& each : dst) CHECK(each.result().values == flat(400, 2, 10).values);
}

TEST_CASE("every pass stays on the caller's stream, and waits for nothing", "[timing]") {
  require_gpu();
  const stream held;
  const buffer<u8> src(flat(70, 9, 1)), dst(70, 9);
  blur(sk::gaussian(through_scratch), src, dst, held.handle);  // CUDA may wait while it loads a kernel
  sk::check(cudaDeviceSynchronize());
  {
    const gate closed(held.handle);
    fill(src, 7, held.handle);
    blur(sk::gaussian(through_scratch), src, dst, held.handle);
    CHECK(cudaStreamQuery(held.handle) == cudaErrorNotReady);
  }
  CHECK(dst.result().values == flat(70, 9, 7).values);
}

TEST_CASE("the caller's scratch is used up to the plan's size, and their earlier error is kept") {
  require_gpu();
  const buffer<u8> src(flat(70, 9, 3)), dst(70, 9);
  const auto functor = sk::gaussian(through_scratch);
  const sk::index_t bytes = sk::plan(functor, src.view(), dst.view(), sk::border::replicate, 0).scratch_bytes;
  const buffer<u8> scratch(bytes, 1);
  REQUIRE(cudaSetDevice(9999) == cudaErrorInvalidDevice);
  blur(functor, src, dst, 0);
  blur(functor, src, dst, sk::on(nullptr).scratch(scratch.row().data(), bytes));
  CHECK(cudaGetLastError() == cudaErrorInvalidDevice);
  CHECK(scratch.result().values != flat(bytes, 1, 0xCD).values);
  CHECK(dst.result().values == flat(70, 9, 3).values);
}

TEST_CASE("a view of weights in host memory is refused on the GPU") {
  require_gpu();
  const buffer<u8> src(8, 8), dst(8, 8);
  std::vector<float> weights(3);
  CHECK(
      refusal(
          [&] { sk::plan(sk::correlate(sk::view(weights.data(), 3)), src.view(), dst.view(), sk::border::wrap, 0); }) ==
      "the view of weights is in pageable host memory, but the call runs on the GPU; copy it there, or pass sk::host");
}

TEST_CASE("a failed scratch allocation throws, and the next call works") {
  require_gpu();
  constexpr std::size_t side = 4096, pool_bytes = 32 << 20;
  const std::vector<char> threes(side * side, 3);
  const storage from(true, side, side, 0, side, threes.data()), to(true, side, side, 0, side, nullptr);
  const sk::view src(static_cast<u8*>(from.data()), {side, side}), dst(static_cast<u8*>(to.data()), {side, side});
  const auto functor = sk::gaussian(through_scratch);
  REQUIRE(sk::plan(functor, src, dst, sk::border::replicate, 0).scratch_bytes > sk::index_t{pool_bytes});

  cudaMemPoolProps limits{};
  limits.allocType = cudaMemAllocationTypePinned;
  limits.location.type = cudaMemLocationTypeDevice;
  limits.maxSize = pool_bytes;
  cudaMemPool_t cramped = nullptr;
  sk::check(cudaMemPoolCreate(&cramped, &limits));
  sk::check(cudaDeviceSetMemPool(0, cramped));
  cudaError_t code = cudaSuccess;
  try {
    sk::apply(functor, src, dst, sk::border::replicate, 0);
  } catch (const sk::cuda_error& error) {
    code = error.code();
  }
  sk::check(cudaMemPoolDestroy(cramped));  // which brings back the default pool
  CHECK(code == cudaErrorMemoryAllocation);
  CHECK(cudaPeekAtLastError() == cudaSuccess);
  CHECK((to.rows() == std::vector<char>(side * side, storage::guard_byte)));

  sk::apply(functor, src, dst, sk::border::replicate, 0);
  CHECK((to.rows() == threes));
}

TEST_CASE("scratch stays mapped across a wait until it is released, and the default pool keeps its settings") {
  require_gpu();
  const buffer<u8> src(flat(70, 9, 3)), dst(70, 9);
  const auto of_pool = [](cudaMemPool_t pool, cudaMemPoolAttr which) {
    std::uint64_t bytes = 1;
    sk::check(cudaMemPoolGetAttribute(pool, which, &bytes));
    return bytes;
  };
  blur(sk::gaussian(through_scratch), src, dst, 0);
  sk::check(cudaDeviceSynchronize());
  CHECK(of_pool(sk::detail::scratch_pool(), cudaMemPoolAttrReservedMemCurrent) > 0);
  sk::release_scratch();
  CHECK(of_pool(sk::detail::scratch_pool(), cudaMemPoolAttrReservedMemCurrent) == 0);

  cudaMemPool_t usual = nullptr;
  sk::check(cudaDeviceGetMemPool(&usual, 0));
  CHECK(usual != sk::detail::scratch_pool());
  CHECK(of_pool(usual, cudaMemPoolAttrReleaseThreshold) == 0);
}

TEST_CASE("scratch leaves the capture of another stream alone", "[allocating_threads]") {
  require_gpu();
  const stream captured, other;
  const buffer<u8> src(70, 9), dst(70, 9), flat_src(flat(70, 9, 3)), flat_dst(70, 9);
  sk::check(cudaStreamBeginCapture(captured.handle, cudaStreamCaptureModeGlobal));
  blur(sk::gaussian(in_one_pass), src, dst, captured.handle);
  CHECK(
      on_two_threads(1, [&](int /*which*/) { blur(sk::gaussian(through_scratch), flat_src, flat_dst, other.handle); }));
  replay_on_flat_images(captured.handle, src, dst);
  CHECK(flat_dst.result().values == flat(70, 9, 3).values);
}

TEST_CASE("memory that a graph allocates is taken, and pageable memory is still refused there") {
  require_gpu();
  const stream captured;
  const buffer<u8> src(70, 9), dst(70, 9);
  std::vector<u8> pageable(std::size_t{70} * 9);
  const auto run = [&](auto from, auto to) {
    sk::apply(sk::gaussian(in_one_pass), from, to, sk::border::replicate, captured.handle);
  };
  sk::check(cudaStreamBeginCapture(captured.handle, cudaStreamCaptureModeGlobal));
  u8* between = nullptr;
  sk::check(cudaMallocAsync(&between, pageable.size(), captured.handle));
  run(src.view(), sk::view(between, {70, 9}));
  run(sk::view(between, {70, 9}), dst.view());
  sk::check(cudaFreeAsync(between, captured.handle));
  CHECK(refusal([&] { run(src.view(), sk::view(pageable.data(), {70, 9})); }).rfind("dst is in pageable", 0) == 0);
  replay_on_flat_images(captured.handle, src, dst);
}

TEST_CASE("with the caller's scratch, a graph can be cloned, nested and instantiated twice") {
  require_gpu();
  const stream captured;
  const buffer<u8> src(flat(70, 9, 3)), dst(70, 9);
  const auto functor = sk::gaussian(through_scratch);
  const sk::index_t bytes = sk::plan(functor, src.view(), dst.view(), sk::border::replicate, 0).scratch_bytes;
  const buffer<u8> scratch(bytes, 1);
  cudaGraph_t graph = nullptr, clone = nullptr, parent = nullptr;
  sk::check(cudaStreamBeginCapture(captured.handle, cudaStreamCaptureModeGlobal));
  blur(functor, src, dst, sk::on(captured.handle).scratch(scratch.row().data(), bytes));
  sk::check(cudaStreamEndCapture(captured.handle, &graph));
  sk::check(cudaGraphClone(&clone, graph));
  sk::check(cudaGraphCreate(&parent, 0));
  cudaGraphNode_t child = nullptr;
  sk::check(cudaGraphAddChildGraphNode(&child, parent, nullptr, 0, clone));

  std::vector<cudaGraphExec_t> replays;
  for (cudaGraph_t each : {graph, graph, clone, parent}) {
    sk::check(cudaGraphInstantiate(&replays.emplace_back(), each));
    fill(dst, 0, captured.handle);
    sk::check(cudaGraphLaunch(replays.back(), captured.handle));
    CHECK(dst.result().values == flat(70, 9, 3).values);
  }
  for (cudaGraphExec_t each : replays) cudaGraphExecDestroy(each);
  for (cudaGraph_t each : {graph, clone, parent}) cudaGraphDestroy(each);
}

TEST_CASE("with the caller's scratch, a call can be the body of a graph's loop", "[conditional]") {
  require_gpu();
  const stream captured;
  const buffer<u8> src(flat(70, 9, 3)), dst(70, 9);
  const auto functor = sk::gaussian(through_scratch);
  const sk::index_t bytes = sk::plan(functor, src.view(), dst.view(), sk::border::replicate, 0).scratch_bytes;
  const buffer<u8> scratch(bytes, 1);
  cudaGraph_t loop = loop_of_one_turn(
      captured.handle, [&] { blur(functor, src, dst, sk::on(captured.handle).scratch(scratch.row().data(), bytes)); });
  cudaGraphExec_t replay = nullptr;
  sk::check(cudaGraphInstantiate(&replay, loop));
  sk::check(cudaGraphLaunch(replay, captured.handle));
  CHECK(dst.result().values == flat(70, 9, 3).values);
  cudaGraphExecDestroy(replay);
  cudaGraphDestroy(loop);
}

TEST_CASE("a pointer to weights in device memory is refused") {
  require_gpu();
  const buffer<float> weights(flat(3, 1, 1));
  const float* const pointer = weights.row().data();
  for (const std::string& each :
       {refusal([&] { sk::correlate(pointer, {3, 1}); }), refusal([&] { sk::erode(pointer, {3, 1}); }),
        refusal([&] { sk::squared_distance<3>(pointer); })})
    CHECK(each.find("leads to the memory of device 0, but the host copies them") != std::string::npos);
}
