// A loop over offsets whose graph is maps round one fold that merges, as in stereo and block motion.
//
// A block fills its inputs once, the shifted one for all the offsets. At each offset a thread folds down a column,
// straight from the maps, and then another folds a run of those sums along a row. That run's results stay with it.
#pragma once

#include <stencilkit/engines/graph/kernel.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// Such steps are the halves of one fold, so either axis may come first.
template <class Steps>
inline constexpr bool has_any_order = false;
template <class Bound, class Scalar, class Columns>
inline constexpr bool has_any_order<two_steps<fold_line<bound_fold<partial_sums<Bound>, Scalar, 1>, false>, Columns>> =
    true;

// This gives the fold's node, or -1 if the group is no such loop.
template <class Group>
constexpr int fold_of_loop() {
  constexpr const auto& schedule = Group::schedule;
  constexpr const auto& wired = Group::wired;
  if (Group::rank == 1 || schedule.combine < 0) return -1;
  int fold = -1;
  for (int n = Group::first; n < Group::end; ++n) {
    const node_wiring& node = wired.nodes[n];
    if (!node.is_live) continue;
    if (node.kind == node_kind::fold && fold < 0 && n < schedule.combine) fold = n;
    else if (node.kind != node_kind::map && node.kind != node_kind::output && n != schedule.combine) return -1;
    for (int e = node.first_edge; e < node.end_edge(); ++e) {
      const int maker = wired.values[wired.edges[e].value].maker;
      if (schedule.routes[e] == route::memory || (n > schedule.combine && maker < schedule.combine)) return -1;
      if (n == fold && maker < Group::first) return -1;
    }
  }
  return fold;
}

template <class Group, stack Stack, int Fold>
struct shifts_kernel {
  using steps = bound_node<typename Group::graph_type, Fold, Group::rank>;
  static constexpr int combine = Group::schedule.combine, values = Group::graph_type::value_count;
  static constexpr int folded = Group::wired.edges[Group::wired.nodes[Fold].first_edge].value;
  using state = typename bound_node<typename Group::graph_type, combine, Group::rank>::state;

  static constexpr shifts_shape shape = graph_tuning::shifts(sizeof(typename steps::between), sizeof(state));
  static constexpr int length = shape.run, columns = graph_tuning::threads / 2, height = 2 * length;
  static constexpr launch_bounds bounds{graph_tuning::threads, shape.resident_blocks};
  using sums = run_of<state, length>;

  // A value has a buffer of this many columns, or none.
  static constexpr int columns_of(int value) {
    const value_wiring& wires = Group::wired.values[value];
    if (!Group::schedule.is_buffered[value] || (wires.maker >= Group::first && value != folded)) return 0;
    return columns + (wires.follows_offsets ? graph_tuning::widest_shifts(Group::graph_type::pixel_bytes[value]) : 0);
  }

  // The reaches of the fold's two steps have changed places in `stages`.
  template <class Block, class Stages, class Sinks, class Items>
  static STENCILKIT_INLINE void run(const Block& block, const graph_work<Group>& work, const Stages& stages,
                                    Sinks& sinks, const Items& /*items*/) {
    const tiled_area& tiles = work.layout.tiles;
    const point corner = corner_of_tile(tiles, static_cast<int>(block.index())),
                left = corner_of(tiles.area) + lengths_of(tiles.area) - corner;
    const tile_extent size{static_cast<int>(clamp<index_t>(left.x, +length, tiles.tile_width)),
                           static_cast<int>(clamp<index_t>(left.y, +length, +height))};
    tile<Stages>{work, stages, block.shared(), corner, size, {}}.run(block, sinks);
  }

 private:
  // The tiles at the edges take longest, so they start first.
  static STENCILKIT_INLINE point corner_of_tile(const tiled_area& tiles, int index) {
    const int across = tiles.across.value(), down = tiles.in_plane.value() / tiles.across, own = index % tiles.in_plane;
    const remainder_2d<int> edges{across, down, 1, 1, greatest(across - 2, 0), greatest(down - 2, 0)};
    const int inner = own - edges.size();
    const auto [x, y] =
        inner < 0 ? edges[own] : remainder_2d<int>::cell{1 + inner % edges.hole_width, 1 + inner / edges.hole_width};
    return tiles.corner(x, y, index / tiles.in_plane);
  }

