// One level's way through one stage: it joins the stage's ring, and the level in the middle of the ring is computed.
#pragma once

#include <stencilkit/engines/pipeline/thread_group.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// The last few levels that reached a stage: a thread's cells, and their halo across the march.
// If the loop is unrolled by a multiple of its depth, the levels take turns in their registers. Else they move.
template <class Group, class Stage, int Unrolled>
struct level_ring {
  using reach = typename Stage::reach;
  using value = typename Stage::value;
  static constexpr int radius = radii_of(Group::is_3d, margins_of<reach>()).levels, depth = 2 * radius + 1;
  static constexpr int above = Group::is_3d ? reach::up : 0, below = Group::is_3d ? reach::down : 0;
  static constexpr bool rotates = Unrolled % depth == 0, has_halo = reach::width > 1 || above + below > 0;

  struct level {
    value at[above + Group::height + below][reach::width - 1 + Group::width];
  };
  level levels[depth];

  // `turn` counts within the unrolled loop, and `offset` from the middle.
  static STENCILKIT_INLINE constexpr int slot(int turn, int offset) {
    return rotates ? (turn + depth - radius + offset) % depth : radius + offset;
  }

  STENCILKIT_INLINE void fill(const value& with) {
    constexpr int rows = above + Group::height + below, columns = reach::width - 1 + Group::width;
    STENCILKIT_UNROLL
    for (int i = 0; i < depth * rows * columns; ++i)
      levels[i / columns / rows].at[i / columns % rows][i % columns] = with;
  }

  // Makes room for a level.
  STENCILKIT_INLINE void advance() {
    STENCILKIT_UNROLL
    for (int i = 1; i < (rotates ? 0 : depth); ++i) levels[i - 1] = levels[i];
  }

  template <class Read>
  STENCILKIT_INLINE void set_newest(int turn, const Read& read) {
    STENCILKIT_UNROLL
    for (int row = -above; row < Group::height + below; ++row) {
      STENCILKIT_UNROLL
      for (int x = -reach::left; x < Group::width + reach::right; ++x)
        levels[slot(turn, radius)].at[row + above][x + reach::left] = read(x, row);
    }
  }

  // A level that arrives from beyond the last becomes the one that it mirrors, which is still in the ring.
  template <class Cells>
  STENCILKIT_INLINE void mirror_end(int turn, int levels_back, Cells& arriving) const {
    STENCILKIT_UNROLL
    for (int back = 1; back < depth; ++back) {
      STENCILKIT_UNROLL
      for (int i = 0; i < Group::height * Group::width; ++i)
        copy_if(back == levels_back,
                levels[slot(turn, radius - back)].at[above + i / Group::width][reach::left + i % Group::width],
                arriving.at[i / Group::width][i % Group::width]);
    }
  }

  // When the first level is in the middle, those before it become the ones that they mirror.
  STENCILKIT_INLINE void mirror_start(int turn, const pipeline_axis& axis) {
    constexpr int columns = reach::width - 1 + Group::width;
    STENCILKIT_UNROLL
    for (int to = -radius; to < 0; ++to) {
      STENCILKIT_UNROLL
      for (int from = 0; from <= radius; ++from) {
        if (from != 0 && from != -to && from != -to - 1) continue;
        STENCILKIT_UNROLL
        for (int i = 0; i < (above + Group::height + below) * columns; ++i)
          copy_if(from == axis.mirrored(to), levels[slot(turn, from)].at[i / columns][i % columns],
                  levels[slot(turn, to)].at[i / columns][i % columns]);
      }
    }
  }

  static STENCILKIT_INLINE void copy_if(bool wanted, const value from, value& to) {
    STENCILKIT_UNROLL
    for (int c = 0; c < channels_of<value>; ++c) to[c] = wanted ? +from[c] : +to[c];
  }

  struct patch {
    using scalar = typename Stage::scalar;
    using reach = typename Stage::reach;
    static constexpr int channels = channels_of<value>;

    const level_ring& ring;
    int turn;

    STENCILKIT_INLINE auto operator()(int x, int y, int z, int c) const {
      return ring.levels[slot(turn, Group::is_3d ? z : y)].at[Group::is_3d ? y + above : 0][x + reach::left][c];
    }
  };
};

