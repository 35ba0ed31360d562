// This plans a call that has strided fields. It follows the axis whose stride is one element:
//
//     x               The fields are rows, or planes of rows, so the usual kernels take them as they are.
//     the last axis   The stages are transposed, and then the same holds.
//     the channels    Threads go across them.
//
// Any other field goes through a packed copy. The results are those of packed fields.
#pragma once

#include <stencilkit/core/remapped.cuh>
#include <stencilkit/plan/grouping.cuh>
#include <stencilkit/plan/packer.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// These are the readers and the sinks of a call.
template <class... Fields>
struct field_types {
  static constexpr bool any_strided = ((declared_channels<Fields> != 0) || ...);
  static constexpr bool any_count = ((declared_channels<Fields> == any_channels) || ...);
  static constexpr bool all_whole_pixels = ((declared_channels<Fields> == 1) && ...);
  static constexpr bool all_planar = ((declared_channels<Fields> > 1) && ...);
};

template <class Input, class Sink>
struct fields_of;
template <class... Fields, class Sink>
struct fields_of<stage_input<Fields...>, Sink>
    : std::conditional_t<reduces<Sink>, field_types<typename Fields::reader_type...>,
                         field_types<typename Fields::reader_type..., Sink>> {};
template <class... Fields, class... Parts>
struct fields_of<stage_input<Fields...>, zip_sink<Parts...>> : field_types<typename Fields::reader_type..., Parts...> {
};

template <class Input, class Sink, class Test>
bool all_fields(const Input& input, const Sink& sink, const Test& test) {
  const bool sources = std::apply([&](const auto&... each) { return (test(each.reader) && ...); }, input.fields);
  if constexpr (reduces<Sink>) return sources;
  else return sources && unpack(parts_of(sink), [&](const auto&... each) { return (test(each) && ...); });
}

template <class Frame, class... Stages>
auto stages_in_frame(const std::tuple<const Stages&...>& stages, const Frame& frame) {
  return std::apply([&](const Stages&... each) { return chain_of(std::make_tuple(stage_in_frame(each, frame)...)); },
                    stages);
}

template <class Planner, class Input, class Sink, class Stages, class Use>
void plan_on_rows(const Planner& planner, const Input& input, const borders& border, const Sink& sink,
                  const Stages& stages, extent<3> outputs, const Use& use) {
  packer<Planner> copies(planner, 0);
  const auto rows =
      change_readers(input, [&](const auto& reader) { return as_rows(copies, reader, size_of_parent(input.part)); });
  const auto to = change_parts(
      sink, [&](const auto& part, bool keeps_values) { return into_rows(copies, part, outputs, keeps_values); });
  use(planner, rows, border, to, stages);
  copies.finish();
}

// The channels of an image become the items of a batch. Those of a volume take turns.
template <class Planner, class Input, class Sink, class Stages, class Use>
void plan_on_planes(const Planner& planner, const Input& input, const borders& border, const Sink& sink,
                    const Stages& stages, extent<3> outputs, index_t channels, const Use& use) {
  constexpr bool is_volume = Planner::view_rank == 3;
  static_assert(!is_volume || !reduces<Sink>,
                "stencilkit: reduce takes a volume's channels only if their count is known at compile time");
  packer<Planner> copies(planner, channels);
  const auto planar = change_readers(input, [&](auto reader) {
    static_cast<strided_memory&>(reader) = copies.source(reader, size_of_parent(input.part));
    return reader;
  });
  const auto planar_sink = change_parts(sink, [&](auto part, bool keeps_values) {
    static_cast<strided_memory&>(part) = copies.destination(part, outputs, keeps_values);
    return part;
  });

  const index_t together = is_volume ? 1 : channels;
  for (index_t first = 0; first < channels; first += together) {
    const auto planes_of = [&](strided_memory memory) {
      memory.data += first * memory.steps[strided_memory::channel_axis];
      if (together > 1) memory.steps[2] = memory.steps[strided_memory::channel_axis];
      return memory;
    };
    auto planes = change_readers(planar, [&](const auto& reader) {
      return rows_to_read<typename std::decay_t<decltype(reader)>::scalar, 1>(planes_of(reader));
    });
    planes.part.depth *= together;
    planes.part.asked.depth *= together;
    const auto to = change_parts(planar_sink, [&](const auto& part, bool /*keeps_values*/) {
      return rows_to_write<typename std::decay_t<decltype(part)>::scalar, 1>(planes_of(part));
    });
    const auto on_planes = stages_in_frame(stages, planar_frame{{}, first, together});
    const index_t mark = planner.plan.scratch.here().next;
    use(planner.template stacked<is_volume ? stack::slices : stack::items>(), planes, border, to,
        tied_stages(on_planes));
    if (is_volume) planner.plan.scratch.reuse(mark);
  }
  copies.finish();
}

