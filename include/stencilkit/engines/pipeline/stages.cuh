// These find out which stages can be fused in a pipeline, and give them the form that its kernel takes.
#pragma once

#include <stencilkit/engines/pipeline/layout.cuh>
#include <stencilkit/graph/stages.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// A pipeline is compiled for the sizes of its folds. The last two say that all of them are centred squares.
enum class fold_sizes : unsigned char { no_folds, any, three, five };

constexpr bool is_exact(fold_sizes sizes) { return sizes > fold_sizes::any; }

constexpr int fused_radius(fold_sizes sizes, bool along_one_axis) {
  if (is_exact(sizes)) return sizes == fold_sizes::three ? 1 : 2;
  return along_one_axis ? pipeline_tuning::fused_pair_radius : pipeline_tuning::fused_fold_radius;
}

template <int Rank, fold_sizes Sizes, class Bound>
auto fold_as_fused_window(const Bound& bound) {
  constexpr int across = fused_radius(Sizes, Rank == 1 || is_separable<Bound>), down = Rank > 1 ? across : 0;
  if constexpr (is_separable<Bound>) {
    const auto& pair = halves_of(bound);
    return window_pair<fold_as_window<decltype(pair.row), radius<across, 0>, is_exact(Sizes)>,
                       fold_as_window<decltype(pair.column), radius<0, down>, is_exact(Sizes)>>{{pair.row},
                                                                                                {pair.column}};
  } else {
    return fold_as_window<Bound, radius<across, down>, is_exact(Sizes)>{bound};
  }
}

template <class Stage, class Pixel>
constexpr bool is_merging_fold() {
  if constexpr (has_reach<Stage> || reaches_along_z<Stage>) {
    return false;
  } else {
    using bound = decltype(detail::bind<scalar_of<Pixel>, channels_of<Pixel>>(std::declval<Stage>(), no_tables{}));
    return is_separable<bound> && !is_fold_pair<bound>;
  }
}

// A stage as a window.
template <int Rank, fold_sizes Sizes, class Pixel, class Stage, class Tables>
auto as_fused_window(const Stage& stage, [[maybe_unused]] const Tables& tables) {
  if constexpr (has_reach<Stage>) return stage;
  else return fold_as_fused_window<Rank, Sizes>(detail::bind<scalar_of<Pixel>, channels_of<Pixel>>(stage, tables));
}

template <class Pair, class Pixel>
using row_pixel = passed_pixel<window_result<decltype(Pair::row), Pixel>>;

// This gives nothing for a stage that cannot be fused.
template <int Rank, bool Is3d, fold_sizes Sizes, class Stage, class Pixel>
constexpr plain_optional<pipeline_traits> traits_of_stage() {
  constexpr bool has_a_form = has_reach<Stage> || (Sizes != fold_sizes::no_folds && !reaches_along_z<Stage>);
  if constexpr (!has_a_form || stride_of<Stage> != 1 || sizeof(scalar_of<Pixel>) > 8) {
    return std::nullopt;
  } else if constexpr (!has_reach<Stage>) {
    // In their own kernels, outputs share the work of a fold that merges, which beats skipping taps here.
    if constexpr (!is_exact(Sizes) && is_merging_fold<Stage, Pixel>()) return std::nullopt;
    else
      return traits_of_stage<Rank, Is3d, Sizes,
                             decltype(as_fused_window<Rank, Sizes, Pixel>(std::declval<Stage>(), no_tables{})),
                             Pixel>();
  } else if constexpr (is_window_pair<Stage>) {
    constexpr auto row = traits_of_stage<Rank, Is3d, Sizes, decltype(Stage::row), Pixel>();
    constexpr auto column = traits_of_stage<Rank, Is3d, Sizes, decltype(Stage::column), row_pixel<Stage, Pixel>>();
    if (!row || !column || is_window_pair<decltype(Stage::row)> || is_window_pair<decltype(Stage::column)>)
      return std::nullopt;
    return *row + *column;
  } else {
    return pipeline_traits::of_window<Stage, Pixel>(Is3d);
  }
}

// How many of a chain's first stages fit in one pipeline, and what they need.
struct pipeline_head {
  std::size_t stages = 0;
  pipeline_traits traits;
  std::size_t worth_fusing = 0;  // of those stages
};

template <int Rank, bool Is3d, fold_sizes Sizes, class... Stages, class... Pixels>
constexpr pipeline_head head_of(int fields, const std::tuple<Pixels...>* /*taken*/) {
  pipeline_head head;
  head.traits.other_fields = fields - 1;
  for (const auto& next : {traits_of_stage<Rank, Is3d, Sizes, Stages, Pixels>()...}) {
    if (!next || pipeline_tuning::usual(head.traits + *next, Rank, Is3d, next->stages_in_step > 1).steps == 0) break;
    head.traits = head.traits + *next;
    ++head.stages;
    if (Is3d || pipeline_tuning::fusing_pays(head.traits, Rank)) head.worth_fusing = head.stages;
  }
  return head;
}

