// A window on a planar tile. Threads take whole patches that lie in the image, and then the cells that those leave.
//
// So a window runs once for each of its outputs, and for no other: it may index memory by its position.
#pragma once

#include <stencilkit/core/separable.cuh>
#include <stencilkit/core/stage.cuh>
#include <stencilkit/engines/planar/step.cuh>
#include <stencilkit/engines/planar/tuning.cuh>
#include <stencilkit/memory/register_patch.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// It reads the tile tap by tap.
template <class Tile, class Reach>
struct planar_patch {
  using scalar = typename Tile::scalar;
  using reach = Reach;
  static constexpr int channels = Tile::channels;

  Tile first_tap;
  point origin;

  STENCILKIT_INLINE scalar operator()(int x, int y, int c) const {
    return first_tap(x + Reach::left, y + Reach::up, c);
  }
};

// It holds Columns x Rows taps in registers: those of every channel, or only of its own.
template <class Tile, class Reach, int Planes, int Columns, int Rows, int Access>
class planar_register_patch : public planar_patch<Tile, Reach> {
  using base = planar_patch<Tile, Reach>;
  static constexpr int bytes = Columns * Tile::scalar_bytes, wide_bytes = bytes / Access * Access;
  static constexpr int last_bytes = padded_halo(bytes - wide_bytes, Access);

 public:
  STENCILKIT_INLINE planar_register_patch(const base& place, int channel) : base(place), channel_(channel) {
    STENCILKIT_UNROLL
    for (int i = 0; i < Planes * Rows; ++i) {
      const char* const from = place.first_tap.address(0, i / Planes, channel + i % Planes);
      word* const row = words_[i % Planes][i / Planes];
      load_words<space::shared, wide_bytes, Access>(row, from);
      if constexpr (last_bytes > 0)
        load_words<space::shared, last_bytes>(row + wide_bytes / word_bytes, from + wide_bytes);
    }
  }

  STENCILKIT_INLINE auto operator()(int x, int y, int c) const {
    if (Planes < Tile::channels && c != channel_) return widen(base::operator()(x, y, c));
    return extract<typename Tile::scalar>(words_[Planes == 1 ? 0 : c][y + Reach::up], x + Reach::left);
  }

 private:
  word words_[Planes][Rows][(wide_bytes + last_bytes) / word_bytes];
  int channel_;
};

// A thread takes one channel, unless the functor sees whole pixels.
template <class Bound>
struct window_step {
  using held = typename Bound::scalar;
  using result = typename Bound::result;
  using reach = typename Bound::functor_reach;
  static constexpr bool whole_pixel = is_whole_pixel<decltype(Bound::functor)>;
  static constexpr int channels = Bound::channels, stride = Bound::stride, planes = whole_pixel ? channels : 1;
  static constexpr planar_tuning::patch shape =
      planar_tuning::window_patch(margins_of<reach>(), stride, sizeof(held), planes);
  static constexpr int width = shape.width, height = shape.height, rows_read_ahead = 0;
  static constexpr bool takes_partial_patches = true, lanes_go_down = false;

  Bound stage;
  point first_centre;  // of the output image's (0, 0), in the input image, with the slice or item left out

  template <class Finder>
  void find_scratch(Finder& find) const {
    find(stage);
  }