// A fold cannot be transposed, because it takes its taps in row order, unless a built-in says that any order will do.
template <class Stage, class = void>
inline constexpr bool has_transposed_form = false;
template <class Stage>
inline constexpr bool has_transposed_form<Stage, std::void_t<decltype(std::declval<const Stage&>().transposed())>> =
    is_unbound<Stage>;

template <int Axis, class Stage>
constexpr bool may_transpose() {
  if constexpr (!has_reach<Stage>) return Axis == 1 && has_transposed_form<Stage>;
  else
    return (stride_of<Stage> == 1 || (Axis == 1 && stride_of<Stage> > 1)) &&
           !(has_unbound_form<Stage> && Stage::reach::width > 5);
}

// Where two constants meet in a corner, the order of the axes decides between them.
inline bool has_one_constant(const borders& border) {
  const border_side* first = nullptr;
  for (const border_side* side :
       {&border.left, &border.right, &border.top, &border.bottom, &border.front, &border.back}) {
    if (side->mode() != border_mode::constant) continue;
    if (first == nullptr) first = side;
    if (!(*side == *first)) return false;
  }
  return true;
}

template <int Axis, class Planner, class Input, class Sink, class Stages, class Use>
void plan_transposed(const Planner& planner, const Input& input, const borders& border, const Sink& sink,
                     const Stages& stages, const Use& use) {
  using frame = transposed_frame<Axis>;
  const auto swapped = [](strided_memory memory) {
    std::swap(memory.steps[0], memory.steps[Axis]);
    return memory;
  };
  auto columns = change_readers(input, [&](const auto& reader) {
    using kind = std::decay_t<decltype(reader)>;
    return rows_to_read<typename kind::scalar, kind::channels>(swapped(reader));
  });
  std::apply([](auto&... each) { ((each.shift = frame::position(each.shift)), ...); }, columns.fields);
  const image_part& part = input.part;
  const point size = frame::position({part.width, part.height, part.depth});
  const point first = frame::position({part.asked.x, part.asked.y, part.asked.z});
  const point asked = frame::position({part.asked.width, part.asked.height, part.asked.depth});
  columns.part = {size.x, size.y, {first.x, first.y, first.z, asked.x, asked.y, asked.z}, size.z};

  const auto to = change_parts(sink, [&](const auto& own, bool /*keeps_values*/) {
    using kind = std::decay_t<decltype(own)>;
    return rows_to_write<typename kind::scalar, kind::channels>(swapped(own));
  });
  const borders sides = Axis == 1 ? border.x(border.top, border.bottom).y(border.left, border.right)
                                  : border.x(border.front, border.back).z(border.left, border.right);
  const auto transposed = stages_in_frame(stages, frame{});
  use(planner, columns, sides, to, tied_stages(transposed));
}

template <class Stage, class Pixel>
constexpr bool merges_on(const Pixel* /*taken*/) {
  if constexpr (has_reach<Stage>) {
    return false;
  } else {
    using bound = decltype(detail::bind<scalar_of<Pixel>, 1>(std::declval<const Stage&>(), no_tables{}));
    return is_separable<bound> && !is_fold_pair<bound>;
  }
}

