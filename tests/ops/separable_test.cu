#include "support/sweep.cuh"

using namespace test;
namespace border = sk::border;

namespace {

template <class Weight>
struct random_separable {
  random_table<Weight> row, column;

  random_separable(int width, int height, number step, int anchor_x, int anchor_y)
      : row(width, 1, step, anchor_x, 0), column(height, 1, step, anchor_y, 0) {}

  [[nodiscard]] auto functor() const {
    return sk::separable(row.weights, column.weights, sk::anchor{row.model.anchor_x, column.model.anchor_x});
  }
  [[nodiscard]] reference::stencil model() const {
    return reference::correlate(reference::outer_product(row.model, column.model));
  }
};

struct plus_channel {
  using reach = sk::radius<0, 0>;
  template <class Window>
  __host__ __device__ int operator()(Window in) const {
    return 2 * in(0, 0) + in.channel();
  }
};

}  // namespace

TEST_CASE("separable equals the dense filter, on floats") {
  const random_separable<float> weights(4, 3, 0.25, 0, 2);
  sweep<float, float>(weights.functor(), weights.model());
}

TEST_CASE("separable with integer weights, on RGB bytes") {
  const random_separable<int> weights(3, 2, 1, 1, 0);
  sweep<uchar3, short3, places::usual>(weights.functor(), weights.model());
}

TEST_CASE("separable is one pass while the reach fits on chip, and two through scratch beyond") {
  require_gpu();
  const image input = reference::random_image(37, 41, 1, -2, 2, 1, 5);
  const buffer<float> src(input), dst(37, 41);
  unsigned turn = 0;
  for (const auto& [width, height, fits] :
       {std::tuple{5, 5, true}, {35, 1, true}, {1, 33, true}, {2, 70, true}, {400, 2, false}, {2, 400, false}}) {
    INFO(width << "x" << height);
    const random_separable<float> weights(width, height, 0.5, width / 2, height / 2);
    const sk::launch_plan plan = sk::plan(weights.functor(), src.view(), dst.view(), border::wrap, device());
    CHECK((plan.launches.size() == 1 && plan.scratch_bytes == 0) == fits);
    for (const reference::border& sides : {every_border()[turn % 5], every_border()[7]})
      compare<float, float, places::usual>(weights.functor(), {weights.model()}, input, sides,
                                           every_layout[turn++ % 7]);
  }
}

TEST_CASE("separable does not border its intermediate") {
  expect<float>(sk::separable({1.F, 1.F, 1.F}, {1.F, 1.F, 1.F}), flat(5, 4, 10), border::constant(10), flat(5, 4, 90));
}

TEST_CASE("separable integer sums widen as the weights need") {
  const std::vector<int> large(2, 1 << 30), small{-1, 0};
  expect<uchar3, short3, places::usual>(sk::separable(large, large), {1, 1, 3, {0, 1, 255}}, border::replicate,
                                        {1, 1, 3, {0, 32767, 32767}});
  expect<uchar3, short3, places::usual>(sk::separable(large, small), {1, 1, 3, {0, 1, 255}}, border::replicate,
                                        {1, 1, 3, {0, -32768, -32768}});
}

TEST_CASE("fixed-point weights on bytes still take one pass") {
  require_gpu();
  const buffer<u8> src(40, 40), dst(40, 40);
  const std::vector<int> in_q16{1 << 14, 1 << 15, 1 << 14};
  CHECK(sk::plan(sk::separable({1 << 14, 1 << 15, 1 << 14}, in_q16), src.view(), dst.view(), border::wrap, device())
            .scratch_bytes == 0);
}

TEST_CASE("both windows of a separable stage know their channel") {
  image answer{37, 9, 3, {}};
  for (int i = 0; i < 37 * 9; ++i) answer.values.insert(answer.values.end(), {0, 3, 6});
  expect<int3, int3, places::usual>(sk::separable(plus_channel{}, plus_channel{}),
                                    {37, 9, 3, flat(37L * 3, 9, 0).values}, border::wrap, answer);
}

TEST_CASE("separable on a 1-D view, with its row in a view") {
  for_each_target<places::usual>([](const auto& where) {
    const buffer<float> src(row_of({1, 2, 4, 8})), dst(4, 1), row(row_of({1, 1, 1}));
    const buffer<float> column(row_of({2}));
    sk::apply(sk::separable(row.row(), column.row()), src.row(), dst.row(), border::replicate, where);
    CHECK(dst.result().values == numbers{8, 14, 28, 40});
  });
}

TEST_CASE("a NaN spreads no further than a separable window") {
  image input = flat(64, 40, 1);
  input.values[33 * 64 + 31] = std::numeric_limits<number>::quiet_NaN();
  const std::vector<float> ones(7, 1);
  apply_everywhere<float, float>(
      sk::separable(ones, ones), input, 64, 40, border::replicate, {},
      [](const image& found) { CHECK(std::count(found.values.begin(), found.values.end(), 49) == 64 * 40 - 49); });
}
