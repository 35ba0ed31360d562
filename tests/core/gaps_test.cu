// Missing data, and the borders that ignore or extrapolate.
#include <numeric>
#include <stencilkit/reduce.cuh>

#include "support/spaced.cuh"

using namespace test;

namespace {

constexpr number gap = std::numeric_limits<number>::quiet_NaN();

template <class In, class Out = In, class Functor, class Border>
image result_of(const Functor& functor, const image& input, const Border& border) {
  require_gpu();
  const buffer<In> src(input);
  const buffer<Out> dst(input.width, input.height);
  sk::apply(functor, src.view(), dst.view(), border, device());
  return dst.result();
}

// Some sides follow the rule, and replicate as far as the reference knows.
template <class Ruled>
Ruled with_rule(scenario& each, Ruled border, std::array<bool, 4>& ruled) {
  for (std::size_t side = 0; side < 4; ++side) {
    ruled[side] = each.dice.between(0, 2) != 0;
    if (ruled[side]) each.sides[side] = {reference::mode::replicate};
  }
  const sk::borders own = each.border();
  if (!ruled[0]) border = border.left(own.left);
  if (!ruled[1]) border = border.right(own.right);
  if (!ruled[2]) border = border.top(own.top);
  return ruled[3] ? border : border.bottom(own.bottom);
}

// This says how far an offset along x or y leads past a ruled side.
long past_the_rule(const surroundings& in, const std::array<bool, 4>& ruled, std::size_t axis, long offset) {
  const long to = in.at[axis] + offset, last = in.fields[0].size[axis] - 1;
  return to < 0 && ruled[2 * axis] ? to : (to > last && ruled[2 * axis + 1] ? to - last : 0);
}

bool is_ignored(const surroundings& in, const std::array<bool, 4>& ruled, long dx, long dy) {
  const long y = past_the_rule(in, {true, true, true, true}, 1, dy);
  if (y != 0 && in.sides[y < 0 ? 2 : 3].kind == reference::mode::constant) return false;
  return past_the_rule(in, ruled, 0, dx) != 0 || past_the_rule(in, ruled, 1, dy) != 0;
}

// NOLINTNEXTLINE(misc-no-recursion): once for each axis
number on_the_line(const surroundings& in, const std::array<bool, 4>& ruled, long dx, long dy) {
  const long x = past_the_rule(in, ruled, 0, dx), y = x != 0 ? 0 : past_the_rule(in, ruled, 1, dy);
  if (x == 0 && y == 0) return in(dx, dy);
  const number edge = on_the_line(in, ruled, dx - x, dy - y);
  if (in.fields[0].size[x != 0 ? 0 : 1] == 1) return edge;
  const auto sign = [](long value) { return value < 0 ? -1 : (value > 0 ? 1 : 0); };
  return edge +
         static_cast<number>(std::abs(x + y)) * (edge - on_the_line(in, ruled, dx - x - sign(x), dy - y - sign(y)));
}

// of(weights, values) has the taps that are not 0 in the table, not `mark`, and not past a ruled side.
rule over_present(const reference::table& taps, number mark, std::size_t least, std::array<bool, 4> ruled,
                  const std::function<number(const numbers&, numbers&)>& of) {
  return {{taps.anchor_x, taps.width - 1 - taps.anchor_x, taps.anchor_y, taps.height - 1 - taps.anchor_y, 0, 0},
          [=](const surroundings& in) {
            numbers weights, values;
            for (int i = 0; i < taps.width * taps.height; ++i) {
              const long dx = i % taps.width - taps.anchor_x, dy = i / taps.width - taps.anchor_y;
              const number value = in(dx, dy), weight = taps.values.begin()[i];
              if (weight == 0 || value == mark || std::isnan(value) || is_ignored(in, ruled, dx, dy)) continue;
              weights.push_back(weight);
              values.push_back(value);
            }
            return values.size() < least ? mark : of(weights, values);
          }};
}

number weighted_sum(const numbers& weights, numbers& values) {
  return std::inner_product(weights.begin(), weights.end(), values.begin(), number{0});
}
number weighted_mean(const numbers& weights, numbers& values) {
  return weighted_sum(weights, values) / std::accumulate(weights.begin(), weights.end(), number{0});
}
number middle(const numbers& /*weights*/, numbers& values) { return reference::median(values); }

reference::table any_box(scenario& each, long most) {
  const auto width = static_cast<int>(each.dice.between(1, most)),
             height = static_cast<int>(each.dice.between(1, most));
  return reference::ones(width, height, width / 2, height / 2);
}

// make(scenario) gives a stage, its taps, and what it makes of them.
template <class In, class Out, class Make>
void expect_skipping(int cases, number mark, number tolerance, const Make& make) {
  for_each_scenario(cases, {120, 50, 1}, {}, [&](scenario& each) {
    const auto [stage, taps, of] = make(each);
    std::array<bool, 4> ruled{};
    const auto border = with_rule(each, sk::border::ignore, ruled);
    volume input = each.values(0, 200);
    const long share = each.dice.between(1, 9);
    for (number& value : input.rows.values) value = each.dice.between(0, 9) < share ? mark : value;
    const long least = each.dice.between(1, std::min(taps.width * taps.height, 4));
    const field<In, 2> src(input, each.where.src);
    expect_field<Out, 2>(
        reference::apply(over_present(taps, mark, static_cast<std::size_t>(least), ruled, of), {input}, each.sides),
        each.where.dst,
        [&, &own = stage](auto dst) {
          sk::apply(sk::skipping(static_cast<In>(mark), own, least), src.view(), dst, border, device());
        },
        tolerance);
  });
}

struct lowest_bits {
  int side;

