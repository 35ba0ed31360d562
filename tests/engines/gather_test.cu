// Strides and dilations at run time, and folds over several fields or whose sums are structs.
#include "support/spaced.cuh"

using namespace test;

namespace {

struct corners {
  using reach = sk::reaches<sk::radius<1, 1, 1>, sk::radius<0>>;
  static constexpr sk::spacing stride{3, 1, 2};

  template <class Window, class Other>
  __host__ __device__ auto operator()(Window in, Other other) const {
    return sk::results(in(-1, 1, -1) + 2 * in(1, 0, 1) + place_of(in), other(0) - in(0));
  }
};

// It gives the count times the variance, which is exact on integers.
struct spread {
  struct moments {
    long long count, sum, squares;
  };
  int width, height;

  [[nodiscard]] sk::extent<2> size() const { return {width, height}; }
  __host__ __device__ static moments init(int /*centre*/) { return {}; }
  __host__ __device__ static moments step(moments all, int value, sk::tap /*at*/) {
    return merge(all, {1, value, 1LL * value * value});
  }
  __host__ __device__ static moments merge(moments a, moments b) {
    return {a.count + b.count, a.sum + b.sum, a.squares + b.squares};
  }
  __host__ __device__ static long long finish(moments all) { return all.count * all.squares - all.sum * all.sum; }
};

struct products {
  int width, height;

  [[nodiscard]] sk::extent<2> size() const { return {width, height}; }
  __host__ __device__ static int init(int /*a*/, float /*b*/) { return 0; }
  __host__ __device__ static int step(int sum, int a, float b, sk::tap /*at*/) { return sum + a * static_cast<int>(b); }
  __host__ __device__ static int merge(int a, int b) { return a + b; }
  __host__ __device__ static int finish(int sum) { return sum; }
};

// This adds term(in, dx, dy) over a rectangle.
template <class Term>
rule sum_over(int width, int height, Term term) {
  const long left = width / 2, up = height / 2, right = width - 1 - left, down = height - 1 - up;
  return {{left, right, up, down, 0, 0}, [=](const surroundings& in) {
            number sum = 0;
            for (long dy = -up; dy <= down; ++dy)
              for (long dx = -left; dx <= right; ++dx) sum += term(in, dx, dy);
            return sum;
          }};
}

rule model_of(spread fold) {
  rule squares = sum_over(fold.width, fold.height,
                          [](const surroundings& in, long dx, long dy) { return in(dx, dy) * in(dx, dy); });
  const rule sum =
      sum_over(fold.width, fold.height, [](const surroundings& in, long dx, long dy) { return in(dx, dy); });
  return {sum.reach, [=](const surroundings& in) {
            return fold.width * fold.height * squares.output(in) - std::pow(sum.output(in), 2);
          }};
}

int up_to(scenario& each, long most) { return static_cast<int>(each.dice.between(1, most)); }

template <class In, class Out, int Rank, class Functor>
void expect_on_both(scenario& each, const Functor& functor, const volume& input, const volume& answer) {
  const field<In, Rank> src(input, each.where.src);
  expect_field<Out, Rank>(answer, each.where.dst,
                          [&](auto dst) { sk::apply(functor, src.view(), dst, each.border(), device()); });
  if constexpr (!on_gpu)
    expect_field<Out, Rank>(answer, each.where.dst,
                            [&](auto dst) { sk::apply(functor, src.view(), dst, each.border(), sk::host); });
}

template <class Stage>
auto spaced(const Stage& stage, triple stride, triple apart) {
  return sk::strided(sk::dilated(stage, spacing_from(apart)), spacing_from(stride));
}

}  // namespace

TEST_CASE("a fold takes any stride and dilation") {
  for_each_scenario(40, {300, 150, 1}, {}, [](scenario& each) {
    const tap_hash fold{up_to(each, 5), up_to(each, 4)};
    const triple stride = any_spacing(each.dice, 4), apart = any_spacing(each.dice, 4);
    const volume input = each.values(0, 255);
    expect_on_both<u8, int, 2>(each, spaced(fold, stride, apart), input,
                               every_nth(reference::apply(fold.model(apart), {input}, each.sides), stride));
  });
}

TEST_CASE("separable weights take them in a volume") {
  for_each_scenario(30, {40, 40, 9}, {}, [](scenario& each) {
    const random_table<int> row(up_to(each, 7), 1, 1), column(up_to(each, 7), 1, 1), depth(up_to(each, 3), 1, 1);
    const triple stride = any_spacing(each.dice, 2, true), apart = any_spacing(each.dice, 2, true);
    const volume input = each.values(0, 50, 2);
    const rule model = spread_out(row.model.values, column.model.values, depth.model.values, apart);
    const field<float2, 3> src(input, each.where.src);
    expect_field<float2, 3>(
        every_nth(reference::apply(model, {input}, each.sides), stride), each.where.dst, [&](auto dst) {
          sk::apply(spaced(sk::separable(row.weights, column.weights, depth.weights), stride, apart), src.view(), dst,
                    each.border(), device());
        });
  });
}

TEST_CASE("a small separable stage takes them in one pass, and a weight of 0 still leaves out NaN") {
  int marched = 0;
  for_each_scenario(20, {600, 50, 1}, {}, [&](scenario& each) {
    const random_table<int> row(up_to(each, 9), 1, 1), column(1 + up_to(each, 8), 1, 1);
    const triple stride = any_spacing(each.dice, 2), apart = any_spacing(each.dice, 5);
    volume input = each.values(0, 50);
    input.rows.values[input.rows.values.size() / 2] = NAN;
    const volume answer =
        reference::apply(spread_out(row.model.values, column.model.values, {1}, apart), {input}, each.sides);
    const field<float, 2> src(input, each.where.src);
    const auto filter = spaced(sk::separable(row.weights, column.weights), stride, apart);
    expect_field<float, 2>(every_nth(answer, stride), each.where.dst, [&](auto dst) {
      sk::apply(filter, src.view(), dst, each.border(), device_that_sees_sizes());
      for (const auto& launch : sk::plan(filter, src.view(), dst, each.border(), device()).launches)
        marched += launch.engine == std::string("gather_march");
    });
  });
  CHECK(marched > 5);
}

