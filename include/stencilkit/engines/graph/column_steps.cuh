// One thread takes a run of cells down a column through all the nodes of a level.
#pragma once

#include <stencilkit/engines/graph/node_results.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <int X, int Y, int Z>
struct phase_constant {
  static constexpr int x = X, y = Y, z = Z;
};

template <class Patch, class Phase>
struct phased_patch : centred_patch<Patch> {
  using phase = Phase;
};

template <class Tile, int Level, class Nodes = std::make_integer_sequence<int, Tile::group::end - Tile::group::first>,
          class Edges = std::make_integer_sequence<int, Tile::group::edge_count>>
class column_task;

template <class Tile, int Level, int... Offset, int... AnyEdge>
class column_task<Tile, Level, numbers<Offset...>, numbers<AnyEdge...>> {
  using group = typename Tile::group;

 public:
  static constexpr int run = group::schedule.runs[Level];
  template <int Node>
  static constexpr bool has_node = group::wired.nodes[Node].is_live && group::schedule.level_of[Node] == Level;

  template <int Edge>
  static constexpr bool loads = group::schedule.level_loading[Edge] == Level;

  // The run starts at cell (x, y). Another run has done those of its cells whose bit of `fresh` is not set.
  STENCILKIT_INLINE column_task(const Tile& tile, int x, int y, unsigned fresh)
      : tile_(tile), x_(x), y_(y), fresh_(fresh) {
    // All the loads from memory are in flight together.
    for_each_index<0, group::edge_count>([&](auto each) {
      constexpr int e = decltype(each)::value, value = group::wired.edges[e].value;
      if constexpr (loads<e>) item<e>(loaded_) = tile.template load<value, run>(item<e>(tile.work.unbuffered), x, y);
    });
  }

  template <int Node, class Stage>
  STENCILKIT_INLINE void compute(const Stage& stage) {
    constexpr node_wiring wires = group::wired.nodes[Node];
    using edges = std::make_integer_sequence<int, wires.edges>;
    if constexpr (has_two_steps<Stage>) finish_two_steps<Node>(stage);
    else if constexpr (wires.kind == node_kind::direct) compute_direct<Node>(stage, edges{});
    else compute_window<Node>(stage, edges{});
  }

  template <int Node, class Combine, int... Field>
  STENCILKIT_INLINE void combine(const Combine& fold, run_of<typename Combine::state, run>& sums,
                                 numbers<Field...> /*fields*/) const {
    constexpr int first_edge = group::wired.nodes[Node].first_edge;
    combine_runs(fold, sums, tile_.offset, centres<first_edge + Field>()...);
  }

  template <int Node, class Combine>
  STENCILKIT_INLINE void finish(const Combine& fold, const run_of<typename Combine::state, run>& sums) {
    STENCILKIT_UNROLL
    for (int i = 0; i < run; ++i) set<Node>(i, fold.finish(sums[i]));
  }

  // This hands a node's results to the later levels, and to the later passes.
  template <int Node>
  STENCILKIT_INLINE void publish() const {
    constexpr int first = group::wired.nodes[Node].first_result, end = first + group::wired.nodes[Node].results;
    for_each_index<first, end>([&](auto value) { this->publish_value<decltype(value)::value>(); });
  }

  // A reduction leaves out what border::fixed has copied.
  template <int Edge, class Sink>
  STENCILKIT_INLINE void give(Sink& sink) const {
    const cuboid all = tile_.grown(tile_.work.layout.outputs);
    const margins ring = Sink::pixel_bytes == 0 ? tile_.work.layout.rings[Edge] : margins{};
    const cuboid taken = cuboid_at(corner_of(all) + point(ring.left, ring.up, ring.front),
                                   lengths_of(all) - point(ring.width() - 1, ring.height() - 1, ring.depth() - 1));
    const auto values = centres<Edge>();
    give_column<run>(sink, first_from(corner_of(all)), own_cells(taken), [&](int i) { return values[i]; });
  }

