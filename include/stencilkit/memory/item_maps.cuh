// These work maps give each block its tiles: of one image or stack, or of a list of images of mixed sizes.
//
// A list is planned for one of its items. Every other is that one grown or shrunk at its right and bottom edges.
#pragma once

#include <stencilkit/core/stop.cuh>
#include <stencilkit/core/view.cuh>
#include <stencilkit/gpu/divisor.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

struct tiled_area {
  cuboid area;
  int tile_width, tile_height;
  fast_divisor across, in_plane;  // they count tiles

  [[nodiscard]] index_t count() const { return index_t{in_plane.value()} * area.depth; }
  [[nodiscard]] STENCILKIT_INLINE point corner(int column, int row, int plane = 0) const {
    return corner_of(area) + point(index_t{column} * tile_width, index_t{row} * tile_height, plane);
  }
};

template <bool HasPlanes>
struct whole_image {
  static constexpr bool is_list = false;

  struct item {
    static constexpr bool is_listed = false;
    index_t number;

    static STENCILKIT_INLINE point growth() { return {0}; }
  };

  index_t number;

  // Calls step(corner, item).
  template <class Block, class Step>
  STENCILKIT_INLINE void each_tile(const Block& block, const tiled_area& tiles, const Step& step) const {
    const auto index = static_cast<int>(block.index());
    const int plane = HasPlanes ? index / tiles.in_plane : 0, own = index - plane * tiles.in_plane.value();
    step(tiles.corner(own % tiles.across, own / tiles.across, plane), item{number});
  }
};

struct listed_view {
  char* data;
  index_t pitch;
  int width, height;

  template <class T, int Rank>
  static STENCILKIT_INLINE listed_view of(const view<T, Rank>& image) {
    return {const_cast<char*>(reinterpret_cast<const char*>(image.data())), image.pitch(),
            static_cast<int>(image.width()), static_cast<int>(image.height())};
  }
};

// Its views are the sources and then the outputs. Those of a reduction have only a size.
template <int Fields>
struct listed_item {
  static constexpr bool is_listed = true;
  listed_view views[Fields];
  index_t number;
  point planned;  // the size of the outputs that the plan is for

  [[nodiscard]] STENCILKIT_INLINE point growth() const {
    return {views[Fields - 1].width - planned.x, views[Fields - 1].height - planned.y};
  }

  // The item's blocks take turns at its tiles.
  template <class Block, class Step>
  STENCILKIT_INLINE void each_tile(const Block& block, const tiled_area& tiles, int first, int blocks,
                                   const Step& step) const {
    const listed_view& outputs = views[Fields - 1];
    if (outputs.width <= 0 || outputs.height <= 0) return;
    const point size = lengths_of(tiles.area) + growth();
    const auto across = ceil_div<unsigned>(static_cast<unsigned>(size.x), tiles.tile_width);
    const unsigned count = across * ceil_div<unsigned>(static_cast<unsigned>(size.y), tiles.tile_height);
    STENCILKIT_NO_UNROLL
    for (auto tile = static_cast<unsigned>(first); tile < count; tile += blocks) {
      step(tiles.corner(static_cast<int>(tile % across), static_cast<int>(tile / across)), *this);
      if (tile + blocks < count) block.sync();
    }
  }
};

// The views are a kernel parameter, so the launch needs no copy before it.
template <int Fields>
struct items_in_parameter {
  static constexpr bool is_list = true;
  static constexpr int capacity = 20000 / (Fields * int{sizeof(listed_view)} + int{sizeof(int)});

  index_t first_number;
  point planned;
  int count;
  int first_blocks[capacity + 1];
  listed_view views[capacity][Fields];

  template <class Block, class Step>
  STENCILKIT_INLINE void each_tile(const Block& block, const tiled_area& tiles, const Step& step) const {
    const auto index = static_cast<int>(block.index());
    int found = 0;
    STENCILKIT_NO_UNROLL
    for (int span = count; span > 1; span -= span / 2)
      if (first_blocks[found + span / 2] <= index) found += span / 2;
    listed_item<Fields> item{{}, first_number + found, planned};
    STENCILKIT_UNROLL
    for (int i = 0; i < Fields; ++i) item.views[i] = views[found][i];
    item.each_tile(block, tiles, index - first_blocks[found], first_blocks[found + 1] - first_blocks[found], step);
  }
};

// A field of n pixels suits n * up / down - loss outputs, give or take the rounding of a stride or a factor.
struct size_relation {
  spacing up, down;
  point loss;

  [[nodiscard]] STENCILKIT_INLINE bool holds(const listed_view& own, const listed_view& outputs) const {
    const auto along = [](index_t size, index_t frame, index_t times, index_t over) {
      return size > 0 && stencilkit::abs(frame * over - size * times) < times * over;
    };
    return along(own.width, outputs.width + loss.x, up.x, down.x) &&
           along(own.height, outputs.height + loss.y, up.y, down.y);
  }
};

// The host knows only a bound on the sizes, so each item gets as many blocks as that needs.
template <int Fields, int Rank>
struct items_in_memory {
  const view<char, Rank>* lists[Fields];  // the last is null if all outputs are reduced
  size_relation relations[Fields];
  bool keeps_resolution;
  point planned;
  fast_divisor blocks;

  static constexpr bool is_list = true;

  template <class Block, class Step>
  STENCILKIT_INLINE void each_tile(const Block& block, const tiled_area& tiles, const Step& step) const {
    const auto index = static_cast<int>(block.index());
    listed_item<Fields> item{{}, index / blocks, planned};
    STENCILKIT_UNROLL
    for (int i = 0; i < Fields; ++i)
      item.views[i] = lists[i] != nullptr
                          ? read(lists[i] + item.number)
                          : listed_view{nullptr, 0, item.views[0].width - static_cast<int>(relations[0].loss.x),
                                        item.views[0].height - static_cast<int>(relations[0].loss.y)};
    const listed_view &first = item.views[0], &last = item.views[Fields - 1];
    const bool has_outputs = last.width > 0 && last.height > 0;
    bool fits =
        has_outputs || !keeps_resolution || first.width <= relations[0].loss.x || first.height <= relations[0].loss.y;
    STENCILKIT_UNROLL
    for (int i = 0; i < Fields && has_outputs; ++i) fits &= relations[i].holds(item.views[i], last);
    if (!fits) stop("stencilkit: the views of an item of a device_list do not have the sizes that the functor needs");
    item.each_tile(block, tiles, index % blocks, blocks.value(), step);
  }

 private:
  // The list's views have another pixel type.
  static STENCILKIT_INLINE listed_view read(const view<char, Rank>* listed) {
    view<char, Rank> own;
    memcpy(static_cast<void*>(&own), __builtin_assume_aligned(listed, alignof(view<char, Rank>)), sizeof own);
    return listed_view::of(own);
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