// This goes from the front of a chain to its back, and follows each stage's image in the source.
template <int Rank, bool Is3d, fold_sizes Sizes, class Tables>
struct stage_fuser {
  const Tables& tables;
  const borders& border;
  cuboid image;
  const char* obstacle = nullptr;

  // The last stage's results are narrowed to Last, unless that is void. Each has Channels, or 0 if there are several.
  // FromIntegers says that only built-ins stand between integer pixels and this stage.
  template <class Last, int Channels, bool FromIntegers = false, class Input, class Stage, class... Rest>
  auto fuse(const Input& input, const Stage& stage, const Rest&... rest) {
    using taken = typename Input::first_field::value;
    const margins reach = input.reach_of_all(stage);
    const cuboid read = image;
    image = inset(image, where_mode_is(border_mode::valid, border, reach));
    const auto functor = as_fused_window<Rank, Sizes, taken>(stage, tables);
    tables.template require_runnable<typename Input::template call_of<std::decay_t<decltype(functor)>>>();
    // No such value is NaN or near overflow, so the quick form is right.
    constexpr bool is_safe =
        (FromIntegers || is_integer<scalar_of<taken>>) && has_quick_form<std::decay_t<decltype(functor)>>;
    if constexpr (sizeof...(Rest) == 0) {
      note_copies(reach, Channels == channels_of<taken>);
      return prepend<taken, Last, is_safe>(functor, read, reach, list_of());
    } else {
      using given = typename Input::template output_of<Stage>;
      note_copies(reach, channels_of<given> == channels_of<taken>);
      return prepend<taken, scalar_of<given>, is_safe>(
          functor, read, reach, fuse<Last, Channels, is_safe>(input_of_type<given>({}), rest...));
    }
  }

 private:
  void note_copies(margins reach, bool has_centre) {
    if (!has_centre && !(where_mode_is(border_mode::fixed, border, reach) == margins{}))
      obstacle = "border::fixed needs a stage's input after row sums or other channels have replaced it";
  }

  template <class Pixel, class Passed, bool IsSafe, stage_role Role = stage_role::stage, class Functor, class... Later>
  auto prepend(const Functor& functor, const cuboid& read, margins reach, const list<Later...>& later) {
    if constexpr (is_window_pair<Functor>) {
      using between = row_pixel<Functor, Pixel>;
      note_copies(reach, false);
      return prepend<Pixel, scalar_of<between>, IsSafe, stage_role::row>(
          functor.row, read, {reach.left, reach.right},
          prepend<between, Passed, IsSafe, stage_role::column>(functor.column, read, reach, later));
    } else if constexpr (IsSafe && !is_integer<scalar_of<Pixel>>) {
      return prepend<Pixel, Passed, false, Role>(quick_window<Functor>{functor}, read, reach, later);
    } else {
      using fused = fused_stage<Functor, Pixel, Passed, Role>;
      const margins ends =
          where_mode_is(border_mode::valid, border, every_side) | where_mode_is(border_mode::fixed, border, every_side);
      const cuboid made = inset(read, reach);
      const auto bound = [](int limited, index_t at, int otherwise) { return limited != 0 ? at : otherwise; };
      const point first(bound(ends.left, made.x, -far_away), bound(ends.up, made.y, -far_away),
                        bound(ends.front, made.z, -far_away));
      const point end(bound(ends.right, made.x + made.width, far_away),
                      bound(ends.down, made.y + made.height, far_away),
                      bound(ends.back, made.z + made.depth, far_away));
      return list<fused, Later...>{
          {functor, constants<fused>(border.left, border.top, border.front),
           constants<fused>(border.right, border.bottom, border.back), coord_at(Is3d, {read.x, read.y, read.z}),
           coord_at(Is3d, first), coord_at(Is3d, end)},
          later};
    }
  }

  template <class Fused, class Value = typename Fused::value>
  static per_direction<Value> constants(const border_side& x, const border_side& y, const border_side& z) {
    const auto of = [](const border_side& side) {
      Value value{};
      for (int c = 0; c < channels_of<Value>; ++c) value[c] = widen(side.value<typename Fused::scalar>(c));
      return value;
    };
    return directed(Is3d, of(x), of(y), of(z), Value{});
  }
};

// A fold may have another size than the window that stands for it.
template <int Rank, fold_sizes Sizes, class Pixel, class Stage>
bool fits_fused_window([[maybe_unused]] const Stage& stage) {
  if constexpr (has_reach<Stage>) {
    return true;
  } else {
    constexpr margins room =
        margins_of<typename decltype(as_fused_window<Rank, Sizes, Pixel>(stage, no_tables{}))::reach>();
    const margins needed = is_exact(Sizes) ? reach_of(stage) : room | reach_of(stage);
    return size_class_for<scalar_of<Pixel>>(stage) == size_class::usual && needed == room;
  }
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
