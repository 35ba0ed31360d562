// A launcher adds a pass of the graph kernel with its work map: for one image or stack, or for a list of images.
//
// It has a part for each field of dst. Each of those has a `sink`, and these, which only a reduction needs:
//     reserve(planner, launch, has_one_answer)   room for the blocks' totals
//     finish(planner, first, count)              the pass that joins them into `count` answers from the `first`
#pragma once

#include <stencilkit/engines/graph/engine.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class Sink>
struct stored_part {
  static constexpr bool is_stored = true;
  Sink sink;

  template <class Planner>
  static void reserve(const Planner& /*planner*/, kernel_launch& /*launch*/, bool /*has_one_answer*/) {}
  template <class Planner>
  static void finish(const Planner& /*planner*/, index_t /*first*/, index_t /*count*/) {}
};

template <class... Parts>
struct graph_outputs {
  static constexpr bool are_stored = (Parts::is_stored && ...), is_stored[] = {Parts::is_stored...};
  std::tuple<Parts...> parts;

  // Only the pass that `gives` the outputs leaves totals.
  template <class Body, bool HasOutput, class Planner, class Work, class Stages, class Items>
  void add(const Planner& planner, kernel_launch launch, const Work& work, const Stages& stages, const Items& items,
           [[maybe_unused]] bool gives, [[maybe_unused]] index_t first_answer, [[maybe_unused]] index_t answers) {
    if constexpr (HasOutput) {
      std::apply(
          [&](Parts&... each) {
            if (gives) (each.reserve(planner, launch, first_answer == 0 && answers == 1), ...);
            planner.template add_as_is<Body>(launch, work, stages, list_of(each.sink...), list_of(items));
          },
          parts);
      if (gives) finish(planner, first_answer, answers);
    } else {
      planner.template add_as_is<Body>(launch, work, stages, list_of(), list_of(items));
    }
  }

  template <class Planner>
  void finish(const Planner& planner, index_t first_answer, index_t answers) const {
    std::apply([&](const Parts&... each) { (each.finish(planner, first_answer, answers), ...); }, parts);
  }

  // The engines for single stages take this.
  [[nodiscard]] auto sink() const {
    if constexpr (sizeof...(Parts) == 1) return std::get<0>(parts).sink;
    else
      return std::apply([](const Parts&... each) { return zip_sink<decltype(each.sink)...>{list_of(each.sink...)}; },
                        parts);
  }
};

// `number` is the image's place in a list.
template <class Outputs>
struct image_launcher {
  static constexpr bool is_list = false;
  Outputs outputs;
  index_t number, answers;

  static index_t items() { return 1; }

  template <class Body, bool HasOutput, class Planner, class Work, class Stages>
  void add(const Planner& planner, const kernel_launch& launch, const Work& work, const Stages& stages, bool gives) {
    const whole_image<Planner::stacks != stack::none> all{number};
    outputs.template add<Body, HasOutput>(planner, launch, work, stages, all, gives, number, answers);
  }
};

inline index_t tiles_of_item(const tiled_area& tiles, point growth) {
  return ceil_div<index_t>(tiles.area.width + growth.x, tiles.tile_width) *
         ceil_div<index_t>(tiles.area.height + growth.y, tiles.tile_height);
}

// `views` has Fields for each item.
template <class Outputs, int Fields>
struct host_list_launcher {
  static constexpr bool is_list = true;
  Outputs outputs;
  array_ref<listed_view> views;
  index_t area;  // of all the outputs, in units of the largest

  [[nodiscard]] index_t items() const { return area; }

  template <class Body, bool HasOutput, class Planner, class Work, class Stages>
  void add(const Planner& planner, kernel_launch launch, const Work& work, const Stages& stages, bool gives) {
    // The pass that joins totals needs as many for each answer.
    constexpr index_t blocks_of_reduction = 32;
    const tiled_area& tiles = work.layout.tiles;
    items_in_parameter<Fields> batch{0, lengths_of(work.layout.outputs), 0, {}, {}};
    const index_t most = limits<int>::max() / batch.capacity, count = views.size() / Fields;
    const index_t alike = stencilkit::min(
        tiles.count(), greatest(blocks_of_reduction, 32 * planner.device().multiprocessors / static_cast<int>(count)));
    for (; batch.first_number < count; batch.first_number += batch.count) {
      batch.count = static_cast<int>(stencilkit::min(count - batch.first_number, +batch.capacity));
      std::memcpy(batch.views, &views[batch.first_number * Fields],
                  sizeof batch.views[0] * static_cast<std::size_t>(batch.count));
      for (int i = 0; i < batch.count; ++i) {
        const listed_view& last = batch.views[i][Fields - 1];
        const index_t own = last.width == 0 ? 0 : tiles_of_item(tiles, point(last.width, last.height) - batch.planned);
        batch.first_blocks[i + 1] =
            batch.first_blocks[i] + static_cast<int>(Outputs::are_stored ? stencilkit::min(own, most) : alike);
      }
      launch.blocks = batch.first_blocks[batch.count];
      if (launch.blocks != 0)
        outputs.template add<Body, HasOutput>(planner, launch, work, stages, batch, gives, batch.first_number,
                                              batch.count);
    }
  }
};

template <class Outputs, class Items>
struct device_list_launcher {
  static constexpr bool is_list = true;
  Outputs outputs;
  Items list;
  index_t count;

  [[nodiscard]] index_t items() const { return count; }

  template <class Body, bool HasOutput, class Planner, class Work, class Stages>
  void add(const Planner& planner, kernel_launch launch, const Work& work, const Stages& stages, bool gives) {
    // Beyond a few waves, more blocks would only be more that find nothing to do.
    const auto enough = ceil_div<index_t>(64 * index_t{planner.device().multiprocessors}, count);
    list.blocks = fast_divisor(static_cast<int>(stencilkit::min(launch.blocks, stencilkit::max(enough, 8))));
    set_grid(launch, {list.blocks.value() * count, launch.threads});
    outputs.template add<Body, HasOutput>(planner, launch, work, stages, list, gives, 0, count);
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
