// Outputs that are not one for each pixel.
#include "support/sweep.cuh"

using namespace test;
namespace border = sk::border;

namespace {

reference::stencil with_stride(reference::stencil model, int stride) {
  model.stride = stride;
  return model;
}

reference::stencil pyramid_model() {
  const reference::table binomial{5, 1, 2, 0, {1.0 / 16, 4.0 / 16, 6.0 / 16, 4.0 / 16, 1.0 / 16}};
  return with_stride(reference::correlate(reference::outer_product(binomial, binomial)), 2);
}

struct every_third_position {
  using reach = sk::radius<1, 0>;
  static constexpr int stride = 3;
  template <class Window>
  __host__ __device__ auto operator()(Window in) const {
    return in(1) + in.position().x + 1000 * in.position().y;
  }
};

struct less_alpha {
  using reach = sk::reach<sk::range<0, 1>, sk::range<-1, 0>>;
  static constexpr int stride = 2;
  template <class Window>
  __host__ __device__ int operator()(Window in) const {
    return in(1, -1) + 100 * in.channel() - in[3](0, 0);
  }
};

struct max_pool {
  static constexpr int stride = 2;
  int side;

  [[nodiscard]] sk::extent<2> size() const { return {side, side}; }
  __host__ __device__ static float init(float centre) { return centre; }
  __host__ __device__ static float step(float most, float value, sk::tap /*at*/) { return fmaxf(most, value); }
  __host__ __device__ static float finish(float most) { return most; }
};

template <class In, class Out, places Places, class Functor>
void compare_full(const Functor& functor, const reference::stencil& model) {
  unsigned turn = 0;
  for (const auto& [width, height] : {std::pair{1, 1}, {3, 2}, {70, 37}})
    for (const int kind : {0, 1, 2, 3, 4, 7}) {
      const image input = reference::random_image(width, height, 1, 0, 255, 1, turn);
      const reference::border sides = every_border()[kind];
      expect<In, Out, Places>(functor, input, border::full(borders_from(sides)),
                              stored_as<Out>(reference::apply_full(model, input, sides)), every_layout[turn++ % 7]);
    }
}

}  // namespace

TEST_CASE("pyramid_down on bytes") { sweep<u8, u8>(sk::pyramid_down{}, pyramid_model()); }

TEST_CASE("a strided window takes patches at every alignment, on an image that is mostly clear of its edges") {
  require_gpu();
  unsigned turn = 0;
  for (const layouts where : every_layout) {
    const image input = reference::random_image(900 + turn, 140 + turn, 1, 0, 255, 1, turn);
    const reference::border sides = every_border()[turn++];
    const image answer = stored_as<u8>(reference::apply(pyramid_model(), input, sides));
    const buffer<u8> src(input, where.src), dst(answer.width, answer.height, where.dst);
    const auto plan = sk::plan(sk::pyramid_down{}, src.view(), dst.view(), borders_from(sides), device());
    CHECK(plan.launches.back().engine == std::string("strided"));
    sk::apply(sk::pyramid_down{}, src.view(), dst.view(), borders_from(sides), device());
    CHECK(reference::first_difference(dst.result(), answer) == "");
  }
}

TEST_CASE("pyramid_down on colour, through several tiles at every alignment") {
  unsigned turn = 0;
  for (const layouts where : every_layout) {
    const image input = reference::random_image(301 + turn, 70, 3, 0, 255, 1, turn);
    compare<uchar3, uchar3, places::usual>(sk::pyramid_down{}, {pyramid_model()}, input, every_border()[turn++], where);
  }
}

TEST_CASE("a window with a stride knows its channel, and can read another") {
  const reference::stencil model{0,
                                 1,
                                 1,
                                 0,
                                 [](const reference::neighbourhood& in) { return in(1, -1) + 100 * in.channel - in.of_channel(3, 0, 0); },
                                 0,
                                 2};
  for (const layouts where : every_layout)
    compare<sk::pixel<u16, 4>, sk::pixel<short, 4>, places::usual>(
        less_alpha{}, {model}, reference::random_image(77, 21, 4, 0, 999, 1, 1), every_border()[7], where);
}

TEST_CASE("a window with a stride knows its position") {
  const reference::stencil model{
      1, 1, 0, 0, [](const reference::neighbourhood& in) { return in(1, 0) + static_cast<number>(in.x + 1000 * in.y); },
      0, 3};
  sweep<short2, int2, places::usual>(every_third_position{}, model);
}

TEST_CASE("a fold with a stride") {
  const auto model =
      reference::gather(reference::ones(3, 3, 1, 1), [](numbers values) { return reference::ranked(values, 1); });
  sweep<float, float, places::usual>(max_pool{3}, with_stride(model, 2));
}

TEST_CASE("two levels of a pyramid in one call") {
  compare<u8, float, places::usual>(sk::pyramid_down{} | sk::pyramid_down{}, {pyramid_model(), pyramid_model()},
                                    reference::random_image(45, 22, 1, 0, 255, 1, 1), every_border()[3]);
}

TEST_CASE("the full convolution") {
  expect<u8, short, places::usual>(sk::convolve({1.F, 2.F, 3.F}), row_of({1, 10}), border::full,
                                   row_of({1, 12, 23, 30}));
  compare_full<u8, short, places::usual>(sk::convolve({1.F, 2.F, 3.F}), reference::convolve({3, 1, 1, 0, {1, 2, 3}}));

  const random_table<float> table(4, 3, 1, 3, 0), row(5, 1, 1), column(2, 1, 1);
  compare_full<u8, short, places::all>(sk::convolve(table.weights, table.size(), table.anchor()),
                                       reference::convolve(table.model));
  compare_full<u8, short, places::usual>(sk::separable(row.weights, column.weights),
                                         reference::correlate(reference::outer_product(row.model, column.model)));
  compare_full<u8, u8, places::usual>(sk::pyramid_down{}, pyramid_model());
}
