// One stage on any input: several fields, a batch or a volume.
#pragma once

#include <stencilkit/graph/stage_input.cuh>
#include <stencilkit/plan/brick_planner.cuh>
#include <stencilkit/plan/run_stage.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// Whether slices depend on each other.
template <class Schedule, class Input, class... Stages>
inline constexpr bool couples_slices =
    Schedule::stacks == stack::slices && (Input::has_shifts || ... || reaches_along_z<Stages>);

template <class Shape, bool Marches, int InBlock>
struct brick_tuning : Shape {
  static constexpr bool marches = Marches;
  static constexpr int bricks_in_block = InBlock;
};

template <bool Wide, class Schedule, class Functor, class Sink, class... Sources>
struct fitted_bricks {
  static constexpr bool any_grid = Schedule::any_grid;
  static constexpr workload work = workload_of<3, Functor, Sink, Sources...>();
  static constexpr fitted_shape fitted = Schedule::shaped ? fit_bricks<typename Schedule::shape>(work, any_grid)
                                                          : fitted_shape{tuning::bricks(work, Wide, any_grid)};
  static constexpr variant shape = fitted.shape;
  static constexpr bool marches = tuning::bricks_march(work, shape.in_registers, any_grid) && shape.patch_depth == 1;
};

template <class Schedule, class Functor, class Sink, class... Sources>
void run_bricks([[maybe_unused]] const Schedule& on, const output_area& area, const Functor& functor, const Sink& sink,
                const Sources&... sources) {
  require_readable(Schedule::forced, source_kind::memory);
  [[maybe_unused]] const auto attempt = [&](auto wide) {
    using bricks = fitted_bricks<decltype(wide)::value, Schedule, Functor, Sink, Sources...>;
    using tuned = brick_tuning<by_shape<bricks>, bricks::marches,
                               Schedule::any_grid ? stencilkit::min(tuning::threads, bricks::shape.threads)
                                                  : bricks::shape.threads>;
    const auto planned = unpack(parts_of(sink), [&](const auto&... parts) {
      return plan_bricks(tuned::shape, tuned::bricks_in_block, tuned::marches, area,
                         {parts.place()..., sources.place()...});
    });
    if (planned) on.template launch<brick_kernel<tuned>>(*planned, functor, sink, sources...);
    return planned.has_value();
  };
  constexpr bool may_be_wide = !Schedule::is_cpu && (has_narrow_scalars<Sources, Sink> && ...);
  constexpr fitted_shape fitted = fitted_bricks<true, Schedule, Functor, Sink, Sources...>::fitted;
  if constexpr (Schedule::forced != strategy_kind::automatic && Schedule::forced != strategy_kind::grid_stride) {
    refuse("strategy::", name(Schedule::forced), " cannot serve: the window reaches along z");
  } else if constexpr (!Schedule::shaped) {
    if constexpr (may_be_wide)
      if (attempt(std::true_type{})) return;
    attempt(std::false_type{});
  } else if constexpr (fitted.obstacle != nullptr || !may_be_wide) {
    refuse_shape(Schedule::forced, may_be_wide ? fitted.obstacle : takes_no_shape);
  } else {
    if (!attempt(std::true_type{})) refuse_shape(Schedule::forced, "the rows are not aligned for wide accesses");
    on.note_shape(fitted.shape);
  }
}

template <bool Full, class Schedule, class Input, class Sink, class Stage>
void run_alone(const Schedule& on, const Input& input, const borders& border, const Sink& sink, const Stage& stage);

// With y and z swapped, the x-z planes are a stack of images like any other.
template <bool Full, class Schedule, class Input, class Sink, class Stage>
void run_volume(const Schedule& on, const Input& input, const borders& border, const Sink& sink,
                const xz_stage<Stage>& xz) {
  auto reader = std::get<0>(input.fields).reader;
  std::swap(reader.pitch, reader.plane_pitch);
  const image_part& part = input.part;
  const cuboid& asked = part.asked;
  const image_part turned{
      part.width, part.depth, {asked.x, asked.z, asked.y, asked.width, asked.depth, asked.height}, part.height};
  run_alone<Full>(on, plain_input(reader, turned), border.y(border.front, border.back), sink.swap_yz(), xz.stage);
}