 private:
  template <int Node>
  STENCILKIT_INLINE auto& results() {
    return item<Node - group::first>(results_);
  }
  template <int Node, class Result>
  STENCILKIT_INLINE void set(int i, const Result& result) {
    results<Node>()[i] = passed_on(static_cast<const node_results<group, Node>*>(nullptr), result);
  }
  template <int Value>
  [[nodiscard]] STENCILKIT_INLINE auto value_at(int i) const {
    constexpr int maker = group::wired.values[Value].maker, place = Value - group::wired.nodes[maker].first_result;
    return item<place>(item<maker - group::first>(results_)[i]);
  }

  [[nodiscard]] STENCILKIT_INLINE point first_from(point origin) const {
    const point first = tile_.in_frame(x_, y_) - origin;
    return {first.x, first.y, Tile::has_planes ? first.z : 0};
  }

  // Each cell of `area` belongs to one run of one tile.
  [[nodiscard]] STENCILKIT_INLINE unsigned own_cells(const cuboid& area) const {
    const tiled_area& tiles = tile_.work.layout.tiles;
    constexpr bool has_halo = Level + 1 < group::schedule.levels;
    const unsigned in_tile = has_halo ? cells_within<run>({0, 0, tiles.tile_width, tiles.tile_height}, {x_, y_}) : ~0U;
    return fresh_ & in_tile & (tile_.is_inner ? ~0U : cells_within<run>(area, tile_.in_frame(x_, y_)));
  }

  template <int Value>
  STENCILKIT_INLINE void publish_value() const {
    using pixel_type = typename group::template pixel_type<Value>;
    constexpr bool is_buffered = group::schedule.is_buffered[Value];
    if constexpr (is_buffered)
      if (tile_.work.layout.buffers[Value].is_used)
        tile_.template buffer<Value>().from(x_, y_).template store<run, true>(
            fresh_, [&](int i) { return this->value_at<Value>(i); });
    if constexpr (constexpr bool leaves = group::schedule.leaves[Value]; is_buffered || leaves)
      if (const held_image& spill = tile_.work.layout.spills[Value]; rarely(spill.data != nullptr)) {
        auto sink = spill.template sink<pixel_type>();
        give_column<run>(sink, first_from(corner_of(spill.area)), own_cells(spill.area),
                         [&](int i) { return this->value_at<Value>(i); });
      }
  }

  template <int Edge>
  [[nodiscard]] STENCILKIT_INLINE auto centres() const {
    constexpr int value = group::wired.edges[Edge].value;
    constexpr route way = group::schedule.routes[Edge];
    if constexpr (way == route::memory) {
      return item<Edge>(loaded_);
    } else {
      run_of<wide_pixel<typename group::template pixel_type<value>>, run> all;
      STENCILKIT_UNROLL
      for (int i = 0; i < run; ++i)
        if constexpr (way == route::registers) all[i] = value_at<value>(i);
        else all[i] = tile_.template buffer<value>().from(x_, y_).load(0, i);
      return all;
    }
  }

  template <int Edge>
  [[nodiscard]] STENCILKIT_INLINE auto operand() const {
    constexpr edge wire = group::wired.edges[Edge];
    if constexpr (wire.reads_centre) return centres<Edge>();
    else return tile_.template buffer<wire.value>().from(x_, y_);
  }

  template <class Reach, class Pixel>
  static STENCILKIT_INLINE pixel_patch<Pixel, Reach> patch_at(const run_of<wide_pixel<Pixel>, run>& values, int i,
                                                              point position) {
    return {values[i], position};
  }
  template <class Reach, class Pixel, int Columns>
  static STENCILKIT_INLINE auto patch_at(cell_tile<Pixel, Columns> first, int i, point position) {
    return cell_patch<cell_tile<Pixel, Columns>, Reach>{first.from(0, i), position};
  }

  template <int Node, int Field, class Stage>
  [[nodiscard]] STENCILKIT_INLINE point position(int i) const {
    constexpr int value = group::wired.edges[group::wired.nodes[Node].first_edge + Field].value;
    using up = factor_of<Stage>;
    constexpr int stride = stride_of<Stage>;
    const node_place& node = tile_.work.layout.nodes[Node];
    const point own = tile_.real_output(node, x_, y_ + i);
    return tile_.template position<value>(
        node, {own.x * stride / up::x, own.y * stride / up::y, own.z * (reaches_along_z<Stage> ? stride : 1) / up::z});
  }

