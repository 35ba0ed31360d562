// Bounds inference: sizes go forwards through a graph, and the part that is needed of each value goes backwards.
//
// All values of one resolution lie in one frame, which is the image that they would fill if no border were valid.
//
//     +----------------------+
//     | frame                |     Branches that meet are cut to what their images have in common.
//     |  +----------------+  |
//     |  | image +------+ |  |     A value is computed only where it is needed.
//     |  |       |needed| |  |
#pragma once

#include <stencilkit/graph/stage_input.cuh>
#include <stencilkit/graph/wiring.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

struct value_bounds {
  point frame;             // its size
  point phase = {0};       // where strides have put its first cell
  cuboid image, asked;     // `asked` is what the sources' regions become
  cuboid covered = asked;  // the same, but rounded outwards at a stride, so that upsampling gives all of them back
  cuboid needed = {0, 0, 0, 0};         // it may pass the image, if the value has its own border
  cuboid counted = image;               // a reduction leaves out the rest, which border::fixed has copied
  point shift = {0};                    // of a shifted source
  rect offsets{0, 0, 1, 1};             // a loop shifts it further, by offsets within this
  const borders* own_border = nullptr;  // of a source
  bool follows_border = true;           // that of the stage, if only for one of the sources that it is a map of
  bool is_read_off_centre = false;      // on its way to dst
  spacing up = {1}, down = {1};         // the resolution changes by these on that way
  point wanted_frame = {0};
};

struct node_bounds {
  std::string (*name)();
  int number;
  const borders* given_border;
  spacing stride, factor;
  bool mirrors_outputs;
  rect offsets = {0, 0, 0, 0};  // of a shift

  borders border = border_mode::replicate;  // as it turns out
  margins reach{};                          // of all its fields, with their shifts
  point phase = {0};                        // output p is centred on input p * stride + phase, or on p / factor
  point largest_frame = {0};
  cuboid inputs = {0, 0, 0, 0};                // what its fields have in common
  cuboid outputs = inputs, computed = inputs;  // border::fixed copies the outputs that are not computed
  cuboid needed = inputs, read = inputs;       // of its outputs, and of its inputs

  [[nodiscard]] bool resamples() const { return !(stride == spacing{} && factor == spacing{}); }

  [[nodiscard]] bool has_ring() const { return !(where_mode_is(border_mode::fixed, border, reach) == margins{}); }

  [[nodiscard]] cuboid centres_of_needed() const {
    if (factor == spacing{}) return centres_of(needed, phase, stride);
    const point low(needed.x / factor.x, needed.y / factor.y, needed.z / factor.z);
    return cuboid_at(low, divided_up(corner_of(needed) + lengths_of(needed)) - low);
  }
  [[nodiscard]] point divided_up(point size) const {
    return {ceil_div<index_t>(size.x, factor.x), ceil_div<index_t>(size.y, factor.y),
            ceil_div<index_t>(size.z, factor.z)};
  }
  [[nodiscard]] std::string title() const { return number == 0 ? "dst" : text("stage ", number, " (", name(), ")"); }
};

// This is 1 on each side where `reach` is 0.
inline margins sides_without(margins reach) {
  const auto none = [](int length) { return length == 0 ? 1 : 0; };
  return {none(reach.left), none(reach.right), none(reach.up), none(reach.down), none(reach.front), none(reach.back)};
}

inline spacing times(spacing a, spacing b) {
  const auto product = [](index_t first, int second) {
    return static_cast<int>(stencilkit::min(first * second, 1 << 30));
  };
  return {product(a.x, b.x), product(a.y, b.y), product(a.z, b.z)};
}

inline borders mirrored_on_outputs(const borders& border) {
  return with_sides(border, where_mode_is(border_mode::reflect_101, border, {0, 1, 0, 1, 0, 1}), border_mode::reflect);
}