TEST_CASE("a functor's stride may differ by axis, between zips of volumes") {
  for_each_scenario(16, {60, 20, 9}, {}, [](scenario& each) {
    const std::vector fields{each.values(0, 99), each.values(0, 99)};
    const auto answer = [&](std::size_t copied, auto output) {
      return every_nth(reference::apply({{1, 1, 1, 1, 1, 1}, output, copied}, fields, each.sides), {3, 1, 2});
    };
    const volume first = answer(0, [](const surroundings& in) { return in(-1, 1, -1) + 2 * in(1, 0, 1) + in.place(); });
    const field<int, 3> a(fields[0], each.where.src), b(fields[1]), sum(first.size, each.where.dst), gap(first.size);
    sk::apply(corners{}, sk::zip(a.view(), b.view()), sk::zip(sum.view(), gap.view()), each.border(), device());
    CHECK(sum.differs_from(first) == "");
    CHECK(gap.differs_from(answer(1, [](const surroundings& in) { return in.of(1) - in(0); })) == "");
  });
}

TEST_CASE("a stride in a chain counts from the first centre of a region, on any grid") {
  for_each_scenario(12, {60, 40, 1}, {false, false}, [](scenario& each) {
    const triple stride = any_spacing(each.dice, 3);
    const volume input = each.values(0, 99);
    const tap_hash after{3, 2};
    const long left = each.dice.between(0, input.size[0] - 1), top = each.dice.between(0, input.size[1] - 1);
    const volume marked = reference::apply(marked_window::model(), {input}, each.sides);
    const triple phase{left % stride[0], top % stride[1], 0}, corner{left / stride[0], top / stride[1], 0};
    const volume all = reference::apply(
        after.model(),
        {every_nth(reference::crop(marked, phase, {input.size[0] - phase[0], input.size[1] - phase[1], 1}), stride)},
        each.sides);
    const field<int, 2> src(input, each.where.src);
    expect_field<int, 2>(reference::crop(all, corner, {all.size[0] - corner[0], all.size[1] - corner[1], 1}),
                         each.where.dst, [&](auto dst) {
                           sk::apply(sk::strided(marked_window{}, spacing_from(stride)) | after,
                                     src.view().region({left, top, input.size[0] - left, input.size[1] - top}), dst,
                                     each.border(), device().with(sk::grid{3, 64}));
                         });
  });
}

TEST_CASE("a stride or a dilation out of range is refused") {
  CHECK(refusal([] { return sk::strided(sk::box(3), 0); }) == "the stride is 0, but must be at least 1");
  CHECK(refusal([] { return sk::dilated(sk::box(3), {2, -1}); }) == "the dilation is -1, but must be at least 1");
  CHECK(refusal([] { return sk::dilated(sk::box(5), 1L << 27); }) ==
        "the dilation is 134217728, which spans more than 268435456 pixels");
  CHECK(sk::reach_of(sk::strided(sk::box(3), 4) | sk::dilated(sk::box({3, 1}), 5)) == sk::margins{21, 21, 1, 1});
}

TEST_CASE("a fold merges structs, so its cost does not grow with its size") {
  for_each_scenario(14, {150, 90, 1}, {}, [](scenario& each) {
    const spread fold{up_to(each, each.dice.between(0, 1) == 0 ? 5 : 80), up_to(each, 9)};
    const volume input = each.values(0, 255);
    expect_on_both<u8, std::int64_t, 2>(each, fold, input, reference::apply(model_of(fold), {input}, each.sides));
  });
  for_each_scenario(5, {3500, 1, 1}, {}, [](scenario& each) {
    const spread fold{200 + up_to(each, 300), 1};
    const volume input = each.values(0, 255);
    const field<u8, 1> src(input);
    expect_field<std::int64_t, 1>(reference::apply(model_of(fold), {input}, each.sides), {},
                                  [&](auto dst) { sk::apply(fold, src.view(), dst, each.border(), device()); });
  });
  const field<u8, 2> src(triple{500, 500, 1});
  const field<std::int64_t, 2> dst(triple{500, 500, 1});
  CHECK(sk::plan(spread{201, 201}, src.view(), dst.view(), sk::border::wrap, device()).launches[0].engine ==
        std::string("scan"));
}

TEST_CASE("a fold takes several fields") {
  for_each_scenario(16, {90, 50, 3}, {}, [](scenario& each) {
    const products fold{up_to(each, 20), up_to(each, 6)};
    const std::vector fields{each.values(0, 99), each.values(0, 99)};
    const rule model = sum_over(fold.width, fold.height,
                                [](const surroundings& in, long dx, long dy) { return in(dx, dy) * in.of(1, dx, dy); });
    const volume answer = reference::apply(model, fields, each.sides);
    const field<u8, 3> a(fields[0], each.where.src);
    const field<float, 3> b(fields[1]);
    expect_field<int, 3>(answer, each.where.dst,
                         [&](auto dst) { sk::apply(fold, sk::zip(a.view(), b.view()), dst, each.border(), device()); });
    expect_field<int, 3>(every_nth(answer, {2, 1, 2}), each.where.dst, [&](auto dst) {
      sk::apply(sk::strided(fold, {2, 1, 2}), sk::zip(a.view(), b.view()), dst, each.border(), device());
    });
  });
}
