// In a volume, each thread takes a brick of outputs. The outputs that no whole brick covers get a thread each.
//
// A block's bricks lie side by side in x and y, so the L1 cache serves their halos in the slice. Blocks take a band of
// rows through the whole depth before the next band, so the L2 cache still holds the slices in front.
#pragma once

#include <stencilkit/core/functor.cuh>
#include <stencilkit/gpu/launch_bounds.cuh>
#include <stencilkit/memory/patch_grid.cuh>
#include <stencilkit/memory/volume_source.cuh>
#include <stencilkit/memory/zip_sink.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

struct brick_shape {
  int patch_width, patch_height, patch_depth;  // the outputs of one thread
  bool in_registers;                           // wide loads feed the brick; else it is read tap by tap
  int threads;
  bool any_grid = false;
  bool marches = false;     // a thread goes on along z, and keeps its own column
  int bricks_in_block = 0;  // they lie side by side, whatever the size of a caller's block
};

struct brick_work {
  remainder_3d rest;               // its hole is what the bricks cover
  cuboid computed;                 // outputs outside it are copied from the source: border::fixed
  int lane_bits;                   // a block has 2^lane_bits bricks along x
  unsigned across, in_band, deep;  // blocks along x, along y in a band, and along z
  index_t bricks;                  // a block's worth for every block, so some lie outside
  int slices;                      // for each thread
};

template <class Result, class Source, class To = scalar_of<Result>, class From = typename Source::scalar>
inline constexpr bool holds_pixels_of =
    channels_of<Result> == Source::channels &&
    (std::is_same_v<To, widened<From>> || (std::is_floating_point_v<To> && sizeof(From) < sizeof(To)));

template <class Source>
using one_patch_of = decltype(std::declval<Source>().template around<1, 1, 1, false>({}));

// This tells whether a result can stand for the pixel that border::fixed copies.
template <class Functor, class Sink, class... Sources>
inline constexpr bool result_holds_centre = false;
template <class Functor, class Scalar, int Channels, class Source, class... Others>
inline constexpr bool result_holds_centre<Functor, view_sink<Scalar, Channels>, Source, Others...> =
    holds_pixels_of<decltype(evaluate(std::declval<Functor>(), 0, 0, std::declval<one_patch_of<Source>>(),
                                      std::declval<one_patch_of<Others>>()...)),
                    Source>;

template <class Tuning>
struct brick_kernel {
  static constexpr brick_shape shape = Tuning::shape;
  static constexpr launch_bounds bounds{shape.threads, 0, shape.any_grid};
  static constexpr int width = shape.patch_width, height = shape.patch_height, depth = shape.patch_depth;

  // Single pixels down the sides of a volume would each take a sector of their own. So bricks cover the ring of
  // border::fixed too, unless they march and have no registers to spare.
  template <class Functor, class Sink, class... Sources>
  static constexpr bool copies_ring =
      !shape.marches &&
      result_holds_centre<Functor, std::conditional_t<hides_result_from_host<Functor>, void, Sink>, Sources...>;

  template <class Block, class Functor, class Sink, class... Sources>
  static STENCILKIT_INLINE void run(const Block& block, const brick_work& work, const Functor& functor, Sink& sink,
                                    const Sources&... sources) {
    block.each_thread([&](int thread) {
      const index_t stride = block.count() * block.threads();
      index_t index = block.index() * block.threads() + thread;
      STENCILKIT_NO_UNROLL
      for (; index < work.bricks; index += stride) {
        const point at = corner_of(work, index);
        if (work.rest.hole().contains(at) && !try_without_border(at, work, functor, sink, sources...))
          march<copies_ring<Functor, Sink, Sources...>>(
              at, work, functor, sink, sources.template around<width, height, depth, shape.in_registers>(at)...);
        if (!shape.any_grid) return;
      }
      STENCILKIT_NO_UNROLL
      for (index -= work.bricks; index < work.rest.size(); index += stride) {
        const point at = work.rest[index];
        if (!work.computed.contains(at)) copy_centre(at, sink, sources...);
        else sink.take(at, evaluate(functor, 0, 0, sources.template around<1, 1, 1, false>(at)...));
        if (!shape.any_grid) return;
      }
    });
  }

 private:
  static STENCILKIT_INLINE point corner_of(const brick_work& work, index_t index) {
    constexpr unsigned in_block = shape.bricks_in_block;
    const auto brick = static_cast<unsigned>(index) % in_block;
    auto rest = static_cast<unsigned>(static_cast<std::uint64_t>(index) / in_block);
    const auto digit = [&](unsigned base) {
      const unsigned lowest = rest % base;
      rest /= base;
      return index_t{lowest};
    };
    const index_t x = digit(work.across), in_band = digit(work.in_band), z = digit(work.deep);
    const index_t y = index_t{rest} * work.in_band + in_band;
    const cuboid hole = work.rest.hole();
    return {hole.x + ((x << work.lane_bits) + (brick & ((1U << work.lane_bits) - 1))) * shape.patch_width,
            hole.y + (y * (in_block >> work.lane_bits) + (brick >> work.lane_bits)) * shape.patch_height,
            hole.z + z * work.slices};
  }

