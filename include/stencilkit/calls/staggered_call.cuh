// `apply` comes here if src or dst is staggered.
#pragma once

#include <stencilkit/calls/checks.cuh>
#include <stencilkit/calls/field_steps.cuh>
#include <stencilkit/engines/cells/staggered_kernel.cuh>
#include <stencilkit/runtime/run_plan.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class Functor, class Sources, class Outputs, class File = this_file>
class staggered_call {
  using first = std::tuple_element_t<0, Sources>;

 public:
  staggered_call(const Functor& functor, const Sources& sources, const Outputs& outputs, const borders& border)
      : functor_(functor), sources_(sources), outputs_(outputs), border_(border) {
    if (shrinks(border, first::rank))
      refuse("staggered fields cannot have border::valid, since the extent of dst says which outputs exist");
    if constexpr (first::rank == 3) require_axes_for_volume(functor);
    each_field(outputs, [&](const auto& one, std::size_t /*index*/) { cells_ = hull(cells_, one.part.asked); });
    each_of_all([&](const auto& one, argument_name name) {
      require_well_formed(name, one.memory);
      if (lengths_of(one.part.asked) != lengths_of(one.part.whole().asked))
        refuse(name, " is a region, but staggered fields are whole views");
      each_of_all(
          [&](const auto& other, argument_name other_name) { require_near(name, one.part, other_name, other.part); });
      if (!has_int_offsets(steps_of(one.reader), size_of(one), sizeof(typename decltype(one.reader)::scalar)))
        refuse(name, " spans over 2^31 samples, which a staggered field may not");
    });

    computed_ = cells_;
    each_field(sources, [&](const auto& one, std::size_t index) {
      using kind = std::decay_t<decltype(one)>;
      if (one.memory.empty() && !cells_.empty()) refuse(from_[index], " is empty, but dst is not");
      if constexpr (has_own_border<kind>) require_outside_only(from_[index], one.border);
      require_constants_fit<typename kind::element>(border_of(one, border));
      // Past a fixed side, even the centre has left the field.
      const margins fixed = where_mode_is(border_mode::fixed, border_of(one, border), every_side);
      const cuboid inner = inset(one.part.asked, on_sides(fixed, reach_in_field(functor, index)));
      computed_ = clip(computed_, outset(inner, {0, 1 - fixed.right, 0, 1 - fixed.down, 0, 1 - fixed.back}));
    });
  }

  template <intent Intent, class Executor>
  launch_plan run(const Executor& where) const {  // NOLINT(modernize-use-nodiscard): `apply` drops the plan
    if (cells_.empty()) return {};
    check_memory(where);
    if (call_observer* const observer = observer_of<Intent>(where)) {
      describe_sources(*observer, sources_);
      describe_outputs(*observer, outputs_);
    }

    call_plan plan(where.device.model());
    const auto planner = planner_for<Intent, first::rank>(plan, where);
    if (!decltype(planner)::allows(strategy_kind::grid_stride) || Executor::has_shape || Executor::has_grid)
      refuse("staggered fields have one kernel, so they take no other strategy, patch or grid");
    planner.template require_runnable<typename decltype(stage_input_of(sources_))::template call_of<Functor>>();

    constexpr int threads = staggered_kernel::bounds.threads;
    const staggered_work work{{{cells_.width, cells_.height, cells_.depth}, threads},
                              cell_box<int>::of(cells_),
                              cell_box<int>::of(computed_),
                              first::stacks == stack::items};
    kernel_launch launch = launch_of(strategy_kind::grid_stride, {1, 1, false, threads}, work.blocks.count(),
                                     "the fields are staggered, so each cell gets a thread");
    launch.engine = "cells";
    planner.template add_as_is<staggered_kernel>(
        launch, work, functor_, sink(), sources(std::make_integer_sequence<int, std::tuple_size_v<Sources>>{}));
    return run_plan<Intent>(plan, where, footprints_of(sources_), footprints_of(outputs_));
  }

 private:
  template <class Visit>
  void each_of_all(const Visit& visit) const {
    each_field(sources_, [&](const auto& one, std::size_t index) { visit(one, from_[index]); });
    each_field(outputs_, [&](const auto& one, std::size_t index) { visit(one, to_[index]); });
  }

  template <class Field>
  static extent<3> size_of(const Field& one) {
    return {one.part.width, one.part.height, one.part.depth};
  }

  static void require_near(argument_name name, const image_part& one, argument_name other_name,
                           const image_part& other) {
    const index_t deepest = first::stacks == stack::items ? 0 : 1;
    if (one.width > other.width + 1 || one.height > other.height + 1 || one.depth > other.depth + deepest)
      refuse(name, " is ", first::size(one.width, one.height, one.depth), ", but ", other_name, " is ",
             first::size(other.width, other.height, other.depth),
             "; staggered fields differ by at most one along an axis");
  }