// What a stage passes on.
template <class Passed, class Result>
STENCILKIT_INLINE auto passed_as(const Result& result) {
  if constexpr (std::is_void_v<Passed>) return result;
  else return convert<widened<Passed>>(saturate<pixel<Passed, channels_of<Result>>>(result));
}

struct plane_and_step {
  point plane;   // the z or the item of an image in a stack
  int step = 0;  // within the pass
};

// Unless it Checks, a suspect result is found later, as a quick form that reads one gives another.
template <class Group, class Stage, bool Checks, bool Narrows = true>
class stage_advance {
  template <class Value>
  using values_of = typename Group::template each<typename Group::template cells<Value>>;
  using value = typename Stage::value;
  using passed = std::conditional_t<Narrows, typename Stage::passed, void>;

 public:
  STENCILKIT_INLINE stage_advance(Group& group, const Stage& stage, plane_and_step when)
      : group_(group), stage_(stage), when_(when) {}

  // What the stage passes on from a ring that was filled before the march.
  template <class Ring, class... Sides>
  [[nodiscard]] STENCILKIT_INLINE auto first_output(const Ring& ring, int thread, const Sides&... sides) const {
    const pipeline_coord first = group_.cell_of(thread, group_.corner.levels);
    return output(typename Ring::patch{ring, 0}, first, 0, 0, patch_of(sides, first)...);
  }

  // Takes in level `level`, and calls next(results) with those of the level that is the ring's radius before it.
  // ring_of(thread) gives a thread's ring. `sides` are the other fields, which are read from memory as needed.
  // While the ring `is_filling`, its results would be dropped, so there are none.
  template <class RingOf, class Next, class... Sides>
  STENCILKIT_INLINE void run(values_of<value>& values, int level, int turn, bool is_filling, const RingOf& ring_of,
                             const Next& next, const Sides&... sides) const {
    using ring = std::decay_t<decltype(ring_of(0))>;
    const pipeline_axis& march = group_.work.axes.levels;
    group_.block.each_thread([&](int thread) {
      ring_of(thread).advance();
      if constexpr (Group::at_edge && ring::radius > 0)
        if (rarely(level >= march.size))
          ring_of(thread).mirror_end(turn, level - march.mirrored(level), values[thread]);
    });
    if constexpr (Group::at_edge && Stage::takes_constants)
      if (rarely(group_.work.has_constant)) set_constants(values, level);
    if constexpr (ring::has_halo) group_.template publish<value>(values);

    const int middle = level - ring::radius;
    group_.block.each_thread([&](int thread) {
      ring& kept = ring_of(thread);
      kept.set_newest(turn, [&](int x, int row) { return group_.template neighbour<value>(values, thread, x, row); });
      if constexpr (Group::at_edge && ring::has_halo)
        if (rarely(group_.is_cut(thread)))
          kept.set_newest(turn, [&, mine = hide_from_optimizer(thread)](int x, int row) {
            return group_.template through_mirror<value>(mine, x, row);
          });
      if constexpr (Group::at_edge && ring::radius > 0)
        if (rarely(middle == 0)) kept.mirror_start(turn, march);
    });
    if (is_filling) return;

    values_of<decltype(output(typename ring::patch{ring_of(0), 0}, {}, 0, 0, patch_of(sides, {})...))> all;
    group_.block.each_thread([&](int thread) {
      const pipeline_coord first = group_.cell_of(thread, middle);
      compute(all[thread], typename ring::patch{ring_of(thread), turn}, first, patch_of(sides, first)...);
    });
    next(all);
  }

 private:
  STENCILKIT_INLINE void set_constants(values_of<value>& values, int level) const {
    const auto& axes = group_.work.axes;
    group_.block.each_thread([&](int thread) {
      const pipeline_coord first = group_.cell_of(hide_from_optimizer(thread), level);
      const auto &low = stage_.low_constant, &high = stage_.high_constant;
      STENCILKIT_UNROLL
      for (int i = 0; i < Group::width * Group::height * channels_of<value>; ++i) {
        const int c = i % channels_of<value>, x = i / channels_of<value> % Group::width;
        const int row = i / channels_of<value> / Group::width;
        auto& each = values[thread].at[row][x][c];
        each = axes.x.overlay(each, first.x + x, low.x[c], high.x[c]);
        if (Group::is_3d) each = axes.rows.overlay(each, first.rows + row, low.rows[c], high.rows[c]);
        each = axes.levels.overlay(each, level, low.levels[c], high.levels[c]);
      }
    });
  }