// The caller owns the arrays. It fills in the sources, each node's first members, and each edge's reach.
struct graph_bounds {
  wiring_ref wired;
  int rank;
  value_bounds* values;
  node_bounds* nodes;
  const margins* reaches;

  [[nodiscard]] const node_bounds& output() const { return nodes[wired.nodes.size() - 1]; }

  [[nodiscard]] bool resamples() const {
    bool any = false;
    for (int n = 0; n < wired.nodes.size(); ++n) any |= nodes[n].resamples();
    return any;
  }

  // If the graph upsamples and `dst` is not empty, that says whether the last size is odd.
  [[gnu::noinline]] void infer(point dst) const {
    bool upsamples = false;
    for (const node_wiring& node : wired.nodes) upsamples |= node.is_live && node.upsamples;
    if (upsamples) {
      find_images(false, false);
      choose_frames(dst);
    }
    find_images(true, !upsamples);
    find_needed();
  }

  // A map of a source that has its own border is computed outside its image too.
  [[nodiscard]] bool is_made_beyond_edges(int value) const {
    return wired.values[value].has_own_border && values[value].own_border == nullptr;
  }

  // How far an edge reads from the output's own place.
  [[nodiscard]] margins reach_of_edge(int e) const {
    const value_bounds& value = values[wired.edges[e].value];
    const rect& by = value.offsets;
    return shifted_by(reaches[e], value.shift + point(by.x, by.y)) |
           shifted_by(reaches[e], value.shift + point(by.x + by.width - 1, by.y + by.height - 1));
  }

 private:
  // Until it `is_final`, each size that is upsampled is the largest, and fields that meet take the least.
  void find_images(bool is_final, bool keeps_phase_of_region) const {
    for (int n = 0; n < wired.nodes.size(); ++n) {
      const node_wiring& wires = wired.nodes[n];
      if (!wires.is_live) continue;
      node_bounds& node = nodes[n];
      value_bounds made = meet(n, is_final);
      if (wires.kind == node_kind::shift) {
        made = values[wired.edges_of(n)[0].value];
        made.offsets = node.offsets;
      } else {
        choose_border(n, made);
        if (wires.upsamples) upsample(node, made, is_final);
        else step(node, made, keeps_phase_of_region);
        made.follows_border |= wires.results == 0 || !wired.values[wires.first_result].has_own_border;
      }
      node.outputs = made.image;
      node.needed = wires.kind == node_kind::output ? made.asked : cuboid{};
      for (int i = 0; i < wires.results; ++i) values[wires.first_result + i] = made;
    }
  }

  [[nodiscard]] value_bounds meet(int n, bool is_final) const {
    const array_ref<edge> edges = wired.edges_of(n);
    const value_bounds& first = values[edges[0].value];
    value_bounds all{first.frame, first.phase, first.image, first.asked, first.covered, {}, first.counted};
    all.follows_border = false;
    for (int i = 0; i < edges.size(); ++i) {
      const value_bounds& next = values[edges[i].value];
      if (is_final && (next.frame != first.frame || next.phase != first.phase))
        refuse_meeting(nodes[n], i, next, first);
      all.frame = least_of(all.frame, next.frame);
      all.image = clip(next.image, all.image);
      all.asked = clip(next.asked, all.asked);
      all.covered = clip(next.covered, all.covered);
      all.counted = common_part(next.counted, all.counted);
      all.follows_border |= next.follows_border;
    }
    nodes[n].inputs = all.image;
    return all;
  }

  [[noreturn, gnu::cold]] void refuse_meeting(const node_bounds& node, int field, const value_bounds& one,
                                              const value_bounds& first) const {
    const auto size = [&](const value_bounds& value) {
      const auto of = [&](point lengths) {
        return (rank < 3 && lengths.z != 1 ? text(lengths.z, " images of ") : "") +
               size_text(rank, lengths.x, lengths.y, lengths.z);
      };
      const point held = lengths_of(value.image);
      return of(held) + (held == value.frame ? "" : text(" (which border::valid leaves of ", of(value.frame), ")"));
    };
    if (one.frame == first.frame)
      refuse(node.title(), " gets fields that do not meet: strides have centred field ", field,
             " on other pixels than field 0");
    refuse(node.title(), " gets fields that do not meet: field ", field, " is ", size(one), ", but field 0 is ",
           size(first));
  }

