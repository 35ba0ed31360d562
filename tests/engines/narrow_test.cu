// Folds on narrow, tall images and on a few long rows, at every alignment and through every border.
#include "support/fields.cuh"
#include "support/plans.cuh"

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

auto launches_by(const std::string& engine, const sk::launch_plan& plan) {
  return std::count_if(plan.launches.begin(), plan.launches.end(),
                       [&](const auto& one) { return one.engine == engine; });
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
      const auto plan = sk::plan(stage, src.view(), dst, each.border(), device_that_sees_sizes());
      CHECK(launches_by(engine, plan) == 1);
      CHECK(launches_by("scan", plan) == 0);
    });
  });
}

bool takes_whole_columns(const sk::launch_plan& plan) {
  return std::any_of(plan.launches.begin(), plan.launches.end(), [](const auto& one) {
    return std::string(one.reason).find("a thread takes a whole column") != std::string::npos;
  });
}

// The windows are mostly taller than the image.
template <class In, class Out, class Make>
void expect_whole_columns(int cases, long most_rows, const Make& make) {
  int served = 0;
  for_each_scenario(cases, {200, most_rows, 1}, {}, [&](scenario& each) {
    each.size[0] += each.dice.between(0, 7) == 0 ? 8200 : 1040;
    const auto [functor, model] =
        make(static_cast<int>(each.dice.between(1, 4)), static_cast<int>(each.dice.between(10, 30)));
    const volume input = each.values(0, 255, channels_of<In>);
    const field<In, 2> src(input, each.where.src);
    expect_field<Out, 2>(reference::apply(model, {input}, each.sides), each.where.dst, [&, &stage = functor](auto dst) {
      sk::apply(stage, src.view(), dst, each.border(), device_that_sees_sizes());
      served += takes_whole_columns(sk::plan(stage, src.view(), dst, each.border(), device_that_sees_sizes()));
    });
  });
  CHECK(served > cases / 3);
}

// Its plans look at no memory.
auto on_an_h100() { return sk::detail::executor<emulated_device>{{227L * 1024, 132, 1}, {}}; }

auto random_separable(int width, int height) {
  const random_table<int> row(width, 1, 1), column(height, 1, 1);
  return std::pair{sk::separable(row.weights, column.weights),
                   reference::separable(row.model.values, column.model.values, {1})};
}

auto odd_box(int about_width, int about_height) {
  const int left = about_width / 2, up = about_height / 2, width = 2 * left + 1, height = 2 * up + 1;
  return std::pair{sk::box({width, height}), rule{{left, left, up, up, 0, 0}, [=](const surroundings& in) {
                                                    number sum = 0;
                                                    for (int i = 0; i < width * height; ++i)
                                                      sum += in(i % width - left, i / width - up);
                                                    return sum / (width * height);
                                                  }}};
}

auto erosion(int width, int height) { return std::pair{sk::erode({width, height}), least_in(width, height)}; }

}  // namespace

TEST_CASE("separable weights on a narrow image") { expect_narrow<u8, int>(40, random_separable); }

TEST_CASE("a fold that merges on a narrow image of colour") { expect_narrow<uchar3, uchar3>(20, erosion); }

TEST_CASE("separable weights on a few long rows") { expect_whole_columns<u8, int>(24, 8, random_separable); }

TEST_CASE("a fold that merges on a few long rows of colour") { expect_whole_columns<uchar3, uchar3>(16, 8, erosion); }

TEST_CASE("a wide fold that merges takes one pass over a narrow, tall image") {
  for_each_scenario(4, {100, 20, 1}, {}, [&](scenario& each) {
    each.size[0] += 170;
    each.size[1] += 70;
    const auto [functor, model] = erosion(static_cast<int>(each.dice.between(65, 80)), 2);
    const volume input = each.values(0, 255, 3);
    const field<uchar3, 2> src(input, each.where.src);
    const volume answer = reference::apply(model, {input}, each.sides);
    expect_field<uchar3, 2>(answer, each.where.dst, [&, &stage = functor](auto dst) {
      sk::apply(stage, src.view(), dst, each.border(), device_that_sees_sizes());
      const auto plan = sk::plan(stage, src.view(), dst, each.border(), device_that_sees_sizes());
      CHECK(launches_by("scan", plan) == 0);
    });
  });
}

TEST_CASE("scratch for a tall window on a few rows grows with the image, and not with the window") {
  const auto src = buffer_at<float, 2>(1, {1 << 20, 2}), dst = buffer_at<float, 2>(2, {1 << 20, 2});
  const auto scratch = [&](const auto& stage, const sk::borders& border) {
    return sk::plan(stage, src, dst, border, on_an_h100()).scratch_bytes;
  };
  CHECK(scratch(sk::gaussian(25), sk::border::constant(1)) < 5 * src.pitch());
  CHECK(scratch(sk::gaussian(25), sk::border::reflect) < 5 * src.pitch());
  CHECK(scratch(sk::gaussian(2), sk::borders{}.y(sk::border::constant(1), sk::border::reflect)) == 0);
}

TEST_CASE("on a few long rows, a weight of 0 leaves out a NaN") {
  require_gpu();
  constexpr long width = 1100;
  std::vector<float> tall(13, 0.0F);
  tall[6] = 2;
  volume input = reference::dice(1).values({width, 3, 1}, 1, 0, 255), doubled = input;
  input.rows.values[width + 5] = doubled.rows.values[width + 5] = std::numeric_limits<number>::quiet_NaN();
  for (number& each : doubled.rows.values) each *= 2;
  const field<float, 2> src(input);
  expect_field<float, 2>(doubled, {}, [&](auto dst) {
    const auto stage = sk::separable(std::vector<float>{1}, tall);
    sk::apply(stage, src.view(), dst, sk::border::replicate, device_that_sees_sizes());
    CHECK(takes_whole_columns(sk::plan(stage, src.view(), dst, sk::border::replicate, device_that_sees_sizes())));
  });
}

TEST_CASE("a small fold runs as single pixels on the fewest columns, but not on a few long rows") {
  const auto engine = [](sk::extent<2> size) {
    const std::vector<float> weights(25, 1.0F);
    const auto src = buffer_at<u8>(1, size), dst = buffer_at<u8>(2, size);
    const auto plan = sk::plan(sk::correlate(weights.data(), {5, 5}), src, dst, sk::border::reflect, on_an_h100());
    return std::string(plan.launches.back().engine);
  };
  CHECK(engine({3, 1 << 22}) == "unrolled");
  CHECK(engine({1 << 22, 8}) == "strip");
  CHECK(engine({4096, 4096}) == "unrolled");
}

TEST_CASE("a fold that merges takes a few long rows one by one") {
  expect_few_rows<uchar3, uchar3>("fold_tile", [](int width) { return erosion(width, 1); });
}

TEST_CASE("a fold that has an inverse takes a few long rows as running sums") {
  expect_few_rows<u8, u8>("running_sums", [](int width) { return odd_box(width, 1); });
}

TEST_CASE("a tall fold that has an inverse takes whole columns of the fewest rows") {
  expect_whole_columns<u8, u8>(12, 3, odd_box);
}
