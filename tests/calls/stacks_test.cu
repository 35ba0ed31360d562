// Batches, functors for images on the slices of a volume, and separable filters along z.
#include <cfloat>
#include <numeric>

#include "support/fields.cuh"

using namespace test;
namespace border = sk::border;

namespace {

struct slope {
  using reach = sk::radius<1, 1>;
  template <class Window>
  __host__ __device__ int operator()(Window in) const {
    return in(1, 1) - 2 * in(-1, -1) + place_of(in);
  }
};
const rule slope_rule{{1, 1, 1, 1, 0, 0},
                      [](const surroundings& in) { return in(1, 1) - 2 * in(-1, -1) + in.place(); }};

template <int X, int Y>
struct one_two_four {
  using reach = sk::radius<X, Y>;
  template <class Window>
  __host__ __device__ int operator()(Window in) const {
    return in(-X, -Y) + 2 * in(0, 0) + 4 * in(X, Y);
  }
};

struct coordinates {
  __host__ __device__ int3 operator()(sk::point at) const {
    return {static_cast<int>(at.x), static_cast<int>(at.z), static_cast<int>(at.item)};
  }
};

// The reference has no reach along z, so nothing passes from one item to the next.
template <class In, class Out, class Functor>
void sweep_batches(const Functor& functor, const rule& model, int cases, triple most) {
  for_each_scenario(cases, most, {}, [&](scenario& each) {
    const volume input = each.values(0, 255, channels_of<In>);
    const field<In, 3> src(input, each.where.src);
    for_each_target<places::usual>([&](const auto& where) {
      expect_field<Out, 3>(reference::apply(model, {input}, each.sides), each.where.dst, [&](auto dst) {
        sk::apply(functor, sk::batch(src.view()), sk::batch(dst), each.border(), where);
      });
    });
  });
}

}  // namespace

TEST_CASE("a window on a batch") { sweep_batches<u8, int>(slope{}, slope_rule, 16, {90, 30, 5}); }

TEST_CASE("a separable window on a batch of colour images") {
  sweep_batches<uchar3, short3>(sk::separable(one_two_four<1, 0>{}, one_two_four<0, 1>{}),
                                reference::separable({1, 2, 4}, {1, 2, 4}, {1}), 20, {150, 24, 4});
}

TEST_CASE("a batch is one launch, and its stride may have any alignment") {
  require_gpu();
  reference::dice dice(1);
  const volume input = dice.values({32, 8, 3}, 1, 0, 255);
  image spaced{32 * 8 + 3, 3, 1, {}};
  for (long i = 0; i < spaced.width * 3; ++i)
    spaced.values.push_back(input.rows.values[i / spaced.width * 256 + i % spaced.width % 256]);
  const buffer<u8> src(spaced, {0, 0});
  const sk::batch images(sk::view(src.view().data(), {32, 8}), 3, spaced.width);
  reference::six_sides sides{};
  sides.fill({reference::mode::wrap});
  expect_field<int, 3>(reference::apply(slope_rule, {input}, sides), {}, [&](auto dst) {
    CHECK(is_one_pass(sk::plan(slope{}, images, sk::batch(dst), border::wrap, device())));
    CHECK(is_one_pass(sk::plan(sk::gaussian(2), images, sk::batch(dst), border::wrap, device())));
    sk::apply(slope{}, images, sk::batch(dst), border::wrap, device());
  });
  expect_field<int, 3>(
      reference::crop(reference::apply(slope_rule, {input}, sides), {0, 0, 1}, {32, 8, 2}), {}, [&](auto dst) {
        const sk::view slices(src.view().data(), {32, 8, 3}, 32, spaced.width);
        sk::apply(slope{}, slices.region({0, 0, 1, 32, 8, 2}), dst, border::wrap, device().with(sk::grid{2, 50}));
      });
}

TEST_CASE("a separable filter along three axes equals the dense one") {
  for_each_scenario(24, {50, 14, 14}, {}, [](scenario& each) {
    const auto taps = [&](long most) {
      return random_table<float>(static_cast<int>(each.dice.between(1, most)), 1, 1);
    };
    const auto row = taps(4), column = taps(3), depth = taps(6);
    const volume input = each.values(-16, 16);
    const rule dense = reference::separable(row.model.values, column.model.values, depth.model.values);
    const field<float, 3> src(input, each.where.src);
    for_each_target<places::usual>([&](const auto& where) {
      expect_field<float, 3>(reference::apply(dense, {input}, each.sides), each.where.dst, [&](auto dst) {
        sk::apply(sk::separable(row.weights, column.weights, depth.weights), src.view(), dst, each.border(), where);
      });
    });
  });
}

