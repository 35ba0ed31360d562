// Blurs of bytes on tensor cores.
#include <numeric>
#include <stencilkit/tensor.cuh>

#include "support/spaced.cuh"

using namespace test;

namespace {

// The reference takes one axis after the other, which is the same unless a border is constant or fixed.
template <class Stage>
void expect_near(const Stage& stage, const numbers& row, const numbers& column, const scenario& each,
                 const volume& input, number gain, bool on_tensor_cores = true) {
  const auto is_plain = [](reference::side side) {
    return side.kind != reference::mode::constant && side.kind != reference::mode::fixed;
  };
  const bool separates = std::all_of(each.sides.begin(), each.sides.begin() + 4, is_plain);
  const volume exact = separates ? reference::apply_in_turn(
                                       {reference::separable(row, {1}, {1}), reference::separable({1}, column, {1})},
                                       {input}, each.sides)
                                 : reference::apply(reference::separable(row, column, {1}), {input}, each.sides);
  if (exact.rows.values.empty()) return;
  const field<u8, 3> src(input, each.where.src), dst(exact.size);
  const auto asked = sk::by_slices(sk::on_tensor_cores(stage));
  const sk::kernel_launch last = sk::plan(asked, src.view(), dst.view(), each.border(), device()).launches.back();
  if (separates) CHECK((last.strategy == sk::strategy_kind::tensor) == on_tensor_cores);
  sk::apply(asked, src.view(), dst.view(), each.border(), device());
  image clamped = exact.rows;
  for (number& value : clamped.values) value = std::clamp<number>(value, 0, 255);
  CHECK(reference::first_difference(dst.read().rows, clamped, 0.5L + 0.38L * gain) == "");
  CHECK(dst.guards_intact());
}

}  // namespace

TEST_CASE("weights of both signs on tensor cores, at every border and lead") {
  for_each_scenario(8, {290, 20, 2}, {}, [](scenario& each) {
    const random_table<float> row(static_cast<int>(each.dice.between(1, 12)), 1, 0.03),
        column(static_cast<int>(each.dice.between(1, 6)), 1, 0.1);
    const auto gain = [](const numbers& weights) {
      return std::accumulate(weights.begin(), weights.end(), number{0},
                             [](number sum, number weight) { return sum + std::fabs(weight); });
    };
    each.where = {{static_cast<std::size_t>(each.dice.between(0, 15))}, {}};
    expect_near(sk::separable(row.weights, column.weights), row.model.values, column.model.values, each,
                each.values(0, 255), gain(row.model.values) * gain(column.model.values));
  });
}

TEST_CASE("a strip on tensor cores gets its left border when the image goes on to its right") {
  require_gpu();
  scenario each{reference::dice(1), {320, 3, 1}, {}, {}};
  each.sides.fill({reference::mode::replicate});
  for (const int radius : {1, 9, 15})
    expect_near(sk::gaussian({5, 0.1}, {radius, 0}), reference::gaussian(5, radius).values, {1}, each,
                each.values(200, 255), 1);
}

TEST_CASE("a Gaussian on tensor cores takes each count of bands, and leaves flat bytes flat") {
  require_gpu();
  scenario each{reference::dice(1), {40, 37, 1}, {}, {}};
  each.sides.fill({reference::mode::reflect});
  for (const int radius : {16, 30, 48, 70}) {
    const numbers line = reference::gaussian(radius / 3.0L, radius).values;
    expect_near(sk::gaussian(radius / 3.0, radius), line, line, each, each.values(0, 255), 1, radius < 64);
  }
  const numbers line = reference::gaussian(5, 15).values;
  for (const number level : {1, 129, 255})
    expect_near(sk::gaussian(5, 15), line, line, each, each.values(level, level), 1);
}
