// The sink that folds results and stores none. Each block leaves a total. If they are few, the last block to finish
// joins them, and else a further launch does.
#pragma once

#include <stencilkit/gpu/across_blocks.cuh>
#include <stencilkit/memory/joined_totals.cuh>
#include <stencilkit/memory/mapped_sink.cuh>
#include <stencilkit/memory/per_plane.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// A reduction needs the block's size at compile time, even where the body would take any.
template <class Body>
inline constexpr int reducing_threads =
    Body::bounds.takes_fewer_threads ? stencilkit::min(128, Body::bounds.threads) : Body::bounds.threads;

template <class Body>
struct reducing_kernel {
  static constexpr launch_bounds bounds = Body::bounds;

  template <class Block, class Work, class Functor, class Sink, class... Sources>
  static STENCILKIT_INLINE void run(const Block& block, const Work& work, const Functor& functor, Sink& sink,
                                    const Sources&... sources) {
    Sink mine = sink;
    Body::run(block, work, functor, mine, sources...);
    innermost(mine).template leave_total<reducing_threads<Body>>(block, innermost(sink));
  }
};

// The blocks' totals are joined as Wide.
template <class Total, int Channels, class Join, class Wide, class Answer>
struct reduce_sink {
  using scalar = void;
  using wide = Wide;
  using totals = pixel<Total, Channels>;

  static constexpr int channels = Channels, pixel_bytes = 0;
  static constexpr bool takes_lanes = false;

  Join join;
  totals so_far;
  Answer* answers;
  totals* of_blocks = nullptr;
  index_t blocks = 0;            // for each plane
  unsigned* finished = nullptr;  // it counts the blocks, if the last is to give the answer

  template <class Finder>
  void find_scratch(Finder& find) const {
    find(of_blocks, finished);
  }

  // Each block of the launch gets room for its total.
  template <class Body, class Planner, class Launch>
  void reserve_totals(const Planner& planner, Launch& launch) {
    if (launch.threads != reducing_threads<Body>)
      refuse("the grid has ", launch.threads, " threads in a block, but reduce needs ", reducing_threads<Body>);
    reserve(planner, launch, planner.planes, planner.planes == 1 && Planner::stacks != stack::items);
    planner.plan.block_totals = {of_blocks, blocks * planner.planes, finished != nullptr};
  }

  // The counter starts the scratch of a call's first pass, where the runner sees to it that it is 0.
  template <class Planner, class Launch>
  void reserve(const Planner& planner, Launch& launch, index_t planes, bool has_one_answer) {
    constexpr index_t most_counted = 1024;  // more would keep one block busy for longer than a launch takes
    launch.shared_bytes = stencilkit::max(launch.shared_bytes, reduction_bytes_for<Wide>(launch.threads));
    blocks = launch.blocks;
    finished = nullptr;
    if (planner.plan.passes.size() == 0 && planner.plan.scratch.bytes() == 0) {
      planner.plan.counts_blocks = has_one_answer && !Planner::is_cpu && blocks <= most_counted;
      if (planner.plan.counts_blocks) finished = planner.template reserve_scratch<unsigned>(1);
    }
    of_blocks = planner.template reserve_scratch<totals>(blocks * planes);
  }

  // `fresh` is this sink before it took anything.
  template <int Threads, class Block>
  STENCILKIT_INLINE void leave_total(const Block& block, const reduce_sink& fresh) const {
    constexpr bool one_for_all = std::is_base_of_v<host_block, Block>;  // there, the threads take turns with one sink
    STENCILKIT_UNROLL
    for (int c = 0; c < Channels; ++c) {
      typename Block::template per_thread<Total, Threads> own;
      block.each_thread([&](int thread) { own[thread] = (one_for_all && thread > 0 ? fresh : *this).so_far[c]; });
      block.sync();
      reduce<Threads>(block, own, join, [&](auto all) { of_blocks[block.index()][c] = all; });
    }
    if (finished != nullptr && is_last_to_finish(block, *finished))
      join_totals<Wide, Threads>(block, of_blocks, blocks, fresh.so_far, join, *answers);
  }

  static placement place() { return {}; }
  static STENCILKIT_INLINE bool is_aligned(point /*at*/) { return true; }
  [[nodiscard]] STENCILKIT_INLINE reduce_sink from(point /*corner*/) const { return *this; }
  [[nodiscard]] reduce_sink swap_yz() const { return *this; }
  [[nodiscard]] STENCILKIT_INLINE reduce_sink on_plane(index_t plane) const {
    return {join, so_far, answers, of_blocks + plane * blocks, blocks, finished};
  }

  template <class Result, int N>
  STENCILKIT_INLINE void take(point /*at*/, const pixel<Result, N>& result) {
    static_assert(N == Channels, "stencilkit: a whole_pixel_stencil needs an answer with as many channels as it gives");
    STENCILKIT_UNROLL
    for (int c = 0; c < N; ++c) so_far[c] = join(so_far[c], as_total<Total>(result[c]));
  }

  template <class Result, int N, int Count>
  STENCILKIT_INLINE void take(point at, const pixel<Result, N> (&run)[Count]) {
    STENCILKIT_UNROLL
    for (const auto& result : run) take(at, result);
  }

  template <class Result, int Width, int Height>
  STENCILKIT_INLINE void take_scalars(point /*at*/, int first, const pixel<Result, Width> (&block)[Height], int width,
                                      int height) {
    STENCILKIT_UNROLL
    for (int i = 0; i < Width * Height * Channels; ++i) {
      const int c = i % Channels, x = i / Channels % Width, y = i / Channels / Width;
      if (x < width && y < height && (first + x) % Channels == c)
        so_far[c] = join(so_far[c], as_total<Total>(block[y][x]));
    }
  }
  template <row_store How, class Result, int Count>
  STENCILKIT_INLINE void take_row(point at, int first, const pixel<Result, 1> (&run)[Count], int count) {
    STENCILKIT_UNROLL
    for (int i = 0; i < Count; ++i) {
      const pixel<Result, 1> one[] = {run[i]};
      take_scalars(at, first + i, one, count - i, 1);
    }
  }
};

template <class Total, int Channels, class Join, class Wide, class Answer>
inline constexpr bool is_reduce_sink<reduce_sink<Total, Channels, Join, Wide, Answer>> = true;

}  // namespace detail
STENCILKIT_END_NAMESPACE