  template <int Value>
  static constexpr int buffer_columns = columns_of(Value);
  template <int Value>
  static constexpr bool is_filled = buffer_columns<Value> != 0 && Value != folded;
  template <int Value>
  static constexpr bool moves = Group::wired.values[Value].follows_offsets;
  template <int Value>
  using pixel_type = typename Group::template pixel_type<Value>;

  template <class Stages>
  struct tile {
    const graph_work<Group>& work;
    const Stages& stages;
    char* shared;
    point corner;
    tile_extent size;
    tap offset;

    template <class Block, class Sinks>
    STENCILKIT_INLINE void run(const Block& block, Sinks& sinks) {
      const offset_batch& offsets = work.offsets;
      typename Block::template per_thread<sums, graph_tuning::threads> own;
      const auto kept = [&](int thread) -> sums& {
        return static_cast<sums*>(offsets.sums)[block.index() * graph_tuning::threads + thread];
      };
      block.each_thread([&](int thread) {
        if (offsets.first_index != 0) own[thread] = kept(thread);
        for_each_index<0, values>([&](auto value) { this->template fill<decltype(value)::value>(thread); });
      });

      const bool has_border = meets_border();
      STENCILKIT_NO_UNROLL
      for (int i = 0; i < offsets.count; ++i) {
        offset = offsets[i];
        block.sync();
        if (rarely(has_border)) fold_columns_through_border(block);
        else block.each_thread([&](int thread) { fold_columns(thread); });
        block.sync();
        block.each_thread([&](int thread) { fold_row(thread, own[thread]); });
      }
      block.each_thread([&](int thread) {
        if (offsets.is_last) give(thread, own[thread], sinks);
        else kept(thread) = own[thread];
      });
    }

    [[nodiscard]] STENCILKIT_INLINE margins halo() const { return work.layout.halos[0]; }
    [[nodiscard]] STENCILKIT_INLINE const steps& fold() const { return item<Fold - Group::first>(stages); }
    [[nodiscard]] STENCILKIT_INLINE cell_tile<typename steps::between, columns> column_sums() const {
      return {shared + work.layout.nodes[Fold].offset};
    }

    // That of the shifted field starts where the least offsets lead.
    template <int Value>
    [[nodiscard]] STENCILKIT_INLINE cell_tile<pixel_type<Value>, buffer_columns<Value>> buffer() const {
      return {shared + work.layout.buffers[Value].offset};
    }

    template <int Value>
    STENCILKIT_INLINE void fill([[maybe_unused]] int thread) const {
      if constexpr (is_filled<Value>) {
        constexpr int run = graph_tuning::fill_run(Group::rank, sizeof(pixel_type<Value>));
        const auto& placed = item<Value>(work.buffered);
        const rect range = moves<Value> ? work.offsets.range : rect(0, 0, 1, 1);
        const tile_extent all{size.width + static_cast<int>(range.width) - 1,
                              size.height + static_cast<int>(range.height) - 1};
        each_column_run<run, buffer_columns<Value>>(thread, all, halo(), [&](int x, int y, unsigned fresh) {
          const auto loaded = load_column_near_edge<run, Stack != stack::none>(
              placed.image, corner + point(range.x + x, range.y + y) - placed.corner);
          buffer<Value>().from(x, y).template store<run, true>(fresh, [&](int i) { return loaded[i]; });
        });
      }
    }

