// This plans the stages that no register patch or tile is compiled for: those with a stride or a dilation of any size,
// and folds over several fields.
#pragma once

#include <stencilkit/core/spaced.cuh>
#include <stencilkit/engines/common/sources.cuh>
#include <stencilkit/plan/bound_stage.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class Input, class Sink, class Stage>
inline constexpr bool is_gathered =
    stride_of<Stage> == 0 || (!Input::is_plain && !has_reach<Stage>) ||
    (stride_of<Stage> != 1 && (!Input::is_plain || is_zip_sink<Sink> || reaches_along_z<Stage>));

// A built-in that has both forms compiles faster as a fold.
template <class Input, class Stage>
inline constexpr bool gathers_as_window = has_reach<Stage> && !(has_unbound_form<Stage> && Input::is_plain);

template <class Planner, class Input, class Stage>
auto gather_sources(const Input& input, const borders& border, point first_centre, const Stage& stage) {
  using inner = inner_stage<Stage>;
  const image_part& part = input.part;
  const auto source_of = [&](auto reach, const auto& each) {
    using reader = typename std::decay_t<decltype(each)>::reader_type;
    return gather_source<reader, decltype(reach), couples_slices<Planner, Input, inner>>{
        with_depth(with_borders(each.reader, part.width, part.height, border), part.depth, border),
        first_centre + each.shift, strides_of(stage),
        has_reach<inner> ? margins_of<decltype(reach)>() * dilation_of(stage) : reach_of(stage)};
  };
  return input.template each_field<std::conditional_t<has_reach<inner>, inner, centre_only>>(source_of, as_list);
}

template <class Sources>
Sources moved_to(Sources sources, point output) {
  change_items(sources, [&](auto& each) { each.move_to(output); });
  return sources;
}

// This calls use(bound) with the fold or the pair that a stage is on the input's pixels. Unless the values stay
// InRange of their type, its sums are the widest that it has.
template <class Input, bool InRange = true, class Planner, class Stage, class Use>
void with_bound(const Planner& planner, const Stage& stage, const Use& use) {
  using first = typename Input::first_field::value;
  if constexpr (Input::count > 1) {
    using bound = typename Input::template fold_of<Stage>;
    planner.template require_runnable<bound>();
    use(bound{{stage}, reach_of(stage)});
  } else if constexpr (has_unbound_form<Stage>) {
    with_bound<Input, InRange>(planner, stage.as_unbound(), use);
  } else {
    using scalar = scalar_of<first>;
    constexpr int channels = channels_of<first>;
    [[maybe_unused]] const size_class needed = size_class_for<scalar>(stage);
    if constexpr (size_classes_of<Stage>::template has_wide<scalar>)
      if (needed == size_class::wide || !InRange)
        return use(detail::bind<scalar, channels, size_class::wide>(stage, planner));
    if constexpr (size_classes_of<Stage>::template has_large<scalar>)
      if (needed == size_class::large) return use(detail::bind<scalar, channels, size_class::large>(stage, planner));
    use(detail::bind<scalar, channels>(stage, planner));
  }
}

// The engines for folds take any source whose taps are not dilated. Their cost grows less with the size.
template <class Planner, class Bound, class Source, class Sink>
void plan_fold_in_tiles(const Planner& planner, const Bound& stage, const Source& source, const Sink& sink,
                        extent<2> size) {
  const margins halo = source.halo;
  const auto image = with_borders(gathering_reader<Source>{source, {-halo.left, -halo.up}},
                                  (size.width - 1) * source.stride.x + halo.width(),
                                  (size.height - 1) * source.stride.y + halo.height(), {});
  plan_any_size(planner, stage, io_of(image, {halo.left, halo.up}, sink, size.width, size.height));
}

// The first pass of a separable stage filters this many rows. It is 0 if too few of them would be read twice, or if
// they would take much more memory than the image.
inline index_t rows_for_two_passes(margins taps, spacing stride, spacing dilation, index_t height,
                                   index_t image_height) {
  const index_t rows = (height - 1) * stride.y + index_t{taps.height() - 1} * dilation.y + 1;
  const auto shared = static_cast<double>(height) * taps.height() - static_cast<double>(rows);
  const bool pays =
      taps.width() * taps.height() > 16 && shared * taps.width() > 2.0 * static_cast<double>(height) * taps.height();
  return pays && rows <= 2 * image_height + taps.height() ? rows : 0;
}

