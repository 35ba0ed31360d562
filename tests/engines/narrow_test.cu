// Separable stages on narrow, tall images and on a few long rows, at every alignment and through every border.
#include "support/fields.cuh"

using namespace test;

namespace {

// The cases are a few tiles tall, and their windows may be wider than they are.
template <class In, class Out, class Make>
void expect_narrow(int cases, const Make& make) {
  int narrow = 0;
  for_each_scenario(cases, {40, 150, 1}, {}, [&](scenario& each) {
    if (each.dice.between(0, 2) == 0) each.size[0] = each.dice.between(1, 3);
    const auto [functor, model] =
        make(static_cast<int>(each.dice.between(1, 14)), static_cast<int>(each.dice.between(2, 27)));
    const volume input = each.values(0, 255, channels_of<In>);
    const field<In, 2> src(input, each.where.src);
    expect_field<Out, 2>(reference::apply(model, {input}, each.sides), each.where.dst, [&, &stage = functor](auto dst) {
      sk::apply(stage, src.view(), dst, each.border(), device());
      narrow += !dst.empty() && sk::plan(stage, src.view(), dst, each.border(), device()).launches.back().engine ==
                                    std::string("narrow");
    });
  });
  CHECK(narrow > cases / 3);
}

rule least_in(long width, long height) {
  const long left = width / 2, up = height / 2;
  return {{left, width - 1 - left, up, height - 1 - up, 0, 0}, [=](const surroundings& in) {
            numbers values;
            for (long i = 0; i < width * height; ++i) values.push_back(in(i % width - left, i / width - up));
            return reference::least(values);
          }};
}

template <class In, class Out, class Make>
void expect_few_rows(const std::string& engine, const Make& make) {
  for_each_scenario(6, {4000, 8, 1}, {}, [&](scenario& each) {
    each.size[0] += 4200;
    const auto [functor, model] = make(static_cast<int>(each.dice.between(10, 40)));
    const volume input = each.values(0, 255, channels_of<In>);
    const field<In, 2> src(input, each.where.src);
    expect_field<Out, 2>(reference::apply(model, {input}, each.sides), each.where.dst, [&, &stage = functor](auto dst) {
      sk::apply(stage, src.view(), dst, each.border(), device_that_sees_sizes());
      const auto launches = sk::plan(stage, src.view(), dst, each.border(), device_that_sees_sizes()).launches;
      CHECK(std::count_if(launches.begin(), launches.end(), [&](const auto& one) { return one.engine == engine; }) ==
            1);
      CHECK(std::none_of(launches.begin(), launches.end(),
                         [](const auto& one) { return one.engine == std::string("scan"); }));
    });
  });
}

}  // namespace

TEST_CASE("separable weights on a narrow image") {
  expect_narrow<u8, int>(40, [](int width, int height) {
    const random_table<int> row(width, 1, 1), column(height, 1, 1);
    return std::pair{sk::separable(row.weights, column.weights),
                     reference::separable(row.model.values, column.model.values, {1})};
  });
}

TEST_CASE("a fold that merges on a narrow image of colour") {
  expect_narrow<uchar3, uchar3>(
      20, [](int width, int height) { return std::pair{sk::erode({width, height}), least_in(width, height)}; });
}

TEST_CASE("a fold that merges takes a few long rows one by one") {
  expect_few_rows<uchar3, uchar3>("fold_tile",
                                  [](int width) { return std::pair{sk::erode({width, 1}), least_in(width, 1)}; });
}

TEST_CASE("a fold that has an inverse takes a few long rows as running sums") {
  expect_few_rows<u8, u8>("running_sums", [](int about) {
    const int radius = about / 2, width = 2 * radius + 1;
    return std::pair{sk::box({width, 1}), rule{{radius, radius, 0, 0, 0, 0}, [=](const surroundings& in) {
                                                 number sum = 0;
                                                 for (long x = -radius; x <= radius; ++x) sum += in(x, 0);
                                                 return sum / width;
                                               }}};
  });
}