  // Addresses and border tests would be most of a brick's instructions, unless a wide one spreads them over a march.
  template <class Functor, class Sink, class... Sources>
  static STENCILKIT_INLINE bool try_without_border([[maybe_unused]] point at, [[maybe_unused]] const brick_work& work,
                                                   [[maybe_unused]] const Functor& functor, [[maybe_unused]] Sink& sink,
                                                   [[maybe_unused]] const Sources&... sources) {
    if constexpr (!shape.any_grid && (width == 1 || !shape.marches)) {
      if (throughout_warp(
              (sources.is_clear_of_edges(at, {width, height, work.slices + (shape.marches ? 1 : 0)}) && ...))) {
        march<false>(at, work, functor, sink, sources.template inside<width, height, depth, shape.in_registers>(at)...);
        return true;
      }
    }
    return false;
  }

  template <bool MayCopy, class Functor, class Sink, class... Patches>
  static STENCILKIT_INLINE void march(point at, [[maybe_unused]] const brick_work& work, const Functor& functor,
                                      Sink& sink, Patches... patches) {
    if constexpr (shape.marches) {
      const index_t end = stencilkit::min(at.z + work.slices, work.rest.hole_z + work.rest.hole_depth);
      STENCILKIT_NO_UNROLL
      while (true) {
        (patches.ask_for_next(), ...);
        compute<MayCopy>(at, work.computed, functor, sink, with_simple_taps<Functor>(patches)...);
        if (++at.z == end) return;
        (patches.step_back(), ...);
      }
    } else {
      compute<MayCopy>(at, work.computed, functor, sink, with_simple_taps<Functor>(patches)...);
    }
  }

  // Gathering costs a deep brick 5%, and the compiler unrolls a functor's loops there without it, unless it is wrapped.
  template <class Functor, class Patch>
  static STENCILKIT_INLINE decltype(auto) with_simple_taps(const Patch& patch) {
    if constexpr (shape.in_registers &&
                  (depth < 3 || sizeof(typename Patch::scalar) < word_bytes || wraps_functor<Functor>))
      return gathered_if_small<width, height, depth>(patch);
    else return patch;
  }

  // A wrapped functor needs simple taps even where the patch is too large to gather.
  template <class Functor, class Patch>
  static STENCILKIT_INLINE auto round_centre(const Patch& patch, int x, int y, int z, point step) {
    const centred_patch<Patch> centred{patch, x, y, z, patch.origin + step};
    if constexpr (shape.marches && wraps_functor<Functor> && !is_small_patch<Patch, width, height, depth>)
      return gathered_axes<centred_patch<Patch>>(centred);
    else return centred;
  }

  // All results come before the first store. So each tap is loaded once, and a source may be an output.
  template <bool MayCopy, class Functor, class Sink, class Patch, class... Others>
  static STENCILKIT_INLINE void compute(point at, const cuboid& computed, const Functor& functor, Sink& sink,
                                        const Patch& patch, const Others&... others) {
    // A result for the ring is dropped, but the functor may still index a table with its position.
    const auto step_to_computed = [&](int x, int y, int z) {
      if constexpr (MayCopy)
        return point(clamp(at.x + x, computed.x, computed.x + computed.width - 1) - at.x,
                     clamp(at.y + y, computed.y, computed.y + computed.height - 1) - at.y,
                     clamp(at.z + z, computed.z, computed.z + computed.depth - 1) - at.z);
      else return point(x, y, z);
    };
    const auto output = [&](int x, int y, int z) {
      const point step = step_to_computed(x, y, z);
      return evaluate(functor, 0, 0, round_centre<Functor>(patch, x, y, z, step),
                      round_centre<Functor>(others, x, y, z, step)...);
    };
    decltype(output(0, 0, 0)) rows[depth * height][width];
    STENCILKIT_UNROLL
    for (int i = 0; i < depth * height; ++i) {
      STENCILKIT_UNROLL
      for (int x = 0; x < width; ++x) rows[i][x] = output(x, i % height, i / height);
    }
    if constexpr (MayCopy) copy_ring(at, computed, patch, rows);
    STENCILKIT_UNROLL
    for (int i = 0; i < depth * height; ++i) {
      if constexpr (shape.in_registers) sink.take(at + point(0, i % height, i / height), rows[i]);
      else sink.take(at + point(0, i % height, i / height), rows[i][0]);
    }
  }

  template <class Patch, class Result>
  static STENCILKIT_INLINE void copy_ring(point at, const cuboid& computed, const Patch& patch,
                                          Result (&rows)[depth * height][width]) {
    const point end = at + point(width, height, depth);
    const auto outside = [](index_t cells, int size) { return static_cast<int>(clamp<index_t>(cells, 0, size)); };
    const int left = outside(computed.x - at.x, width), right = outside(end.x - computed.x - computed.width, width),
              up = outside(computed.y - at.y, height), down = outside(end.y - computed.y - computed.height, height),
              front = outside(computed.z - at.z, depth), back = outside(end.z - computed.z - computed.depth, depth);
    if (!rarely((left | right | up | down | front | back) != 0)) return;
    STENCILKIT_UNROLL
    for (int i = 0; i < depth * height * width * Patch::channels; ++i) {
      const int c = i % Patch::channels, x = i / Patch::channels % width, row = i / Patch::channels / width,
                y = row % height, z = row / height;
      if (x < left || x >= width - right || y < up || y >= height - down || z < front || z >= depth - back)
        rows[row][x][c] = static_cast<scalar_of<Result>>(patch(x, y, z, c));
    }
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