template <class Planner, class Bound, class Source, class Sink>
void plan_spaced_fold(const Planner& planner, const Bound& stage, spacing dilation, const Source& source,
                      const Sink& sink, extent<2> size) {
  const auto cells = all_cells(size.width, size.height);
  if constexpr (is_separable<Bound> && Planner::rank == 2) {
    const auto& pair = halves_of(stage);
    using column = decltype(pair.column);
    const auto sources = list_of(source);
    const bool shares_rows = source.stride.y < pair.reach().height();
    if (shares_rows && planner
                           .offer(gather_pair_problem<std::decay_t<decltype(pair)>, Sink, Source>{
                               {cells, dilation, pair, sink, sources}})
                           .is_accepted)
      return;
    if (const index_t rows =
            rows_for_two_passes(pair.reach(), source.stride, dilation, size.height, source.image.y.size)) {
      const auto between = planner.template reserve_image<typename column::scalar, column::channels>(size.width, rows);
      const margins halo = source.halo;
      Source every_row = source;
      every_row.respace({0, -halo.up}, {source.stride.x, 1, source.stride.z}, {halo.left, halo.right});
      planner.serve(
          gather_problem_of(all_cells(size.width, rows), dilation, pair.row, between.sink, list_of(every_row)));
      const gather_source<decltype(between.reader()), radius<0>, false> columns{
          with_depth(between.bordered(), 1, {}), {0, halo.up}, {1, source.stride.y}, {0, 0, halo.up, halo.down}};
      return planner.after_texture().serve(gather_problem_of(cells, dilation, pair.column, sink, list_of(columns)));
    }
  }
  if constexpr (is_fold_pair<Bound>)
    if (Planner::rank == 1 || stage.column.reach.height() == 1)
      return planner.serve(gather_problem_of(cells, dilation, as_one_row(stage), sink, list_of(source)));
  if constexpr (!is_fold_pair<Bound> || Planner::rank == 2)
    planner.serve(gather_problem_of(cells, dilation, stage, sink, list_of(source)));
}

template <class Sink, class First, class... Rest>
void require_copies_fit(const output_area& area, const Sink& sink, const list<First, Rest...>& /*sources*/) {
  if (area.copies() && !can_copy<First, Rest...>(sink))
    refuse("border::fixed copies each field of dst from the same field of src, which needs as many channels");
}

// This copies what border::fixed keeps.
template <class Planner, class Sink, class Sources>
void add_kept_outputs(const Planner& planner, const output_area& area, const Sink& sink, const Sources& sources) {
  if constexpr (!reduces<Sink>) {
    require_copies_fit(area, sink, sources);
    if (area.copies()) add_shell_copy(planner, area, sink, sources);
  }
}

template <bool Full, class Planner, class Input, class Sink, class Stage>
void plan_gathered_stage(const Planner& all_planes, const Input& input, const borders& border, const Sink& all_sink,
                         const Stage& stage, const output_area& area) {
  using inner = inner_stage<Stage>;
  const auto all_sources = gather_sources<Planner>(input, border, area.first_centre, stage);
  if constexpr (!Full) add_kept_outputs(all_planes, area, all_sink, all_sources);
  const cuboid& box = area.computed;
  if (box.empty()) return;

  const auto planner = all_planes.for_planes(box.depth);
  const auto sources = moved_to(all_sources, {box.x, box.y, box.z});
  const Sink sink = all_sink.from({box.x, box.y, box.z});
  if constexpr (gathers_as_window<Input, inner>)
    planner.serve(
        gather_problem_of(all_cells(box.width, box.height), dilation_of(stage), inner_of(stage), sink, sources));
  else
    with_bound<Input>(planner, inner_of(stage), [&](const auto& bound) {
      if constexpr (stride_of<Stage> == 1)
        plan_fold_in_tiles(planner, bound, zip_sources(sources), sink, {box.width, box.height});
      else plan_spaced_fold(planner, bound, dilation_of(stage), zip_sources(sources), sink, {box.width, box.height});
    });
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
