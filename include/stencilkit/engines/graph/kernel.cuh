// Any graph of flat stages in one pass. A block takes a tile through the levels, and each has a smaller halo.
//
// Every cell of a level is computed, beyond the image too, and a value's border then overwrites those outside. So no
// step tests for an edge, and a functor gets only values that a stage or a border gave.
//
// A launch may take only some of the levels. Their values then pass through scratch, and the code is the same.
#pragma once

#include <stencilkit/engines/common/stage_image.cuh>
#include <stencilkit/engines/graph/column_steps.cuh>
#include <stencilkit/gpu/host_block.cuh>
#include <stencilkit/gpu/launch_bounds.cuh>
#include <stencilkit/memory/cell_fill.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// Calls step(x, y, fresh) for this thread's runs down the columns of a tile and its halo. The last run of a column
// moves up until it fits, and `fresh` has a bit for each cell that the run before it did not have.
template <int Run, int Columns, class Step>
STENCILKIT_INLINE void each_column_run(int thread, tile_extent size, margins halo, const Step& step) {
  const int width = size.width + halo.left + halo.right, height = size.height + halo.up + halo.down;
  STENCILKIT_NO_UNROLL
  for (auto task = static_cast<unsigned>(thread); static_cast<int>(task / Columns) * Run < height;
       task += graph_tuning::threads) {
    const int x = static_cast<int>(task % Columns), y = static_cast<int>(task / Columns) * Run;
    const int repeated = greatest(y + Run - height, 0);
    if (x < width) step(x - halo.left, y - repeated - halo.up, ~0U << repeated);
  }
}

template <class Group, stack Stack>
struct graph_kernel {
  static constexpr launch_bounds bounds{graph_tuning::threads, Group::schedule.resident_blocks};
  static constexpr int levels = Group::schedule.levels, columns = Group::schedule.columns;
  static constexpr int combine = Group::schedule.combine, length = Group::schedule.runs[levels - 1];
  static constexpr int values = Group::graph_type::value_count;

  template <class Block, class Stages, class Sinks, class Items>
  static STENCILKIT_INLINE void run(const Block& block, const graph_work<Group>& work, const Stages& stages,
                                    Sinks& sinks, const Items& items) {
    Sinks mine = sinks;
    items.each_tile(block, work.layout.tiles, [&](point corner, const auto& item) {
      using tile = graph_tile<Group, Stack, std::decay_t<decltype(item)>>;
      if constexpr (Items::is_list) aim_at(mine, item);
      const tiled_area& tiles = work.layout.tiles;
      const bool is_inner =
          cuboid_at(corner_of(work.layout.inner), lengths_of(work.layout.inner) + item.growth()).contains(corner);
      const tile_extent size =
          is_inner ? tile_extent{tiles.tile_width, tiles.tile_height} : size_at(work, corner, item.growth());
      run_tile(block, tile{work, hide_shared_from_optimizer(block.shared()), corner, size, is_inner, item, {}}, stages,
               mine);
    });
    if (work.layout.last_level + 1 == levels && work.offsets.is_last)
      for_each_index<0, Sinks::size>([&](auto part) {
        auto& own = item<decltype(part)::value>(mine);
        if constexpr (std::decay_t<decltype(own)>::pixel_bytes == 0)
          own.template leave_total<graph_tuning::threads>(block, item<decltype(part)::value>(sinks));
      });
  }

 private:
  template <class Sinks, class Item>
  static STENCILKIT_INLINE void aim_at(Sinks& sinks, const Item& own) {
    int field = Group::graph_type::source_count;
    change_items(sinks, [&]([[maybe_unused]] auto& sink) {
      using kind = std::decay_t<decltype(sink)>;
      if constexpr (kind::pixel_bytes != 0) {
        const listed_view& to = own.views[field++];
        sink = {reinterpret_cast<typename kind::scalar*>(to.data), to.pitch};
      }
    });
  }

  // A tile at the right or the bottom is cut short, though it keeps room for a whole run.
  static STENCILKIT_INLINE tile_extent size_at(const graph_work<Group>& work, point corner, point growth) {
    constexpr int least_width = Group::schedule.least_width, alignment = Group::schedule.row_alignment;
    const tiled_area& tiles = work.layout.tiles;
    const point left = corner_of(tiles.area) + lengths_of(tiles.area) + growth - corner;
    return {static_cast<int>(clamp<index_t>(left.x, least_width, tiles.tile_width)),
            round_up(static_cast<int>(clamp<index_t>(left.y, work.layout.least_height, tiles.tile_height)), alignment)};
  }

