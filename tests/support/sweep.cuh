// One functor against the reference: every place, and awkward sizes, borders and layouts in pairs.
#pragma once

#include <algorithm>

#include "support/harsh.cuh"
#include "support/places.cuh"

namespace test {

// Random values are multiples of `step`. Keeping float data coarse makes float sums exact, so they can be compared as
// such.
struct values {
  number low, high, step = 1;
  bool with_range_ends = false;  // which only a functor that never overflows on the way can take

  template <class Scalar>
  static values of() {
    if constexpr (!std::is_integral_v<Scalar>) return {-16, 16, 0.25, true};
    else if constexpr (sizeof(Scalar) == 8)
      return {std::is_signed_v<Scalar> ? -0x1p55L : 0, 0x1p55L, 1, true};  // the reference stays exact
    else return {std::numeric_limits<Scalar>::min(), std::numeric_limits<Scalar>::max()};
  }
};

inline sk::borders borders_from(const reference::border& sides) {
  const auto convert = [](reference::side side) -> sk::border_side {
    using namespace sk::border;
    const sk::border_side modes[] = {constant(side.constant), replicate, reflect, reflect_101, wrap, valid, fixed};
    return modes[static_cast<int>(side.kind)];
  };
  return sk::borders{}.x(convert(sides.left), convert(sides.right)).y(convert(sides.top), convert(sides.bottom));
}

inline std::vector<reference::border> every_border() {
  using reference::mode;
  std::vector<reference::border> all;
  for (const mode kind :
       {mode::constant, mode::replicate, mode::reflect, mode::reflect_101, mode::wrap, mode::valid, mode::fixed})
    all.push_back({{kind, 7}, {kind, 7}, {kind, 7}, {kind, 7}});
  all.push_back({{mode::constant, 1}, {mode::constant, 2}, {mode::constant, 3}, {mode::constant, 4}});
  all.push_back({{mode::valid}, {mode::reflect}, {mode::wrap}, {mode::constant, 5}});
  all.push_back({{mode::wrap}, {mode::fixed}, {mode::fixed}, {mode::valid}});
  return all;
}

// There are seven, to stay out of step with the borders.
inline constexpr layouts every_layout[] = {
    {},                                                         // aligned
    {{0, 0}, {0, 0}},                                           // tight
    {{1, 0}, {3, 5}},                                           // each row at another alignment
    {{3}, {3}},                                                 // misaligned alike, so patches start further in
    {{}, {1, 1}},                                               // only dst is misaligned
    {{2, 3, true}, {}},                                         // only src is, and it is flipped
    {{0, layout::aligned, true}, {0, layout::aligned, true}}};  // both are flipped

// One case. A chain's model is several stencils in turn.
template <class In, class Out, places Places = places::all, class Functor>
void compare(const Functor& functor, const std::vector<reference::stencil>& model, const image& input,
             const reference::border& sides, layouts where = {}, number tolerance = 0) {
  image answer = input;
  for (const reference::stencil& stage : model) answer = reference::apply(stage, answer, sides);
  expect<In, Out, Places>(functor, input, borders_from(sides), stored_as<Out>(answer), where, tolerance);
}

// The same on NaN, infinities, a large mean and the ends of the range.
template <class In, class Out, places Places, class Functor>
void compare_on_harsh_data(const Functor& functor, const std::vector<reference::stencil>& model, values range,
                           number tolerance) {
  constexpr bool is_float = !std::is_integral_v<scalar_of<In>>;
  unsigned turn = 0;
  for (const harshness kind : {harshness::gaps, harshness::large_mean, harshness::range_ends})
    for (const auto& [width, height] : {std::pair{80, 37}, {45, 11}}) {
      const reference::border sides = every_border()[++turn * 3 % 5];
      const layouts where = every_layout[turn % 2 == 0 ? turn : 0];
      const image input = made_harsh<In>(
          reference::random_image(width, height, channels_of<In>, range.low, range.high, range.step, turn), kind, turn);
      INFO("harsh case " << turn);
      if (kind != harshness::range_ends) {
        const number larger = kind == harshness::large_mean ? 1 + type_of<In>().large_mean / range.high : 1;
        if (is_float) compare<In, Out, Places>(functor, model, input, sides, where, tolerance * larger);
      } else if (range.with_range_ends && model.size() == 1) {
        const auto answer = rounded_answer_of<In, Out>(model[0], input, sides);
        apply_everywhere<In, Out, Places>(functor, input, answer.exact.width, answer.exact.height, borders_from(sides),
                                          where,
                                          [&](const image& found) { CHECK(answer.first_difference(found) == ""); });
      }
    }
}

template <class In, class Out, places Places = places::all, class Functor>
void sweep(const Functor& functor, const std::vector<reference::stencil>& model,
           values range = values::of<scalar_of<In>>(), number tolerance = 0) {
  // Under a patch, whole patches, ragged, and more than one tile each way.
  const long wide = 560 / static_cast<long>(sizeof(In)) + 33;
  const std::pair<long, long> sizes[] = {{1, 1}, {2, 3}, {1, 11}, {17, 1}, {32, 8}, {67, 21}, {wide, 43}, {19, 135}};
  const bool changes_channels =
      std::any_of(model.begin(), model.end(), [](const auto& stage) { return stage.channels != 0; });
  unsigned turn = 0;
  for (const auto& [width, height] : sizes) {
    const image input =
        reference::random_image(width, height, channels_of<In>, range.low, range.high, range.step, turn);
    for (const reference::border& sides : every_border()) {
      const layouts where = every_layout[turn++ % std::size(every_layout)];
      // The emulator is slow, so its largest image has three borders: on aligned rows, on ragged ones and into such.
      if (!on_gpu && width == wide && turn % 10 != 4 && turn % 10 != 6 && turn % 10 != 8) continue;
      if (sides.right.kind == reference::mode::fixed && changes_channels) continue;
      INFO("case " << turn << ": " << input.width << "x" << input.height);
      compare<In, Out, Places>(functor, model, input, sides, where, tolerance);
    }
  }
  compare_on_harsh_data<In, Out, Places>(functor, model, range, tolerance);
}

template <class In, class Out, places Places = places::all, class Functor>
void sweep(const Functor& functor, const reference::stencil& model, values range = values::of<scalar_of<In>>(),
           number tolerance = 0) {
  sweep<In, Out, Places>(functor, std::vector{model}, range, tolerance);
}

// Small weights of both signs that are multiples of `step`, with no symmetry.
template <class Weight>
struct random_table {
  reference::table model;
  std::vector<Weight> weights;

  random_table(int width, int height, number step, int anchor_x, int anchor_y)
      : model{width, height, anchor_x, anchor_y,
              reference::random_image(width, height, 1, -3 * step, 4 * step, step, 9).values} {
    for (number& value : model.values) value = to_number(weights.emplace_back(to_scalar<Weight>(value)));
  }
  random_table(int width, int height, number step) : random_table(width, height, step, width / 2, height / 2) {}

  [[nodiscard]] sk::extent<2> size() const { return {model.width, model.height}; }
  [[nodiscard]] sk::anchor anchor() const { return {model.anchor_x, model.anchor_y}; }
};

}  // namespace test
