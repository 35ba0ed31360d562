// This engine runs a fold of up to 9x9 that takes each channel by itself. Its numbers were measured on an H100.
#pragma once

#include <stencilkit/engines/common/problems.cuh>
#include <stencilkit/engines/strip/kernel.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

namespace strip_tuning {

inline constexpr int most_taps = 9;                // along an axis
inline constexpr int most_dense_taps = 49;         // in all; a larger fold runs faster from a tile
inline constexpr int narrowest_bytes = 128;        // of an image; a narrower one leaves most of a warp idle
inline constexpr int widest_pixel = 8;             // in bytes; the halo of a wider one takes too many loads
inline constexpr index_t fewest_for_nine = 50000;  // scalars for each multiprocessor; a band of fewer is mostly halo
inline constexpr int most_sum_bytes = 64 * word_bytes;  // that wait in a thread's registers
inline constexpr int most_copy_bytes = 8 * 1024;        // of a warp

// Wider stores to rows that are not aligned would write each sector many times over.
constexpr int width(int taps, int source_bytes, int sum_bytes, int stored_bytes) {
  int scalars = 8;
  while (scalars > 1 && (scalars * greatest(source_bytes, stored_bytes) > chunk_bytes ||
                         (taps - 1) * scalars * sum_bytes > most_sum_bytes))
    scalars /= 2;
  return scalars;
}

// Tall bands spread the cost of their halo, while there are blocks enough. A small image gets a single wave of them.
inline int band(index_t height, int blocks_across, int halo, int multiprocessors) {
  const index_t down = stencilkit::max(index_t{multiprocessors} * (halo > 4 ? 3 : 4) / blocks_across, 1);
  return static_cast<int>(clamp<index_t>(ceil_div(height, down), greatest(halo, 2), 8 * greatest(halo, 2)));
}

}  // namespace strip_tuning

struct strip_request {
  index_t width, height;  // of the outputs
  index_t first_tap, image_width;
  int channels, scalar_bytes, halo;
  int loaded_scalars;  // by a thread, from each row
  int multiprocessors;
};

[[gnu::noinline]] inline proposal<strip_work> lay_out_strips(const strip_shape& shape, const strip_request& asked) {
  strip_work work{};
  work.scalars = static_cast<int>(asked.width * asked.channels);
  work.height = static_cast<int>(asked.height);
  work.columns = ceil_div(work.scalars, shape.width);
  work.blocks_across = fast_divisor(ceil_div(work.columns, usual_threads));

  // The aligned words round narrow scalars reach a little further.
  const int slack = asked.scalar_bytes < word_bytes ? word_bytes / asked.scalar_bytes : 0;
  const index_t first = asked.first_tap * asked.channels,
                room = asked.image_width * asked.channels - first - asked.loaded_scalars - 2 * slack;
  work.inner.begin = static_cast<int>(clamp<index_t>(ceil_div<index_t>(slack - first, shape.width), 0, work.columns));
  work.inner.end =
      static_cast<int>(clamp<index_t>(room < 0 ? 0 : room / shape.width + 1, work.inner.begin, work.columns));
  const bool one_warp_has_both = work.inner.begin > work.inner.end / warp_threads * warp_threads;
  const int copied = stencilkit::min(
      one_warp_has_both ? work.columns : greatest(work.inner.begin, work.columns - work.inner.end, 1), warp_threads);
  work.copy_pitch =
      round_up(((copied - 1) * shape.width + asked.loaded_scalars + 2 * slack) * asked.scalar_bytes, 2 * word_bytes);

  const int tallest = greatest(strip_tuning::most_copy_bytes / work.copy_pitch - asked.halo, 1);
  const int band = stencilkit::min(
      strip_tuning::band(asked.height, work.blocks_across.value(), asked.halo, asked.multiprocessors), tallest);
  const int bands = ceil_div(work.height, band);
  work.band = ceil_div(work.height, bands);

  constexpr int warps = usual_threads / warp_threads;
  kernel_launch launch = launch_of(strategy_kind::grid_stride, {shape.width, work.band, true, usual_threads},
                                   index_t{bands} * work.blocks_across.value(), "the fold's sums fit in registers");
  launch.shared_bytes = index_t{warps} * (work.band + asked.halo) * work.copy_pitch;
  return {launch, work};
}

struct strip_engine {
  static constexpr const char* name = "strip";

  template <class Options>
  static constexpr bool is_allowed = Options::automatic && !Options::is_cpu && Options::rank == 2;

