// A chain against its stages, one after another.
#include "support/sweep.cuh"

using namespace test;
namespace border = sk::border;

namespace {

// Looks further one way than the other, and depends on where it is.
struct lopsided {
  using reach = sk::reach<sk::range<0, 3>, sk::range<-2, 0>>;
  template <class Window>
  __host__ __device__ int operator()(Window in) const {
    const sk::point at = in.position();
    return static_cast<int>(in(3, 0) - in(0, -2)) + static_cast<int>(at.x + 2 * at.y);
  }
};

reference::stencil lopsided_model() {
  return {0, 3, 2, 0, [](const reference::neighbourhood& in) {
            return in(3, 0) - in(0, -2) + static_cast<number>(in.x + 2 * in.y);
          }};
}

struct is_positive {
  using reach = sk::radius<0, 0>;
  template <class Window>
  __host__ __device__ bool operator()(Window in) const {
    return in(0, 0) > 0;
  }
};

struct three_ones {
  using reach = sk::radius<1>;
  template <class Window>
  __host__ __device__ auto operator()(Window in) const {
    return in(-1) + in(0) + in(1);
  }
};

struct tables {
  random_table<float> dense{3, 2, 1, 0, 0}, row{2, 1, 1, 0, 0}, column{4, 1, 1, 3, 0};
};

auto three_forms(const tables& with = {}) {
  return sk::separable(with.row.weights, with.column.weights, sk::anchor{0, 3}) | lopsided{} |
         sk::correlate(with.dense.weights, with.dense.size(), with.dense.anchor());
}
std::vector<reference::stencil> three_models(const tables& with = {}) {
  return {reference::correlate(reference::outer_product(with.row.model, with.column.model)), lopsided_model(),
          reference::correlate(with.dense.model)};
}

}  // namespace

TEST_CASE("a chain borders each stage's input") {
  expect<u8>(three_ones{} | three_ones{}, row_of({1, 2, 4, 8}), border::replicate, row_of({15, 25, 41, 54}));
}

TEST_CASE("a chain of a separable filter, a window and a fold") {
  sweep<u8, int, places::usual>(three_forms(), three_models());
}

TEST_CASE("a chain through tiles is one pass, unless a border needs more than a tile holds") {
  require_gpu();
  const buffer<u8> src(100, 100);
  const buffer<int> dst(100, 100);
  const auto plan_with = [&](const sk::borders& sides) {
    return sk::plan(three_forms(), src.view(), dst.view(), sides, device().with(sk::strategy::tile));
  };
  for (const sk::borders& sides : {sk::borders(border::constant(1)), {border::reflect}, {border::wrap}})
    CHECK((plan_with(sides).launches.size() == 1 && plan_with(sides).scratch_bytes == 0));
  CHECK(plan_with(sk::borders{}.x(border::wrap, border::replicate)).scratch_bytes > 0);
}

TEST_CASE("a split chain of any length passes its images through two pieces of scratch") {
  require_gpu();
  const auto pair = three_ones{} | three_ones{};
  const auto six = pair | pair | pair;  // NOLINT(misc-redundant-expression): it is a chain
  std::vector<int> from(12800), to(from.size());
  const auto plan =
      sk::plan(six, sk::view(from.data(), {128, 100}), sk::view(to.data(), {128, 100}), border::wrap, sk::host);
  CHECK(plan.launches.size() == 6);
  CHECK(plan.scratch_bytes == 2 * 128 * 100 * sk::index_t{sizeof(int)});
  expect<int>(six, row_of({1, 0, 0, 0}), border::wrap, row_of({183, 182, 182, 182}));
}

TEST_CASE("a mirror at the edge of a tile that has one pixel") {
  require_gpu();
  for (const long size : {65, 66, 33})
    for (const int kind : {2, 3}) {
      image answer = reference::random_image(size, size, 1, 0, 255, 1, 1);
      const buffer<u8> src(answer);
      const buffer<int> dst(size, size);
      for (const reference::stencil& stage : three_models())
        answer = reference::apply(stage, answer, every_border()[kind]);
      sk::apply(three_forms(), src.view(), dst.view(), borders_from(every_border()[kind]),
                device().with(sk::strategy::tile));
      CHECK(reference::first_difference(dst.result(), answer) == "");
    }
}

TEST_CASE("a region of a chain gives what the whole would") {
  const image input = reference::random_image(30, 20, 1, 0, 255, 1, 2);
  for (const int kind : {3, 6}) {
    image whole = input, answer{9, 7, 1, {}};
    for (const reference::stencil& stage : three_models()) whole = reference::apply(stage, whole, every_border()[kind]);
    for (long i = 0; i < 9L * 7; ++i) answer.values.push_back(whole.values[(1 + i / 9) * 30 + 20 + i % 9]);
    for_each_target<places::usual>([&](const auto& where) {
      const buffer<u8> src(input);
      const buffer<int> dst(9, 7);
      sk::apply(three_forms(), src.view().region({20, 1, 9, 7}), dst.view(), borders_from(every_border()[kind]), where);
      CHECK(reference::first_difference(dst.result(), answer) == "");
    });
  }
}

TEST_CASE("a chain passes on channels, bools and merged sums") {
  const image input = reference::random_image(70, 37, 1, 0, 255, 1, 3);
  const reference::stencil slopes{
      1,
      1,
      1,
      1,
      [](const reference::neighbourhood& in) {
        const reference::neighbourhood grey{in.source, in.sides, in.x, in.y, 0};
        return reference::sobel([&](number gx, number gy) { return in.channel == 0 ? gx : gy; }).output(grey);
      },
      2};
  const reference::stencil positive{0, 0, 0, 0,
                                    [](const reference::neighbourhood& in) { return in(0, 0) > 0 ? 1 : 0; }};
  compare<u8, float2, places::usual>(sk::gradient{} | (is_positive{} | sk::box({8, 2})),
                                     {slopes, positive, reference::mean(reference::ones(8, 2, 4, 1))}, input,
                                     every_border()[3]);
}