  // Under border::fixed, a result in the ring is centre(field, i) of the field in its own place.
  template <int Node, class Centre>
  STENCILKIT_INLINE void keep_ring(const Centre& centre) {
    constexpr node_wiring wires = group::wired.nodes[Node];
    const node_place& node = tile_.work.layout.nodes[Node];
    if (!rarely(node.has_ring)) return;
    point first = tile_.in_frame(x_, y_);
    cuboid computed = tile_.grown(node.computed);
    if (tile_.work.layout.wraps_x) first.x = computed.x;
    if (tile_.work.layout.wraps_y) computed.y = first.y, computed.height = run;
    const unsigned ring = ~cells_within<run>(computed, first);
    for_each_index<0, stencilkit::min(wires.results, wires.edges)>([&](auto field) {
      constexpr int place = decltype(field)::value;
      using result = type_at<place, node_results<group, Node>>;
      if constexpr (channels_of<result> == channels_of<decltype(centre(field, 0))>) {
        STENCILKIT_UNROLL
        for (int i = 0; i < run; ++i)
          if ((ring >> i & 1) != 0) item<place>(this->results<Node>()[i]) = as_passed<result>(centre(field, i));
      }
    });
  }

  template <int Node, class Stage, int... Field>
  STENCILKIT_INLINE void compute_window(const Stage& stage, numbers<Field...> /*fields*/) {
    constexpr int first_edge = group::wired.nodes[Node].first_edge;
    constexpr bool on_floats = !is_integer<scalar_of<typename group::template pixel_on<first_edge>>>;
    const auto operands = list_of(operand<first_edge + Field>()...);
    const auto all = run_of_results<run, on_floats>(stage, [&](const auto& form, int i) {
      return evaluate(form, 0, 0,
                      patch_at<reach_for<Stage, Field>, typename group::template pixel_on<first_edge + Field>>(
                          item<Field>(operands), i, this->position<Node, Field, Stage>(i))...);
    });
    STENCILKIT_UNROLL
    for (int i = 0; i < run; ++i) set<Node>(i, all[i]);

    constexpr bool may_have_ring =
        !is_centre_only<typename Stage::reach> ||
        (group::wired.values[group::wired.edges[first_edge + Field].value].is_shifted || ...);
    if constexpr (may_have_ring)
      keep_ring<Node>([&](auto field, int i) { return centre_of(item<decltype(field)::value>(operands), i); });
  }

  template <class Pixel>
  static STENCILKIT_INLINE Pixel centre_of(const run_of<Pixel, run>& values, int i) {
    return values[i];
  }
  template <class Pixel, int Columns>
  static STENCILKIT_INLINE auto centre_of(cell_tile<Pixel, Columns> first, int i) {
    return first.load(0, i);
  }

  template <int Node, class Steps>
  STENCILKIT_INLINE void finish_two_steps(const Steps& steps) {
    constexpr int edge_in = group::wired.nodes[Node].first_edge;
    const cell_tile<typename Steps::between, Tile::columns> rows{tile_.shared + tile_.work.layout.nodes[Node].offset};
    const auto all = steps.columns.template along<axis::y, run>(
        rows.from(x_, y_), [&](int i) { return this->position<Node, 0, centre_only>(i); });
    STENCILKIT_UNROLL
    for (int i = 0; i < run; ++i) set<Node>(i, all[i]);
    keep_ring<Node>([&](auto /*field*/, int i) { return this->operand<edge_in>().load(0, i); });
  }