    // This gives a value of cell (x, y). `made` has the fold's result there, if it needs that.
    template <int Value, class Made>
    [[nodiscard]] STENCILKIT_INLINE wide_pixel<pixel_type<Value>> value_at(int x, int y, const Made& made) const {
      constexpr int maker = Group::wired.values[Value].maker;
      if constexpr (moves<Value>) {
        const rect& range = work.offsets.range;
        return buffer<Value>().load(x + offset.dx - static_cast<int>(range.x),
                                    y + offset.dy - static_cast<int>(range.y));
      } else if constexpr (maker < Group::first) {
        return buffer<Value>().load(x, y);
      } else {
        constexpr node_wiring wires = Group::wired.nodes[maker];
        constexpr int place = Value - wires.first_result;
        if constexpr (wires.kind == node_kind::map) {
          const auto results = mapped<maker>(x, y, made, std::make_integer_sequence<int, wires.edges>{});
          return item<place>(results);
        } else {
          return item<place>(made);
        }
      }
    }

    template <int Node, int Field>
    static constexpr int input_of = Group::wired.edges[Group::wired.nodes[Node].first_edge + Field].value;

    template <int Node, class Result>
    static STENCILKIT_INLINE auto results_of(const Result& result) {
      return passed_on(static_cast<const node_results<Group, Node>*>(nullptr), result);
    }

    template <int Node, class Made, int... Field>
    [[nodiscard]] STENCILKIT_INLINE auto mapped(int x, int y, const Made& made, numbers<Field...> /*fields*/) const {
      using stage = type_at<Node - Group::first, Stages>;
      return results_of<Node>(evaluate(item<Node - Group::first>(stages), 0, 0,
                                       pixel_patch<pixel_type<input_of<Node, Field>>, reach_for<stage, Field>>{
                                           value_at<input_of<Node, Field>>(x, y, made), {}}...));
    }

    // A merged_run reads the maps' values down a column through this.
    struct mapped_column {
      using value = pixel<typename decltype(steps::rows.fold)::held, 1>;
      const tile& of;
      int x, y;

      [[nodiscard]] STENCILKIT_INLINE mapped_column from(int i) const { return {of, x, y + i}; }
      STENCILKIT_INLINE value operator[](int i) const {
        return convert<scalar_of<value>>(of.template value_at<folded>(x, y + i, unused{}));
      }
    };

    // Two threads share a column. The lower run moves up until it fits.
    template <class Sums>
    STENCILKIT_INLINE void store_columns(int thread, const Sums& sums_from) const {
      const int x = thread % columns - halo().left, top = thread / columns * length;
      if (x >= size.width + halo().right || top >= size.height) return;
      const int repeated = greatest(top + length - size.height, 0);
      const auto all = sums_from(x, top - repeated);
      column_sums().from(x, top - repeated).template store<length, true>(~0U << repeated, [&](int i) {
        return all[i];
      });
    }

    STENCILKIT_INLINE void fold_columns(int thread) const {
      const auto& first = fold().rows.fold;
      store_columns(thread, [&](int x, int y) {
        const merged_run<std::decay_t<decltype(first)>, length, mapped_column> merged(
            first, {*this, x, y - first.reach.up}, first.reach.height());
        run_of<typename steps::between, length> all;
        STENCILKIT_UNROLL
        for (int i = 0; i < length; ++i) all[i] = merged.result(first, i);
        return all;
      });
    }

    [[nodiscard]] STENCILKIT_INLINE point first_cell() const {
      return corner - point(halo().left, halo().up) - item<folded>(work.buffered).corner;
    }
    [[nodiscard]] STENCILKIT_INLINE tile_extent with_halo() const {
      return {size.width + halo().width() - 1, size.height + halo().height() - 1};
    }
    [[nodiscard]] STENCILKIT_INLINE bool meets_border() const {
      const auto& image = item<folded>(work.buffered).image;
      return work.layout.buffers[folded].gets_border &&
             !(lies_within(first_cell().x, with_halo().width, image.x.size) &&
               lies_within(first_cell().y, with_halo().height, image.y.size));
    }

