// Separable stages on narrow, tall images, at every alignment and through every border.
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

}  // namespace

TEST_CASE("separable weights on a narrow image") {
  expect_narrow<u8, int>(40, [](int width, int height) {
    const random_table<int> row(width, 1, 1), column(height, 1, 1);
    return std::pair{sk::separable(row.weights, column.weights),
                     reference::separable(row.model.values, column.model.values, {1})};
  });
}

TEST_CASE("a fold that merges on a narrow image of colour") {
  expect_narrow<uchar3, uchar3>(20, [](int width, int height) {
    const long left = width / 2, up = height / 2;
    return std::pair{sk::erode({width, height}),
                     rule{{left, width - 1 - left, up, height - 1 - up, 0, 0}, [=](const surroundings& in) {
                            numbers values;
                            for (long i = 0; i < long{width} * height; ++i)
                              values.push_back(in(i % width - left, i / width - up));
                            return reference::least(values);
                          }}};
  });
}