  template <class Side>
  static STENCILKIT_INLINE auto patch_of(const Side& side, pipeline_coord first) {
    const point at = point_at(Group::is_3d, first);
    if constexpr (Group::at_edge) return side.template around<Group::width, Group::height, 1, false, true>(at);
    else return side.template inside<Group::width, 1, 1, (Group::plain && !Group::shifts_rows)>(at);
  }

  template <class Results, class Patch, class... Others>
  STENCILKIT_INLINE void compute(Results& all, const Patch& ring, pipeline_coord first, const Others&... others) const {
    STENCILKIT_UNROLL
    for (int i = 0; i < Group::width * Group::height; ++i)
      all.at[i / Group::width][i % Group::width] = output(ring, first, i % Group::width, i / Group::width, others...);

    using result = std::decay_t<decltype(all.at[0][0])>;
    constexpr bool has_ring = sizeof...(Others) > 0 || !is_centre_only<typename Stage::reach>;
    if constexpr (Group::at_edge && Stage::may_copy && has_ring && !is_list<result> &&
                  channels_of<result> == channels_of<value>) {
      if (rarely(group_.work.has_fixed))
        keep_fixed(all, ring,
                   {hide_from_optimizer(first.x), Group::is_3d ? hide_from_optimizer(first.rows) : 0, first.levels});
    }
  }

  template <class Results, class Patch>
  STENCILKIT_INLINE void keep_fixed(Results& all, const Patch& ring, pipeline_coord first) const {
    STENCILKIT_UNROLL
    for (int i = 0; i < Group::width * Group::height * channels_of<value>; ++i) {
      const int c = i % channels_of<value>, x = i / channels_of<value> % Group::width;
      const int row = i / channels_of<value> / Group::width;
      const pipeline_coord at{first.x + x, first.rows + row, first.levels}, in = nearest_computed(at);
      const bool computed = ((at.x ^ in.x) | (at.rows ^ in.rows) | (at.levels ^ in.levels)) == 0;
      const auto copied = widen(saturate<typename Stage::passed>(ring(x, row, 0, c)));
      all.at[row][x][c] = computed ? all.at[row][x][c] : copied;
    }
  }

  // Cells outside are computed too, and dropped. They get the position of one inside, which is safe to index with.
  template <class Patch, class... Others>
  STENCILKIT_INLINE auto output(const Patch& ring, pipeline_coord first, int x, int row,
                                const Others&... others) const {
    const pipeline_coord at = nearest_computed(group_.stored({first.x + x, first.rows + row, first.levels}));
    const point place = point_at(
        Group::is_3d, {at.x - stage_.corner.x, at.rows - stage_.corner.rows, at.levels - stage_.corner.levels});
    [[maybe_unused]] const point shift =
        point_at(Group::is_3d, {at.x - first.x, at.rows - first.rows, at.levels - first.levels});
    const auto result_of = [&](const auto& functor) {
      // Windows that carry a step would cost a chain registers, and with them a quarter of its resident blocks.
      if constexpr (Group::steps == 1)
        return evaluate(functor, 0, 0, centred_patch<Patch>{ring, x, row, 0, place + when_.plane},
                        centred_patch<Others>{others, x, row, 0, others.origin + shift}...);
      else
        return evaluate_in_step(when_.step, functor,
                                window_on(centred_patch<Patch>{ring, x, row, 0, place + when_.plane}),
                                window_on(centred_patch<Others>{others, x, row, 0, others.origin + shift})...);
    };
    if constexpr (Stage::runs_quick && !Group::careful) {
      const auto result = result_of(quick_form_of(stage_.functor));
      if constexpr (Checks) group_.has_suspects |= is_suspect(result);
      return passed_as<passed>(result);
    } else {
      return passed_as<passed>(result_of(stage_.functor));
    }
  }

  [[nodiscard]] STENCILKIT_INLINE pipeline_coord nearest_computed(pipeline_coord at) const {
    if constexpr (!Group::at_edge) return at;
    else
      return {within(at.x, stage_.first.x, stage_.end.x),
              Group::is_3d ? within(at.rows, stage_.first.rows, stage_.end.rows) : 0,
              within(at.levels, stage_.first.levels, stage_.end.levels)};
  }

  Group& group_;
  const Stage& stage_;
  plane_and_step when_;
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