  template <class Block, class Tile, class Stages, class Sinks>
  static STENCILKIT_INLINE void run_tile(const Block& block, Tile tile, const Stages& stages, Sinks& sinks) {
    const auto& layout = tile.work.layout;
    typename Block::template per_thread<decltype(sums_for(stages)), graph_tuning::threads> sums;
    if constexpr (combine >= 0)
      if (tile.work.offsets.first_index != 0 && layout.last_level + 1 == levels)
        block.each_thread([&](int thread) { sums[thread] = kept_sums<Stages>(block, tile, thread); });

    STENCILKIT_NO_UNROLL
    for (int i = 0; i < tile.work.offsets.count; ++i) {
      tile.offset = tile.work.offsets[i];
      if (i > 0 && layout.syncs_between_offsets) block.sync();
      block.each_thread([&](int thread) {
        if (combine < 0 && tile.is_inner) prefetch_later_loads(thread, tile);
        fill_buffers(thread, tile, i == 0);
      });
      for_each_index<0, levels>([&](auto each) {
        constexpr int level = decltype(each)::value;
        if (levels > 1 && (level < layout.first_level || level > layout.last_level)) return;
        if constexpr (level > 0) prepare<level>(block, tile, stages);
        block.each_thread([&](int thread) {
          each_column_run<column_task<Tile, level>::run, columns>(
              thread, tile.size, layout.halos[level], [&](int x, int y, unsigned fresh) {
                run_level<level>(column_task<Tile, level>(tile, x, y, fresh), stages, sinks, sums[thread],
                                 tile.work.offsets.is_last && i + 1 == tile.work.offsets.count);
              });
        });
      });
    }
    if constexpr (combine >= 0)
      if (!tile.work.offsets.is_last && layout.last_level + 1 == levels)
        block.each_thread([&](int thread) { kept_sums<Stages>(block, tile, thread) = sums[thread]; });
  }

  // A thread has one run of the last level, so its sums stay in registers from one offset to the next.
  template <class Stages>
  static STENCILKIT_INLINE auto sums_for(const Stages& /*stages*/) {
    if constexpr (combine >= 0) return run_of<typename type_at<combine - Group::first, Stages>::state, length>{};
    else return unused{};
  }
  template <class Stages, class Block, class Tile>
  static STENCILKIT_INLINE auto& kept_sums(const Block& block, const Tile& tile, int thread) {
    using sums = decltype(sums_for(std::declval<const Stages&>()));
    return static_cast<sums*>(tile.work.offsets.sums)[block.index() * graph_tuning::threads + thread];
  }

  // A thread would else wait for memory once in each of its runs.
  template <class Tile>
  static STENCILKIT_INLINE void prefetch_later_loads([[maybe_unused]] int thread, const Tile& tile) {
    for_each_index<0, Group::edge_count>([&](auto each) {
      constexpr int e = decltype(each)::value;
      if constexpr (levels > 1 && Group::rank > 1 && Group::schedule.loads_first[e]) {
        constexpr int value = Group::wired.edges[e].value, level = Group::schedule.level_loading[e];
        constexpr int in_line = greatest(128 / Group::graph_type::pixel_bytes[value], 1),
                      lines = ceil_div(columns, in_line);
        const auto& layout = tile.work.layout;
        const margins halo = layout.halos[level];
        const int x = stencilkit::min(thread % lines * in_line, tile.size.width - 1), y = thread / lines - halo.up;
        if (y < tile.size.height + halo.down && level >= layout.first_level && level <= layout.last_level)
          prefetch(tile.address(tile.template as_seen<value>(item<e>(tile.work.unbuffered)), tile.corner, x, y));
      }
    });
  }

  template <class Tile>
  static STENCILKIT_INLINE void fill_buffers([[maybe_unused]] int thread, const Tile& tile,
                                             [[maybe_unused]] bool is_first_offset) {
    for_each_index<0, values>([&](auto each) {
      constexpr int value = decltype(each)::value;
      if constexpr (Group::schedule.is_buffered[value]) {
        constexpr int run = graph_tuning::fill_run(Group::rank, Group::graph_type::pixel_bytes[value]);
        const auto& layout = tile.work.layout;
        constexpr bool follows_offsets = Group::wired.values[value].follows_offsets;
        if (!layout.buffers[value].is_filled || !(is_first_offset || follows_offsets)) return;
        const margins halo = layout.halos[greatest(layout.first_level - 1, 0)];
        const auto placed = tile.template as_seen<value>(item<value>(tile.work.buffered));
        if (!rarely(!tile.is_inner || !tile.is_plain(placed)))
          return fill_cells<graph_tuning::threads>(
              thread, tile.template buffer<value>().from(-halo.left, -halo.up),
              tile.address(placed, tile.corner, -halo.left, -halo.up), static_cast<int>(placed.image.read.pitch),
              tile.size.width + halo.width() - 1, tile.size.height + halo.height() - 1);
        each_column_run<run, columns>(thread, tile.size, halo, [&](int x, int y, unsigned fresh) {
          const auto loaded =
              load_column_near_edge<run, Tile::has_planes>(placed.image, tile.in_frame(x, y) - placed.corner);
          tile.template buffer<value>().from(x, y).template store<run, true>(fresh, [&](int i) { return loaded[i]; });
        });
      }
    });
  }