  [[nodiscard]] sk::extent<2> size() const { return {side, side}; }
  __host__ __device__ static int init(int /*centre*/) { return 0; }
  __host__ __device__ static int step(int count, int value, sk::tap /*at*/) { return count + value % 2; }
  __host__ __device__ static int finish(int count) { return count; }
};

}  // namespace

TEST_CASE("a mean skips gaps as pandas does") {
  CHECK(result_of<float>(sk::skipping(NAN, sk::box({3, 1}, sk::anchor{2})), row_of({4, gap, 8, 6}), sk::border::ignore)
            .values == numbers{4, 4, 6, 7});
}

TEST_CASE("an erosion skips no data among integers") {
  const auto erode = sk::skipping(-32768, sk::erode({3, 1}));
  CHECK(result_of<std::int16_t>(erode, row_of({7, -32768, 9, 8}), sk::border::replicate).values == numbers{7, 7, 8, 8});
  CHECK(refusal([] {
          result_of<std::int16_t>(sk::skipping(40000, sk::erode({3, 1})), row_of({1}), sk::border::replicate);
        }) == "the value to skip is 40000, but src holds the integers from -32768 to 32767");
  CHECK(refusal([] { return sk::skipping(0, sk::box(3), 10); }) ==
        "the least count is 10, but must be from 1 to the stage's 9 taps");
}

TEST_CASE("a box of any size skips NaN") {
  expect_skipping<float, float>(24, gap, 1e-3, [](scenario& each) {
    const auto taps = any_box(each, each.dice.between(0, 3) == 0 ? 70 : 9);
    return std::tuple{sk::box({taps.width, taps.height}), taps, &weighted_mean};
  });
}

TEST_CASE("a Gaussian is divided by the weights that remain") {
  expect_skipping<std::int16_t, float>(16, -9999, 1e-3, [](scenario& each) {
    const auto radius = static_cast<int>(each.dice.between(0, 6));
    return std::tuple{sk::gaussian(2.0, radius),
                      reference::outer_product(reference::gaussian(2, radius), reference::gaussian(2, radius)),
                      &weighted_mean};
  });
}

TEST_CASE("a median skips no data") {
  expect_skipping<u8, u8>(
      10, 255, 0, [](scenario& /*each*/) { return std::tuple{sk::median<3>{}, reference::ones(3, 3, 1, 1), &middle}; });
}