template <bool Full, class Schedule, class Input, class Sink, class Slices, class Depth>
void run_volume(const Schedule& on, const Input& input, const borders& border, const Sink& sink,
                const separable_volume<Slices, Depth>& filter) {
  using between = typename Input::template output_of<Slices>;
  const output_area area = outputs_of(3, input.part, filter.reach(), 1, border, Full);
  if (area.copies()) {
    const remainder_3d cells = remainder_round(area.computed, area.width, area.height, area.depth);
    input.template with_volumes<centre_only>(border, area.first_centre, [&](const auto& source) {
      on.flat().template launch<shell_copy_kernel>(plan_cells(cells, "border::fixed copies the outer shell"), 0, sink,
                                                   source);
    });
  }
  if (area.computed.empty()) return;

  borders inner = border;
  for (border_side* side : {&inner.left, &inner.right, &inner.top, &inner.bottom, &inner.front, &inner.back})
    if (side->mode() == border_mode::fixed) *side = border_mode::valid;
  for (border_side* side : {&inner.front, &inner.back}) {
    if (side->mode() != border_mode::constant) continue;
    between filtered{};
    for (int c = 0; c < channels_of<between>; ++c) {
      const auto constant = widen(side->value<scalar_of<typename Input::first_field::value>>(c));
      filtered[c] = static_cast<scalar_of<between>>(filter.gain * static_cast<long double>(constant));
    }
    *side = border_side(filtered);
  }

  Input every_slice = input;
  every_slice.part.asked = {input.part.asked, 0, input.part.depth};
  const output_area flat = outputs_of(3, every_slice.part, reach_of(filter.slices), 1, inner, Full);
  const auto scratch =
      on.over(flat.depth).template take_image<scalar_of<between>, channels_of<between>>(flat.width, flat.height);
  run_alone<Full>(on, every_slice, inner, scratch.sink, filter.slices);
  const cuboid columns(0, 0, input.part.asked.z, flat.width, flat.height, input.part.asked.depth);
  run_alone<Full>(on, plain_input(scratch.reader(), {flat.width, flat.height, columns, flat.depth}), inner,
                  sink.from({area.computed.x, area.computed.y, area.computed.z}), filter.depth);
}

template <class Sink, class... Sources>
void require_copies_fit(const output_area& area, const Sink& sink, const Sources&... /*sources*/) {
  if (area.copies() && !can_copy<Sources...>(sink))
    refuse("border::fixed copies each field of dst from the same field of src, which needs as many channels");
}

template <bool Full, class Schedule, class Input, class Sink, class Stage>
void run_alone(const Schedule& on, const Input& input, const borders& border, const Sink& sink, const Stage& stage) {
  if constexpr (std::is_base_of_v<unbound_volume_stage, Stage>) {
    if constexpr (Schedule::shaped) refuse_shape(Schedule::forced, takes_no_shape);
    else
      run_volume<Full>(on, input, border, sink,
                       stage.template for_pixels<scalar_of<typename Input::first_field::value>>());
  } else {
    const output_area area =
        outputs_of(Schedule::view_rank, input.part, input.reach_of_all(stage), stride_of<Stage>, border, Full);
    if (area.empty()) return;
    if constexpr (has_reach<Stage>) on.template require_runnable<typename Input::template call_of<Stage>>();
    if constexpr (couples_slices<Schedule, Input, Stage>) {
      input.template with_volumes<Stage, Full>(border, area.first_centre, [&](const auto&... sources) {
        require_copies_fit(area, sink, sources...);
        run_bricks(on.flat(), area, stage, sink, sources...);
      });
    } else if constexpr (Input::is_plain && !is_zip_sink<Sink>) {
      run_stage<Full>(on.over(area.depth), stage, input.first_image(border), area, sink);
    } else {
      input.template with_images<Stage>(border, area.first_centre, [&](const auto&... sources) {
        require_copies_fit(area, sink, sources...);
        on.over(area.depth).launch_window(area, stage, sink, sources...);
      });
    }
  }
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
