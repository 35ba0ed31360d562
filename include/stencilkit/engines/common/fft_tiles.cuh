// These cut an image into tiles that overlap by the window, and add the passes that correlate them with weights.
#pragma once

#include <stencilkit/core/bordered_image.cuh>
#include <stencilkit/engines/common/fft_kernels.cuh>
#include <stencilkit/gpu/divisor.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// Each channel of each plane has tiles of its own. A launch takes those from `first` on.
struct fft_tiling {
  index_t width, height;  // of the outputs
  int window_width, window_height, tile_width, tile_height;
  fast_divisor channels, across, down;
  int first, count;

  struct tile : output_tile_area {
    int channel, plane;
  };

  // One past the last has no outputs.
  [[nodiscard]] STENCILKIT_INLINE tile operator[](int index) const {
    const int number = first + index, place = number / channels, row = place / across;
    const point corner(index_t{place % across} * tile_width, index_t{row % down} * tile_height);
    return {{corner, static_cast<int>(stencilkit::min(width - corner.x, tile_width)),
             number < count ? static_cast<int>(stencilkit::min(height - corner.y, tile_height)) : 0},
            number % channels,
            row / down};
  }
};

// The count is 0 if the window leaves a tile of that many points too few outputs.
inline fft_tiling fft_tiling_of(int points, extent<2> outputs, extent<2> window, int channels, index_t planes) {
  if (stencilkit::max(window.width, window.height) > points * 7 / 8) return {};
  const index_t across = ceil_div(outputs.width, points - window.width + 1),
                down = ceil_div(outputs.height, points - window.height + 1);
  if (!fits_int(2 * across * down * channels * planes)) return {};
  const auto narrow = [](index_t number) { return static_cast<int>(number); };
  return {outputs.width,
          outputs.height,
          narrow(window.width),
          narrow(window.height),
          narrow(ceil_div(outputs.width, across)),
          narrow(ceil_div(outputs.height, down)),
          fast_divisor(channels),
          fast_divisor(narrow(across)),
          fast_divisor(narrow(down)),
          0,
          narrow(across * down * channels * planes)};
}

// This is the time of the passes, with the weights' own, in multiply-adds of a direct sum. It was measured on an H200.
inline double fft_cost(const device_model& device, int points, const fft_tiling& tiles) {
  constexpr double of_point = 400, of_launches = 4e6;  // for each multiprocessor
  if (tiles.count == 0) return limits<double>::infinity();
  return of_point * points * points * ceil_div(tiles.count, 2) + of_launches * device.multiprocessors;
}

// What lies beyond the windows of a tile's outputs is 0, so it adds nothing to the error.
template <class Reader, bool HasOffset = false>
struct fft_image {
  bordered_image<Reader> image;
  point origin;  // of the first window
  fft_tiling tiles;
  const float* offset = nullptr;  // the values are less this

  template <class Finder>
  void find_scratch(Finder& find) const {
    find(image.read, offset);
  }

  [[nodiscard]] STENCILKIT_INLINE bordered_image<Reader> plane_of(const fft_tiling::tile& tile) const {
    return {image.read.on_plane(origin + point(0, 0, tile.plane)), image.x, image.y};
  }

  // If the run has no slots, what lies in a border is 0.
  template <class Run>
  STENCILKIT_INLINE void load(int index, const Run& run, float (&values)[Run::count]) const {
    const fft_tiling::tile tile = tiles[index];
    const bordered_image<Reader> plane = plane_of(tile);
    const point corner = origin + tile.corner, start = corner + run.at(0);
    const float less = HasOffset ? *offset : 0;
    const int width = tile.width + tiles.window_width - 1, height = tile.height + tiles.window_height - 1;
    const bool is_needed = tile.height > 0 && Run::across(width, height) > run.line;
    const int count = is_needed ? ceil_div(Run::along(width, height) - run.first, +Run::step) : 0;

    // The points from `begin` to `end` need no border.
    const auto& lines = *Run::across(&image.x, &image.y);
    const index_t line = Run::across(start.x, start.y), first = Run::along(start.x, start.y);
    const auto points_before = [&](index_t place) {
      return static_cast<int>(clamp<index_t>(ceil_div<index_t>(place - first, Run::step), 0, count));
    };
    const int begin = points_before(0), end = lines.in_low_constant(line) || lines.in_high_constant(line)
                                                  ? begin
                                                  : points_before(Run::along(image.x.size, image.y.size));
    const word inside = Run::first_bits(end) & ~Run::first_bits(begin), outside = Run::first_bits(count) & ~inside;
    const point stored = Run::to_point(first, is_needed ? lines.resolve_inline(line) : 0);
    const auto* from = hide_from_optimizer(plane.read.address(stored.x, stored.y) + tile.channel);
    const index_t step = Run::step * Run::along(index_t{sizeof *from} * Reader::channels, image.read.pitch);
    STENCILKIT_UNROLL
    for (int k = 0; k < Run::count; ++k, from = advance_bytes(from, step))
      values[k] = (inside >> k & 1) != 0 ? static_cast<float>(widen(*from)) - less : 0;
    if (outside == 0 || run.slots == nullptr) return;

    STENCILKIT_NO_UNROLL
    for (word left = outside; left != 0; left &= left - 1) {
      const point at = corner + run.at(lowest_bit(left));
      run.slot(lowest_bit(left)) = static_cast<float>(widen(channel_of(plane.at(at.x, at.y), tile.channel))) - less;
    }
    STENCILKIT_UNROLL
    for (int k = 0; k < Run::count; ++k)
      if ((outside >> k & 1) != 0) values[k] = run.slot(k);
  }