  // This waits for the level before, gives its values their borders, and filters the rows.
  template <int Level, class Block, class Tile, class Stages>
  static STENCILKIT_INLINE void prepare(const Block& block, const Tile& tile, [[maybe_unused]] const Stages& stages) {
    if (Level == greatest(tile.work.layout.first_level, 1)) finish_copies();
    block.sync();
    if (rarely(!tile.is_inner))
      for_each_index<0, values>([&](auto each) {
        constexpr int value = decltype(each)::value, maker = Group::wired.values[value].maker;
        if constexpr (Group::schedule.is_buffered[value] && maker >= Group::first)
          if constexpr (Group::schedule.level_of[maker] == Level - 1) apply_border<value>(block, tile, Level - 1);
      });
    if constexpr (Group::schedule.has_rows[Level]) {
      block.each_thread([&](int thread) {
        for_each_index<Group::first, Group::end>([&](auto each) {
          constexpr int node = decltype(each)::value;
          if constexpr (column_task<Tile, Level>::template has_node<node> &&
                        has_two_steps<type_at<node - Group::first, Stages>>)
            filter_rows<node>(thread, tile, item<node - Group::first>(stages), tile.work.layout.halos[Level]);
        });
      });
      block.sync();
    }
  }

  template <int Value, class Block, class Tile>
  static STENCILKIT_INLINE void apply_border(const Block& block, const Tile& tile, int level) {
    using pixel_type = typename Group::template pixel_type<Value>;
    if (!tile.work.layout.buffers[Value].gets_border) return;
    const margins halo = tile.work.layout.halos[level];
    const auto placed = tile.template as_seen<Value>(item<Value>(tile.work.buffered));
    const stage_image<scalar_of<pixel_type>, channels_of<pixel_type>> image{placed.image.x, placed.image.y};
    image.apply_border(block, tile.template buffer<Value>().from(-halo.left, -halo.up),
                       tile.in_frame(-halo.left, -halo.up) - placed.corner,
                       {tile.size.width + halo.width() - 1, tile.size.height + halo.height() - 1});
  }

  // A warp lies down a column here, and each thread takes a run along its row.
  template <int Node, class Tile, class Steps>
  static STENCILKIT_INLINE void filter_rows(int thread, const Tile& tile, const Steps& steps, margins halo) {
    constexpr int run = Group::schedule.traits[Node].row_run;
    constexpr int value = Group::wired.edges[Group::wired.nodes[Node].first_edge].value;
    const node_place& node = tile.work.layout.nodes[Node];
    const int width = tile.size.width + halo.left + halo.right, top = -halo.up - node.rows_up;
    const int end = tile.size.height + halo.down + node.rows_down;
    const cell_tile<typename Steps::between, columns> results{tile.shared + node.offset};
    STENCILKIT_NO_UNROLL
    for (int task = thread; task / node.rows * run < width; task += graph_tuning::threads) {
      const int repeated = greatest(task / node.rows * run + run - width, 0);
      const int x = task / node.rows * run - repeated - halo.left, y = top + task % node.rows;
      if (y >= end) continue;
      const auto all = steps.rows.template along<axis::x, run>(tile.template buffer<value>().from(x, y), [&](int i) {
        const cuboid outputs = tile.grown(node.outputs);
        point centre = tile.real_output(node, x + i, y);
        centre.y = clamp(tile.corner.y + y, outputs.y - node.rows_up, outputs.y + outputs.height - 1 + node.rows_down);
        return tile.template position<value>(node, centre);
      });
      results.from(x, y).template store<run, false>(~0U << repeated, [&](int i) { return all[i]; });
    }
  }

  template <int Level, class Task, class Stages, class Sinks, class Sums>
  static STENCILKIT_INLINE void run_level(Task task, const Stages& stages, [[maybe_unused]] Sinks& sinks,
                                          [[maybe_unused]] Sums& sums, [[maybe_unused]] bool is_last_offset) {
    for_each_index<Group::first, Group::end>([&](auto each) {
      constexpr int node = decltype(each)::value;
      constexpr node_wiring wires = Group::wired.nodes[node];
      [[maybe_unused]] const auto& stage = item<node - Group::first>(stages);
      if constexpr (!Task::template has_node<node>) {
      } else if constexpr (wires.kind == node_kind::output) {
        constexpr int first_edge = wires.first_edge;
        if (is_last_offset)
          for_each_index<0, Sinks::size>([&](auto part) {
            task.template give<first_edge + decltype(part)::value>(item<decltype(part)::value>(sinks));
          });
      } else if constexpr (wires.kind == node_kind::combine) {
        task.template combine<node>(stage, sums, std::make_integer_sequence<int, wires.edges>{});
        if (!is_last_offset) return;
        task.template finish<node>(stage, sums);
        task.template publish<node>();
      } else {
        task.template compute<node>(stage);
        task.template publish<node>();
      }
    });
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