  // A side is valid or fixed only if a field that has no border of its own reaches there.
  void choose_border(int n, const value_bounds& inputs) const {
    node_bounds& node = nodes[n];
    const node_wiring& wires = wired.nodes[n];
    margins following;
    node.reach = {};
    for (int e = wires.first_edge; e < wires.end_edge(); ++e) {
      node.reach = node.reach | reach_of_edge(e);
      if (values[wired.edges[e].value].follows_border) following = following | reach_of_edge(e);
    }
    const borders& given = *node.given_border;
    const margins cutting =
        where_mode_is(border_mode::valid, given, every_side) + where_mode_is(border_mode::fixed, given, every_side);
    node.border = with_sides(given, on_sides(cutting, sides_without(following)), border_mode::replicate);
    if (const borders* const own = values[wired.edges_of(n)[0].value].own_border;
        own != nullptr && wires.edges == 1 && !inputs.follows_border)
      node.border = *own;
    if (node.mirrors_outputs) node.border = mirrored_on_outputs(node.border);

    const margins fixed = where_mode_is(border_mode::fixed, node.border, node.reach);
    for (const edge& input : wired.edges_of(n))
      if (wired.values[input.value].follows_offsets && !(fixed == margins{}))
        refuse(node.title(), " reads the shifted field of over_shifts, so its border cannot be fixed");
  }

  void step(node_bounds& node, value_bounds& value, bool keeps_phase_of_region) const {
    const point origin = corner_of(value.image);
    const image_part given{value.image.width, value.image.height, seen_from(origin, value.asked), value.image.depth};
    const bool in_phase = keeps_phase_of_region && !value.asked.empty();
    const output_area all =
        outputs_of(rank, in_phase ? all_in_phase(given, node.reach, node.stride, node.border) : given.whole(),
                   node.reach, node.stride, node.border, false);
    const spacing& by = node.stride;
    const point centre = origin + all.first_centre, first(centre.x / by.x, centre.y / by.y, centre.z / by.z);
    node.phase = centre - first * by;
    const auto outputs_in = [&](const cuboid& centres) {
      return by == spacing{} ? centres : outputs_centred_in(clip(centres, node.inputs), node.phase, by);
    };
    node.computed = outputs_in(computed_centres(node));
    value.counted = outputs_in(counted_centres(node, value));

    const cuboid frame = outputs_centred_in(cuboid_at({0}, value.frame), node.phase, by);
    value.frame = lengths_of(frame);
    value.phase = value.phase + node.phase;
    value.image = cuboid_at(first, {all.width, all.height, all.depth});
    value.asked = clip(outputs_centred_in(value.asked, node.phase, by), value.image);
    const cuboid outwards =
        value.covered.empty() ? value.covered : outset(value.covered, {by.x - 1, 0, by.y - 1, 0, by.z - 1, 0});
    value.covered = clip(outputs_centred_in(outwards, node.phase, by), value.image);
  }

  static void upsample(node_bounds& node, value_bounds& value, bool is_final) {
    const spacing& by = node.factor;
    const point most = value.frame * by;
    const auto chosen = [&](index_t wanted, index_t largest, int factor) {
      return is_final && largest > 0 ? clamp<index_t>(wanted, largest - factor + 1, largest) : largest;
    };
    const point wanted = node.largest_frame;
    value.frame = {chosen(wanted.x, most.x, by.x), chosen(wanted.y, most.y, by.y), chosen(wanted.z, most.z, by.z)};
    const auto finer = [&](const cuboid& area) {
      return clip(cuboid_at(corner_of(area) * by, lengths_of(area) * by), cuboid_at({0}, value.frame));
    };
    const cuboid centres = inset(value.image, where_mode_is(border_mode::valid, node.border, node.reach));
    node.computed = finer(computed_centres(node));
    value.counted = finer(counted_centres(node, value));
    value.image = finer(centres);
    value.asked = value.covered = clip(finer(value.covered), value.image);
  }