  template <class Options, class Problem>
  static constexpr fit fits() {
    return serves<typename Problem::bound>() && Problem::may_unroll && Problem::reader::in_memory &&
                   sizeof(typename Problem::reader::scalar) * Problem::reader::channels <= strip_tuning::widest_pixel
               ? fit::maybe()
               : fit::never();
  }

  template <class Planner, class Problem>
  static verdict propose(const Planner& planner, const Problem& problem) {
    constexpr index_t longest = 1 << 28;  // the kernel counts in ints
    const auto& io = problem.io;
    const auto& image = io.source.image;
    if (stencilkit::max(image.x.size, image.y.size) > longest || image.read.pitch > limits<int>::max())
      return verdict::declined();
    if (io.width * io.source.pixel_bytes < strip_tuning::narrowest_bytes) return verdict::declined();

    if constexpr (!is_separable<typename Problem::bound>) {
      const auto& fold = problem.stage;
      using sum = typename Problem::bound::sum;
      return answer(add_square<sum, 3, 5, 7>(planner, fold, fold.reach, io) ||
                    (fold.reach.width() * fold.reach.height() <= strip_tuning::most_dense_taps &&
                     add_any<sum>(planner, fold, fold.reach, io)));
    } else {
      const auto& pair = halves_of(problem.stage);
      using sum = typename decltype(pair.column)::sum;
      if (add_square<sum, 3, 5>(planner, pair, pair.reach(), io)) return verdict::accepted();
      // A march is as fast on other sizes, unless it has to store narrow scalars one at a time.
      if constexpr (sizeof(typename Problem::reader::scalar) >= word_bytes) {
        return verdict::declined();
      } else {
        const bool is_aligned = io.sink.is_aligned({}),
                   is_small = planner.outputs_per_multiprocessor(io.width * io.height * Problem::reader::channels) <
                              strip_tuning::fewest_for_nine;
        return answer((!(is_aligned && is_small) && add_square<sum, 9>(planner, pair, pair.reach(), io)) ||
                      (!is_aligned && add_any<sum>(planner, pair, pair.reach(), io)));
      }
    }
  }

 private:
  static constexpr verdict answer(bool added) { return added ? verdict::accepted() : verdict::declined(); }

  // A column's sums start before its centre has been found.
  template <class Bound>
  static constexpr bool serves() {
    if constexpr (is_fold_pair<Bound>)
      return ignores_centre<typename decltype(Bound::row)::fold_type> &&
             ignores_centre<typename decltype(Bound::column)::fold_type>;
    else if constexpr (is_bound_window<Bound>) return false;
    else return !Bound::whole_pixel && Bound::stride == 1 && sizeof(typename Bound::sum) <= 16;
  }

  // Centred squares of these sides have kernels of their own.
  template <class Sum, int... Sides, class Planner, class Folds, class Io>
  static bool add_square(const Planner& planner, const Folds& folds, margins reach, const Io& io) {
    return ((reach == margins_of<radius<Sides / 2, Sides / 2>>() && add<Sum, Sides, true>(planner, folds, reach, io)) ||
            ...);
  }

  // This kernel skips the taps that a fold lacks.
  template <class Sum, class Planner, class Folds, class Io>
  static bool add_any(const Planner& planner, const Folds& folds, margins reach, const Io& io) {
    return greatest(reach.width(), reach.height()) <= strip_tuning::most_taps &&
           add<Sum, strip_tuning::most_taps, false>(planner, folds, reach, io);
  }

  template <class Sum, int Taps, bool IsExact, class Planner, class Folds, class Reader, class Sink>
  static bool add(const Planner& planner, const Folds& folds, margins reach, const stage_io<Reader, Sink>& io) {
    constexpr int scalar_bytes = sizeof(typename Reader::scalar);
    using body = strip_kernel<shape_constant<
        strip_shape, strip_tuning::width(Taps, scalar_bytes, sizeof(Sum), Sink::pixel_bytes / Sink::channels), Taps,
        IsExact>>;
    const auto pass = lay_out_strips(
        body::shape, {io.width, io.height, io.source.first_centre.x - reach.left, io.source.image.x.size,
                      Reader::channels, scalar_bytes, reach.height() - 1,
                      body::template stream_of<bordered_image<Reader>>::scalars, planner.multiprocessors_per_plane()});
    planner.template add<body>(pass, folds, io.sink, list_of(io.source));
    return true;
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