    // The border lies round the maps' values, so at an edge those go through a buffer.
    template <class Block>
    STENCILKIT_INLINE void fold_columns_through_border(const Block& block) const {
      constexpr int run = graph_tuning::fill_run(Group::rank, sizeof(pixel_type<folded>));
      block.each_thread([&](int thread) {
        each_column_run<run, columns>(thread, size, halo(), [&](int x, int y, unsigned fresh) {
          run_of<wide_pixel<pixel_type<folded>>, run> all;
          STENCILKIT_UNROLL
          for (int i = 0; i < run; ++i) all[i] = value_at<folded>(x, y + i, unused{});
          buffer<folded>().from(x, y).template store<run, true>(fresh, [&](int i) { return all[i]; });
        });
      });
      block.sync();
      const auto& image = item<folded>(work.buffered).image;
      stage_image<scalar_of<pixel_type<folded>>, 1>{image.x, image.y}.apply_border(
          block, buffer<folded>().from(-halo().left, -halo().up), first_cell(), with_halo());
      block.each_thread([&](int thread) {
        store_columns(thread, [&](int x, int y) {
          return fold().rows.template along<axis::y, length>(buffer<folded>().from(x, y), unused{});
        });
      });
    }

    // A warp lies down a column. This calls step(x, y, repeated), as the last run of a row moves left until it fits.
    template <class Step>
    STENCILKIT_INLINE void with_own_run(int thread, const Step& step) const {
      const int x = thread / height * length, y = thread % height, repeated = greatest(x + length - size.width, 0);
      if (x < size.width && y < size.height) step(x - repeated, y, repeated);
    }

    STENCILKIT_INLINE void fold_row(int thread, sums& own) const {
      with_own_run(thread, [&](int x, int y, int /*repeated*/) {
        const auto all = fold().columns.template along<axis::x, length>(column_sums().from(x, y), unused{});
        take_offset(x, y, all, own, std::make_integer_sequence<int, Group::wired.nodes[combine].edges>{});
      });
    }

    template <class Folded, int... Field>
    STENCILKIT_INLINE void take_offset(int x, int y, const Folded& all, sums& own, numbers<Field...> /*fields*/) const {
      const auto run_from = [&](auto value) {
        constexpr int which = decltype(value)::value;
        run_of<wide_pixel<pixel_type<which>>, length> run;
        STENCILKIT_UNROLL
        for (int i = 0; i < length; ++i) run[i] = this->template value_at<which>(x + i, y, results_of<Fold>(all[i]));
        return run;
      };
      combine_runs(item<combine - Group::first>(stages), own, offset,
                   run_from(std::integral_constant<int, input_of<combine, Field>>{})...);
    }

    // The results go to dst, or to scratch if other stages follow.
    template <class Sinks>
    STENCILKIT_INLINE void give(int thread, const sums& own, [[maybe_unused]] Sinks& sinks) const {
      constexpr int first = Group::wired.nodes[combine].first_result, end = first + Group::wired.nodes[combine].results;
      if constexpr (Sinks::size != 0)
        for_each_index<0, Sinks::size>([&](auto part) {
          constexpr int which = decltype(part)::value;
          this->template store<input_of<Group::end - 1, which> - first>(thread, own, item<which>(sinks),
                                                                        work.layout.outputs);
        });
      else
        for_each_index<first, end>([&](auto each) {
          constexpr int value = decltype(each)::value;
          if (const held_image& spill = work.layout.spills[value]; spill.data != nullptr)
            this->template store<value - first>(thread, own, spill.template sink<pixel_type<value>>(), spill.area);
        });
    }

    template <int Result, class Sink>
    STENCILKIT_INLINE void store(int thread, const sums& own, const Sink& sink, const cuboid& area) const {
      with_own_run(thread, [&](int x, int y, int repeated) {
        const point first = corner + point(x, y) - corner_of(area);
        if (first.y >= area.height) return;
        STENCILKIT_UNROLL
        for (int i = 0; i < length; ++i) {
          const auto results = results_of<combine>(item<combine - Group::first>(stages).finish(own[i]));
          if (i >= repeated && first.x + i < area.width) sink.take(first + point(i, 0), item<Result>(results));
        }
      });
    }
  };
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