  // A length may be negative, so that the items of a list can grow from it.
  static cuboid computed_centres(const node_bounds& node) {
    return inset(node.inputs, where_mode_is(border_mode::valid, node.border, node.reach) +
                                  where_mode_is(border_mode::fixed, node.border, node.reach));
  }

  // On each side, the last stage that reaches there decides.
  static cuboid counted_centres(const node_bounds& node, const value_bounds& inputs) {
    return inset(computed_centres(node),
                 on_sides(sides_without(node.reach), margins_between(node.inputs, inputs.counted)));
  }

  // The size that dst or a meeting wants goes back to the windows that upsample.
  void choose_frames(point dst) const {
    for (int v = 0; v < wired.values.size(); ++v) values[v].wanted_frame = values[v].frame;
    for (int n = wired.nodes.size() - 1; n >= 0; --n) {
      const node_wiring& wires = wired.nodes[n];
      if (!wires.is_live) continue;
      node_bounds& node = nodes[n];
      point wanted = values[wired.edges_of(n)[0].value].frame;
      if (wires.kind == node_kind::output) {
        for (const edge& input : wired.edges_of(n)) wanted = least_of(wanted, values[input.value].frame);
        if (dst != point()) wanted = least_of(wanted, wanted + dst - lengths_of(node.needed));
      } else if (node.stride == spacing{}) {
        wanted = values[wires.first_result].wanted_frame;
        for (int i = 1; i < wires.results; ++i) wanted = least_of(wanted, values[wires.first_result + i].wanted_frame);
        node.largest_frame = wanted;
        wanted = node.divided_up(wanted);
      } else {
        for (const edge& input : wired.edges_of(n)) wanted = least_of(wanted, values[input.value].frame);
      }
      for (const edge& input : wired.edges_of(n))
        values[input.value].wanted_frame = least_of(values[input.value].wanted_frame, wanted);
    }
  }

  void find_needed() const {
    for (int n = wired.nodes.size() - 1; n >= 0; --n) {
      const node_wiring& wires = wired.nodes[n];
      if (!wires.is_live) continue;
      node_bounds& node = nodes[n];
      bool is_off_centre = node.resamples();
      spacing up = node.factor, down = node.stride;
      for (int i = 0; i < wires.results; ++i) {
        node.needed = hull(node.needed, values[wires.first_result + i].needed);
        is_off_centre |= values[wires.first_result + i].is_read_off_centre;
        if (const value_bounds& result = values[wires.first_result + i]; !result.needed.empty()) {
          up = times(result.up, node.factor);
          down = times(result.down, node.stride);
        }
      }
      if (node.needed.empty()) continue;

      const bool shifts = wires.kind == node_kind::shift;
      const cuboid wanted = shifts ? node.needed : outset(node.centres_of_needed(), node.reach);
      node.read = shifts ? wanted : pixels_behind(wanted, node.inputs, node.border);
      if (const int first = wired.edges_of(n)[0].value; !shifts && wires.edges == 1 && is_made_beyond_edges(first))
        node.read = clip(
            wanted, inset(outset(node.inputs, node.reach), where_mode_is(border_mode::fixed, node.border, node.reach)));
      for (int e = wires.first_edge; e < wires.end_edge(); ++e) {
        const int v = wired.edges[e].value;
        values[v].needed = hull(values[v].needed, wired.values[v].has_own_border ? wanted : node.read);
        values[v].up = up;
        values[v].down = down;
        values[v].is_read_off_centre |= is_off_centre || shifts || !(reach_of_edge(e) == margins{});
      }
    }
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