  // `first` is where the output's cell (0, 0) lies in `image`. Unless it IsLast, cells beyond an edge that wraps exist.
  template <bool IsLast, class Block, class Input, class Output, class Image>
  STENCILKIT_INLINE void run(const Block& block, fast_divisor lanes, Input input, const Output& output,
                             tile_extent size, const Image& image, point first) const {
    constexpr int turns = channels / planes;
    tile_span columns = tile_span::inside(first.x, size.width, image.x.size).in_steps_of(width);
    const tile_span rows = tile_span::inside(first.y, size.height, image.y.size).in_steps_of(height);
    const auto patch_at = [&](int x, int y, index_t image_x, index_t image_y) {
      return planar_patch<Input, reach>{input.from(x * stride, y * stride),
                                        first_centre + point(image_x * stride, image_y * stride, first.z, first.item)};
    };

    [[maybe_unused]] bool has_suspects = false;
    block.each_thread([&](int thread) {
      STENCILKIT_NO_UNROLL
      for (int task = thread; task < rows.size() / height * turns * lanes.value(); task += block.threads()) {
        const auto rest = static_cast<unsigned>(task / lanes);
        const int x = task % lanes * width, y = rows.begin + static_cast<int>(rest / turns) * height;
        if (columns.contains(x))
          has_suspects |=
              run_patch(patch_at(x, y, first.x + x, first.y + y), output, x, y, static_cast<int>(rest % turns));
      }
    });
    if constexpr (runs_quick)
      if (block.any(has_suspects)) columns.end = columns.begin;

    const tile_span all_columns = IsLast ? tile_span{0, size.width} : image.computed(image.x, first.x, size.width);
    const tile_span all_rows = IsLast ? tile_span{0, size.height} : image.computed(image.y, first.y, size.height);
    const remainder_2d<int> rest{all_columns.size(),          all_rows.size(), columns.begin - all_columns.begin,
                                 rows.begin - all_rows.begin, columns.size(),  rows.size()};
    block.each_thread([&](int thread) {
      STENCILKIT_NO_UNROLL
      for (int task = thread; task < rest.size() * turns; task += block.threads()) {
        const auto cell = rest[task / turns];
        const int x = all_columns.begin + cell.x, y = all_rows.begin + cell.y, c = task % turns;
        const auto patch = patch_at(x, y, image.x.resolve(first.x + x), image.y.resolve(first.y + y));
        const decltype(output_of(stage.functor, patch, 0, 0, c)) one[] = {output_of(stage.functor, patch, 0, 0, c)};
        store(output, x, y, c, one);
      }
    });
  }

 private:
  // If a quick form gives a suspect result, the whole tile is computed again as cells.
  static constexpr bool runs_quick = has_quick_form<decltype(Bound::functor)> && !is_integer<held>;

  template <class Functor, class Patch>
  static STENCILKIT_INLINE auto output_of(const Functor& functor, const Patch& patch, int x, int y,
                                          [[maybe_unused]] int c) {
    if constexpr (whole_pixel) return evaluate(functor, x, y, patch);
    else return to_pixel(functor(window<const Patch&, false>(patch, x, y, c)));
  }

  template <class Output, class Result, int Count>
  static STENCILKIT_INLINE void store(const Output& output, int x, int y, int c, const Result (&run)[Count]) {
    STENCILKIT_UNROLL
    for (int plane = 0; plane < channels_of<Result>; ++plane)
      output.template store<Count>(x, y, c + plane, [&](int i) { return run[i][plane]; });
  }

  // This returns whether a result was suspect.
  template <class Input, class Output>
  [[nodiscard]] STENCILKIT_INLINE bool run_patch(const planar_patch<Input, reach>& place, const Output& output, int x,
                                                 int y, int c) const {
    const auto patch = [&] {
      if constexpr (!shape.in_registers) return place;
      else
        return planar_register_patch<Input, reach, planes, (width - 1) * stride + reach::width,
                                     (height - 1) * stride + reach::height,
                                     access_width(width * stride * Input::scalar_bytes)>(place, c);
    }();
    const auto result_at = [&](int column, int row) {
      if constexpr (runs_quick) return output_of(quick_form_of(stage.functor), patch, column * stride, row * stride, c);
      else return output_of(stage.functor, patch, column * stride, row * stride, c);
    };

    // All results come before the first store, which lets the compiler read each shared tap once.
    decltype(result_at(0, 0)) results[height][width];
    STENCILKIT_UNROLL
    for (int i = 0; i < width * height; ++i) results[i / width][i % width] = result_at(i % width, i / width);
    if constexpr (runs_quick) {
      bool has_suspects = false;
      STENCILKIT_UNROLL
      for (const auto& row : results) has_suspects |= is_suspect(row);
      if (has_suspects) return true;
    }
    STENCILKIT_UNROLL
    for (int row = 0; row < height; ++row) store(output, x, y + row, c, results[row]);
    return false;
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