  // A warp has every phase along x, so each thread computes them all from the same taps, and keeps its own.
  template <int Node, class Stage, int... Field, class... Patches>
  STENCILKIT_INLINE void compute_phases(const Stage& stage, point phase, numbers<Field...> /*fields*/,
                                        const Patches&... patches) {
    using up = factor_of<Stage>;
    for_each_index<0, up::x * up::y * up::z>([&](auto index) {
      constexpr int number = decltype(index)::value;
      using own = phase_constant<number % up::x, number / up::x % up::y, number / up::x / up::y>;
      if (own::z != phase.z) return;
      STENCILKIT_UNROLL
      for (int i = own::y; i < run; i += up::y) {
        const auto result = evaluate(stage, 0, 0,
                                     phased_patch<Patches, own>{{patches, 0, i / up::y * stride_of<Stage>, 0,
                                                                 this->position<Node, Field, Stage>(i)}}...);
        if (own::x == 0 || own::x == phase.x) this->set<Node>(i, result);
      }
    });
  }

  template <int Node, class Stage, int... Field>
  STENCILKIT_INLINE void compute_direct(const Stage& stage, numbers<Field...> fields) {
    using up = factor_of<Stage>;
    constexpr int first_edge = group::wired.nodes[Node].first_edge, stride = stride_of<Stage>;
    constexpr int rows = (run / up::y - 1) * stride + 1;
    const point cell = tile_.in_frame(x_, y_);
    const point coarse(floor_div<index_t>(cell.x, up::x), floor_div<index_t>(cell.y, up::y),
                       floor_div<index_t>(cell.z, up::z));
    const point phase = cell - coarse * spacing{up::x, up::y, up::z};
    const point centre =
        coarse * spacing{stride, stride, reaches_along_z<Stage> ? stride : 1} + tile_.work.layout.nodes[Node].phase;

    const auto images = list_of(
        tile_.template as_seen<std::integral_constant<int, group::wired.edges[first_edge + Field].value>::value>(
            item<first_edge + Field>(tile_.work.unbuffered))...);
    if ((fits_int(item<Field>(images).image.read.pitch) && ...) &&
        (tile_.is_inner || (is_clear<reach_for<Stage, Field>, rows>(item<Field>(images), centre) && ...)))
      compute_phases<Node>(stage, phase, fields, inner_patch<reach_for<Stage, Field>>(item<Field>(images), centre)...);
    else
      compute_phases<Node>(stage, phase, fields,
                           outer_patch<reach_for<Stage, Field>, rows>(item<Field>(images), centre)...);

    keep_ring<Node>([&](auto field, int i) {
      const auto& placed = item<decltype(field)::value>(images);
      const point at = centre - placed.corner + point(0, i / up::y * stride);
      return load_column_near_edge<1, Tile::has_planes>(placed.image, at)[0];
    });
  }

  template <class Reach, int Rows, class Pixel>
  static STENCILKIT_INLINE bool is_clear(const placed_image<Pixel>& placed, point centre) {
    const point first = centre - placed.corner - point(Reach::left, Reach::up, Reach::front);
    return lies_within(first.x, Reach::width, placed.image.x.size) &&
           lies_within(first.y, Rows + Reach::height - 1, placed.image.y.size) &&
           (!Tile::has_planes || lies_within(first.z, Reach::depth, placed.image.z.size));
  }
  template <class Reach, class Scalar, int Channels>
  static STENCILKIT_INLINE column_patch<Scalar, Channels, Reach> inner_patch(
      const placed_image<pixel<Scalar, Channels>>& placed, point centre) {
    const point at = centre - placed.corner;
    const auto& read = placed.image.read;
    return {read.on_plane({0, 0, Tile::has_planes ? at.z : 0}).address(at.x, at.y), static_cast<int>(read.pitch),
            read.plane_pitch};
  }
  template <class Reach, int Rows, class Pixel>
  static STENCILKIT_INLINE auto outer_patch(const placed_image<Pixel>& placed, point centre) {
    return volume_patch<const decltype(placed.image)&, Reach, 1, Rows, 1, true>(placed.image, centre - placed.corner);
  }

  const Tile& tile_;
  int x_, y_;
  unsigned fresh_;
  list<std::conditional_t<has_node<group::first + Offset>,
                          run_of<typename held_results<node_results<group, group::first + Offset>>::type, run>,
                          unused>...>
      results_;
  list<std::conditional_t<loads<AnyEdge>, run_of<wide_pixel<typename group::template pixel_on<AnyEdge>>, run>,
                          unused>...>
      loaded_;
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
