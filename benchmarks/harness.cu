#include "harness.cuh"

namespace bench {
namespace {

using sk::detail::rotation;

sk::detail::benchmark_load load_of(const workload& work) {
  const sk::index_t pixels = work.width * work.height, written = pixels * work.dst_pixel_bytes;
  sk::detail::benchmark_load load{
      {work.bytes() + work.src_offset, written + work.dst_offset, work.contents}, pixels, work.bytes() + written};
  if (work.graph_calls != 0) load.calls_in_turn = load.buffers.most_turns = work.graph_calls;
  return load;
}

call as_graph(const call& enqueue, const rotation<>& buffers, int calls) {
  const auto stream = owned(cudaStreamCreate, cudaStreamDestroy);
  sk::check(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeGlobal));
  for (int i = 0; i < calls; ++i) enqueue(buffers[i], stream.get());
  const auto graph =
      owned([&](cudaGraph_t* made) { return cudaStreamEndCapture(stream.get(), made); }, cudaGraphDestroy);
  const std::shared_ptr<CUgraphExec_st> replay =
      owned([&](cudaGraphExec_t* made) { return cudaGraphInstantiate(made, graph.get()); }, cudaGraphExecDestroy);
  return [replay, enqueue](turn /*at*/, cudaStream_t on) { sk::check(cudaGraphLaunch(replay.get(), on)); };
}

}  // namespace

void add_prepared(const workload& work, const std::string& variant, const sk::detail::row_setup& prepare) {
  sk::detail::register_row(work.name + "/" + variant, load_of(work), [=](const rotation<>& buffers) {
    return work.graph_calls == 0 ? prepare(buffers) : as_graph(prepare(buffers), buffers, work.graph_calls);
  });
}

void add(const workload& work, const std::string& variant, const call& enqueue) {
  add_prepared(work, variant, [enqueue](const rotation<>& /*buffers*/) { return enqueue; });
}

void add_copy(const workload& work) {
  if (work.graph_calls == 0) sk::detail::register_copy(work.name + "/copy", load_of(work));
  else
    add(work, "copy", [work](turn at, cudaStream_t stream) {
      sk::check(cudaMemcpyAsync(at.output, at.input, work.bytes(), cudaMemcpyDeviceToDevice, stream));
    });
}

}  // namespace bench