TEST_CASE("a Gaussian has a sigma for each of three axes") {
  for_each_scenario(3, {20, 12, 12}, {false}, [](scenario& each) {
    const auto bell = [](number sigma, int radius) { return reference::gaussian(sigma, radius).values; };
    const volume input = each.values(0, 1);
    const field<float, 3> src(input);
    const auto run = [&](auto dst) { sk::apply(sk::gaussian({0.5, 0, 1}), src.view(), dst, each.border(), device()); };
    expect_field<float, 3>(reference::apply(reference::separable(bell(0.5, 2), {1}, bell(1, 4)), {input}, each.sides),
                           {}, run, 1e-5);
  });
}

TEST_CASE("a box and an erosion have a size for each of three axes") {
  for_each_scenario(10, {40, 9, 9}, {}, [](scenario& each) {
    const auto over_cuboid = [](number (*of)(numbers&)) {
      return rule{{1, 0, 2, 1, 1, 1}, [=](const surroundings& in) {
                    numbers values;
                    for (long i = 0; i < 24; ++i) values.push_back(in(i % 2 - 1, i / 2 % 4 - 2, i / 8 - 1));
                    return of(values);
                  }};
    };
    const auto mean = [](numbers& values) { return std::accumulate(values.begin(), values.end(), number{0}) / 24; };
    const volume input = each.values(0, 255);
    const field<float, 3> src(input, each.where.src);
    const auto expect_of = [&](const auto& functor, const rule& model, number tolerance) {
      const auto run = [&](auto dst) {
        sk::apply(functor, src.view(), dst, each.border(), device().with(sk::strategy::grid_stride));
      };
      expect_field<float, 3>(reference::apply(model, {input}, each.sides), each.where.dst, run, tolerance);
    };
    expect_of(sk::box({2, 4, 3}), over_cuboid(mean), 1e-4);
    expect_of(sk::erode({2, 4, 3}), over_cuboid(reference::least), 0);
  });
}

TEST_CASE("by_slices filters each slice alone") {
  require_gpu();
  const volume spike{{1, 1, 5}, {1, 5, 1, {0, 0, 1, 0, 0}}};
  const field<float, 3> src(spike);
  const auto expect_of = [&](const auto& functor, const numbers& answer) {
    expect_field<float, 3>({spike.size, {1, 5, 1, answer}}, {}, [&](auto dst) {
      sk::apply(functor, src.view(), dst, border::replicate, device().with(sk::strategy::grid_stride));
    });
  };
  expect_of(sk::by_slices(sk::box(3)), {0, 0, 1, 0, 0});
  expect_of(sk::box({3, 3, 2}), {0, 0, 0.5, 0.5, 0});
}

TEST_CASE("weights along z may cancel what would overflow in a slice") {
  require_gpu();
  const field<float, 3> src(volume{{3, 2, 4}, flat(3, 8, -FLT_MAX)});
  expect_field<float, 3>({{3, 2, 4}, flat(3, 8, 0)}, {}, [&](auto dst) {
    sk::apply(sk::separable({1.F, 2.F, 1.F}, {1.F, 2.F, 1.F}, {-1.F, 0.F, 1.F}), src.view(), dst, border::replicate,
              device());
  });
}

TEST_CASE("generate counts slices in z, and the images of a batch in item") {
  for_each_target<places::usual>([](const auto& where) {
    expect_field<int3, 3>({{2, 1, 2}, {2, 2, 3, {0, 0, 0, 1, 0, 0, 0, 1, 0, 1, 1, 0}}}, {},
                          [&](auto dst) { sk::generate(coordinates{}, dst, where); });
    expect_field<int3, 3>({{2, 1, 2}, {2, 2, 3, {0, 0, 0, 1, 0, 0, 0, 0, 1, 1, 0, 1}}}, {},
                          [&](auto dst) { sk::generate(coordinates{}, sk::batch(dst), where); });
  });
}