// A wide fold that merges costs far less on planes. A halo must not make the scratch much larger than the image.
template <class Input, class... Stages, class... Pixels>
bool pays_across_channels(const Input& input, const borders& border, const std::tuple<const Stages&...>& stages,
                          const std::tuple<Pixels...>* /*taken*/) {
  constexpr int widest_merge = 64;
  constexpr bool merges =
      ((stride_of<Stages> == 1 && merges_on<inner_stage<Stages>>(static_cast<Pixels*>(nullptr))) || ...);
  const margins reach = reach_of_chain(input, stages);
  return where_mode_is(border_mode::fixed, border, reach) == margins{} &&
         (!merges || greatest(reach.width(), reach.height()) <= widest_merge) &&
         reach.height() <= stencilkit::max(input.part.height, widest_merge) &&
         fits_int(input.part.width + reach.width()) && fits_int(input.part.height + reach.height());
}

inline bool has_channel_constants(const borders& border) {
  return greatest(border.left.channels(), border.right.channels(), border.top.channels(), border.bottom.channels(),
                  border.front.channels(), border.back.channels()) > 1;
}

// This calls use(planner, input, border, sink, stages) with fields that are rows, unless it plans the call itself.
template <bool Full, class Planner, class Input, class Sink, class... Stages, class Use>
void plan_in_layouts(const Planner& planner, const Input& input, const borders& border, const Sink& sink,
                     const std::tuple<const Stages&...>& stages, const Use& use) {
  using fields = fields_of<Input, Sink>;
  const cuboid made = image_after_chain(Planner::view_rank, input, border, Full, stages).asked;
  const extent<3> outputs(made.width, made.height, made.depth);
  const auto is_dense_along = [](int axis, bool whole_pixels) {
    return [=](const auto& own) {
      using kind = std::decay_t<decltype(own)>;
      return own.steps[axis] == index_t{sizeof(typename kind::scalar)} * (whole_pixels ? kind::channels : 1);
    };
  };

  if constexpr (fields::any_count) {
    index_t channels = 1;
    all_fields(input, sink, [&](const strided_memory& own) {
      return (channels = stencilkit::max(channels, own.channel_count)) > 0;
    });
    if constexpr (channels_engine::is_allowed<Planner> && Planner::view_rank < 3 && Input::is_plain && !reduces<Sink> &&
                  !is_zip_sink<Sink> && (may_go_across_channels<Stages> && ...))
      if (channels > 1 && std::get<0>(input.fields).reader.channel_count == channels && fits_int(channels) &&
          all_fields(input, sink, is_dense_along(strided_memory::channel_axis, false)) &&
          pays_across_channels(input, border, stages,
                               static_cast<decltype(pixels_along<Input, Stages...>())*>(nullptr)))
        return plan_stages<Full, fusing::nothing>(planner, input, border, sink, stages);
    plan_on_planes(planner, input, border, sink, stages, outputs, channels, use);
  } else {
    constexpr int last_axis = Planner::view_rank - 1;
    if constexpr (fields::all_planar && !reduces<Sink> && !(is_whole_pixel<inner_stage<Stages>> || ...)) {
      if (all_fields(input, sink, is_dense_along(0, false)) && !has_channel_constants(border))
        return plan_on_planes(planner, input, border, sink, stages, outputs, Input::channels, use);
    } else if constexpr (fields::all_whole_pixels && last_axis > 0 && (may_transpose<last_axis, Stages>() && ...)) {
      if (all_fields(input, sink, is_dense_along(last_axis, true)) &&
          !all_fields(input, sink, is_dense_along(0, true)) && has_one_constant(border))
        return plan_transposed<last_axis>(planner, input, border, sink, stages, use);
    }
    plan_on_rows(planner, input, border, sink, stages, outputs, use);
  }
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