TEST_CASE("border::ignore leaves the outside out of a mean and of a user's fold") {
  for_each_scenario(24, {90, 50, 2}, {}, [](scenario& each) {
    std::array<bool, 4> ruled{};
    const auto border = with_rule(each, sk::border::ignore, ruled);
    const volume input = each.values(0, 255);
    const field<u8, 3> src(input, each.where.src);
    const auto taps = any_box(each, 16);
    expect_field<float, 3>(
        reference::apply(over_present(taps, gap, 1, ruled, weighted_mean), {input}, each.sides), each.where.dst,
        [&](auto dst) {
          sk::apply(sk::box({taps.width, taps.height}), src.view(), dst, border,
                    device().with(sk::strategy::grid_stride));
        },
        1e-4);
  });
  CHECK(result_of<u8>(lowest_bits{3}, flat(3, 2, 1), sk::border::ignore).values == numbers{4, 6, 4, 4, 6, 4});
}

TEST_CASE("a slope keeps its value at an extrapolated edge") {
  CHECK(result_of<u8, int>(sk::sobel_x{}, {4, 2, 1, {0, 30, 60, 90, 0, 30, 60, 90}}, sk::border::extrapolate).values ==
        numbers(8, 240));
  const buffer<u8> ramp(image{4, 2, 1, {0, 30, 60, 90, 0, 30, 60, 90}});
  const buffer<int> total(1, 1);
  sk::reduce(sk::sobel_x{}, ramp.view(), total.row().data(), sk::border::extrapolate,
             device().with(sk::strategy::grid_stride));
  CHECK(total.result().values == numbers{8 * 240});
}

TEST_CASE("a line may leave the range of the pixels, and its sums the range that those need") {
  image spike = flat(40, 40, 0);
  spike.values[0] = 65535;
  CHECK(result_of<std::uint16_t, int>(sk::box(37), spike, sk::border::extrapolate).values[0] == 1728133);
  CHECK(result_of<std::uint16_t, int>(sk::box({2, 1}), row_of({0, 10}), sk::border::extrapolate).values ==
        numbers{-5, 5});
  CHECK(result_of<u8, int>(sk::dilate(std::vector{1, 0, 0}, {3, 1}), row_of({0, 10}), sk::border::extrapolate).values ==
        numbers{-10, 0});
}

TEST_CASE("in a corner, a constant of a later axis counts") {
  const auto border = sk::border::ignore.y(sk::border::constant(7));
  CHECK(result_of<u8, float>(sk::box({3, 3}), flat(2, 2, 0), border).values == numbers(4, 3));
}

TEST_CASE("weights of any size see the line through each edge") {
  for_each_scenario(30, {70, 40, 1}, {}, [](scenario& each) {
    std::array<bool, 4> ruled{};
    const auto border = with_rule(each, sk::border::extrapolate, ruled);
    const auto size = any_box(each, 14);
    const random_table<int> taps(size.width, size.height, 1);
    const triple stride = any_spacing(each.dice, 3);
    const rule model{over_present(size, 0, 0, {}, middle).reach, [&](const surroundings& in) {
                       number sum = 0;
                       for (int i = 0; i < size.width * size.height; ++i)
                         sum += taps.model.values.begin()[i] *
                                on_the_line(in, ruled, i % size.width - size.anchor_x, i / size.width - size.anchor_y);
                       return sum;
                     }};
    const volume input = each.values(0, 255), answer = reference::apply(model, {input}, each.sides);
    const field<u8, 2> src(input, each.where.src);
    const auto filter = sk::correlate(taps.weights, taps.size());
    const auto where = device().with(sk::strategy::grid_stride);
    expect_field<int, 2>(answer, each.where.dst,
                         [&](auto dst) { sk::apply(filter, src.view(), dst, border, device()); });
    expect_field<int, 2>(every_nth(answer, stride), each.where.dst, [&](auto dst) {
      sk::apply(sk::strided(filter, spacing_from(stride)), src.view(), dst, border, where);
    });
  });
}