  // This asks for a few places in a row of a tile, 32 apart.
  template <int Count>
  STENCILKIT_INLINE void ask_for(int index, point first) const {
    const fft_tiling::tile tile = tiles[index];
    const point at = origin + tile.corner + first;
    if (tile.height == 0 || at.y < 0 || at.y >= image.y.size) return;
    STENCILKIT_UNROLL
    for (int i = 0; i < Count; ++i)
      prefetch(plane_of(tile).read.address(clamp<index_t>(at.x + 32 * i, 0, image.x.size - 1), at.y));
  }
};

// Root (j, k) is exp(-2 pi i j k / radix^2).
struct fft_roots_kernel {
  static constexpr launch_bounds bounds{usual_threads};

  template <class Block, class Unused>
  static STENCILKIT_INLINE void run(const Block& block, float2* roots, int radix, Unused& /*sink*/) {
    block.each_thread([&](int thread) {
      const int index = static_cast<int>(block.index()) * usual_threads + thread;
      roots[index] = fft_root(index % radix * (index / radix), radix * radix);
    });
  }
};

template <int Radix, class Planner>
class fft_passes {
  using lines = fft_lines<Radix>;
  static constexpr int points = lines::points;

 public:
  // So many points at a time fill an H100, and stay in its L2 cache between the passes.
  static constexpr int most_pairs = (1 << 21) / (points * points);

  // It adds the passes that transform the weights, which are the first of the Tiles.
  template <class Tiles>
  fft_passes(const Planner& planner, const fft_tiling& tiles, const Tiles& weights, const char* reason)
      : planner_(planner), tiles_(tiles), reason_(reason) {
    auto* const roots = planner.template reserve_scratch<float2>(points);
    add<fft_roots_kernel>(points / usual_threads, roots, Radix);
    weights_ = reserve(roots, 1, tiles.window_height);
    buffer_ = reserve(roots, stencilkit::min(ceil_div(tiles.count, 2), +most_pairs),
                      tiles.tile_height + tiles.window_height - 1);
    add<fft_rows_kernel<Radix>>(weights_.row_blocks, weights_, weights);
    add<fft_columns_kernel<Radix>>(fft_columns_kernel<Radix>::strips, weights_, static_cast<const float2*>(nullptr));
  }

  [[nodiscard]] const fft_buffer& buffer() const { return buffer_; }
  [[nodiscard]] const fft_summary* summary_of_weights() const { return weights_.of_pairs; }

  // This adds the three passes of the tiles from image.tiles.first on, and returns how many those are.
  template <class Image, class Results, class Sink>
  [[nodiscard]] int add_batch(const Image& image, const Results& results, const Sink& sink) const {
    const int count = stencilkit::min(tiles_.count - image.tiles.first, 2 * most_pairs), pairs = ceil_div(count, 2);
    const fft_results_work work{buffer_, ceil_div(tiles_.tile_height, +lines::lines)};
    add<fft_rows_kernel<Radix>>(pairs * buffer_.row_blocks, buffer_, image);
    add<fft_columns_kernel<Radix>>(pairs * fft_columns_kernel<Radix>::strips, buffer_,
                                   static_cast<const float2*>(weights_.pairs));
    add<fft_results_kernel<Radix>>(pairs * work.row_blocks, work, results, sink);
    return count;
  }

 private:
  [[nodiscard]] fft_buffer reserve(const float2* roots, int pairs, int rows) const {
    const int row_blocks = ceil_div(rows, +lines::lines);
    return {roots, planner_.template reserve_scratch<float2>(index_t{pairs} * points * points),
            planner_.template reserve_scratch<fft_summary>(index_t{pairs} * row_blocks),
            planner_.template reserve_scratch<fft_summary>(pairs), row_blocks};
  }

  template <class Body, class Work, class Functor, class Sink = int>
  void add(int blocks, const Work& work, const Functor& functor, const Sink& sink = 0) const {
    kernel_launch launch =
        launch_of(strategy_kind::tile, {Radix, 1, true, lines::threads, points, points}, blocks, reason_);
    launch.shared_bytes = lines::shared_bytes;
    planner_.template add_as_is<Body>(launch, work, functor, sink, list_of());
  }

  const Planner& planner_;
  fft_tiling tiles_;
  const char* reason_;
  fft_buffer weights_{}, buffer_{};
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