  template <class Field, class Others>
  static bool is_among(const Field& one, const Others& others) {
    bool found = false;
    for (const footprint& each : footprints_of(others)) found |= each == footprint(one.memory);
    return found;
  }

  template <class Executor>
  void check_memory(const Executor& where) const {
    const auto written = footprints_of(outputs_);
    each_field(sources_, [&](const auto& src, std::size_t index) {
      const footprint read(src.memory);
      for (std::size_t i = 0; i < written.size(); ++i)
        if (!reads_centre_only(functor_, src, index) || !(read == written[i]))
          require_apart(from_, index, read, to_, i, written[i], true);
    });
    each_field(outputs_, [&](const auto& dst, std::size_t index) {
      require_own_elements(to_[index], dst.memory);
      for (std::size_t j = 0; j < index; ++j) require_apart(to_, j, written[j], to_, index, written[index], false);
    });
    require_all_reachable(from_, sources_, where);
    require_all_reachable(to_, outputs_, where);
  }

  template <class Scalar, class Field, class Reader = decltype(Field::reader)>
  static auto memory_in(const Field& one) {
    return cell_memory<Scalar, Reader::channels, int, declared_channels<Reader> != 0>::of(steps_of(one.reader));
  }

  // Past its end, a field that is updated in place cannot repeat cells that other threads write. So it has zeros there.
  template <int... Place>
  [[nodiscard]] auto sources(std::integer_sequence<int, Place...> /*places*/) const {
    const auto source = [&](auto reach, const auto& one) {
      borders sides = border_of(one, border_);
      for (border_side* side : {&sides.right, &sides.bottom, &sides.back})
        if (is_among(one, outputs_) && side->mode() != border_mode::constant) *side = border::constant(0);
      const auto memory = memory_in<typename decltype(one.reader)::scalar>(one);
      using kind = std::decay_t<decltype(memory)>;
      return staggered_source<kind, decltype(reach)>{
          memory, side_constants<pixel_in<kind>>::of(sides), {size_of(one), sides}};
    };
    return list_of(source(reach_for<Functor, Place>{}, std::get<Place>(sources_))...);
  }

  // Under border::fixed, a field that is updated in place keeps its own ring.
  [[nodiscard]] auto sink() const {
    const auto part = [](const auto& one) {
      const auto memory = memory_in<scalar_of<typename std::decay_t<decltype(one)>::element>>(one);
      return staggered_sink<std::decay_t<decltype(memory)>>{memory, cell_box<int>::of(one.part.asked)};
    };
    unsigned in_place = 0;
    each_field(outputs_,
               [&](const auto& one, std::size_t index) { in_place |= is_among(one, sources_) ? 1U << index : 0; });
    const auto all = std::apply(
        [&](const auto&... each) { return zip_sink<decltype(part(each))...>{list_of(part(each)...), in_place}; },
        outputs_);
    if (lengths_of(computed_) != lengths_of(cells_) && !can_copy_from(all, static_cast<const Sources*>(nullptr)))
      refuse("border::fixed copies each field of dst from the field of src in its place, which needs as many channels");
    return all;
  }
  template <class Sink, class... Fields>
  static bool can_copy_from(const Sink& sink, const std::tuple<Fields...>* /*sources*/) {
    return can_copy<decltype(Fields::reader)...>(sink);
  }

  const Functor& functor_;
  const Sources& sources_;
  const Outputs& outputs_;
  const borders& border_;
  field_names from_{"src", std::tuple_size_v<Sources>}, to_{"dst", std::tuple_size_v<Outputs>};
  cuboid cells_, computed_;
};

template <intent Intent, class Functor, class Sources, class Outputs, class Where>
static auto apply_staggered(const Functor& functor, const Sources& sources, const Outputs& outputs,
                            const borders& border, const Where& where) {
  constexpr bool is_window =
      has_reach<Functor> && stride_of<Functor> == 1 && !upsamples<Functor> && !is_window_pair<Functor>;
  constexpr bool are_plain =
      pixels_in<Sources>::are_plain && pixels_in<Outputs>::are_plain && !has_complex_numbers<Functor, Sources, Outputs>;
  if constexpr (!is_window || !are_plain) {
    static_assert(never<Functor>, "stencilkit: staggered fields are real views or batches, and take one window or map");
    return launch_plan{};
  } else if constexpr (types_fit<Functor, false>(static_cast<Sources*>(nullptr), static_cast<Outputs*>(nullptr))) {
    probe_functor_on_host<Where, Functor, Sources>();
    return with_executor(where, [&](const auto& on) {
      return staggered_call<Functor, Sources, Outputs>(functor, sources, outputs, border).template run<Intent>(on);
    });
  } else {
    return launch_plan{};
  }
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
