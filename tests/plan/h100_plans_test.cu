// The plans of everyday calls on a model of an H100. They are committed, so a changed choice shows in a diff.
// STENCILKIT_RECORD=1 writes them anew.
#include <sstream>
#include <stencilkit/match.cuh>
#include <stencilkit/reduce.cuh>

#include "support/plans.cuh"

using namespace test;

namespace {

const sk::detail::executor<emulated_device> planned{{227L * 1024, 132, 1}, {}};

template <int X, int Y, int Z = 0>
struct star {
  using reach = sk::radius<X, Y, Z>;
  template <class Window, class... Given>
  __host__ __device__ auto operator()(Window in, Given... given) const {
    return ((in(-X, 0, 0) + in(0, Y, 0) + in(0, 0, Z)) + ... + given(0, 0));
  }
};

struct every_other : star<1, 1> {
  static constexpr int stride = 2;
};

struct image_shape {
  long width, height, depth;  // a depth of 0 is an image
};

struct named_border {
  const char* name;
  sk::borders sides;
};

const image_shape images[] = {{8192, 8192, 0}, {8191, 8191, 0}, {1920, 1080, 0}, {640, 480, 0},
                              {1001, 999, 0},  {224, 224, 0},   {64, 65536, 0},  {1 << 22, 1, 0}};
const image_shape volumes[] = {{512, 512, 512}, {513, 513, 513}, {64, 64, 64}, {224, 224, 256}};
const named_border sides[] = {{"replicate", sk::border::replicate},
                              {"valid", sk::border::valid},
                              {"fixed", sk::border::fixed},
                              {"wrap", sk::border::wrap},
                              {"zero", sk::border::constant(0)}};

class plan_log {
 public:
  std::ostringstream text;

  // Each call meets some of the sizes, with borders that take turns.
  template <int Rank, class Plan>
  void add(const char* call, const Plan& plan_for) {
    const auto over = [&](const auto& shapes, std::size_t count) {
      for (std::size_t i = 0; i < count; ++i) {
        const image_shape& shape = shapes[(calls_ + i * 3) % std::size(shapes)];
        const named_border& border = sides[i < 2 ? 0 : (calls_ + i) % std::size(sides)];
        const auto size = sk::detail::extent_of<Rank>(shape.width, shape.height, shape.depth);
        text << call << ", " << sk::detail::size_text(size) << ", " << border.name << "\n  ";
        const std::string refused = refusal([&] { print(plan_for(size, border.sides)); });
        text << (printed_ ? "" : "refused: " + refused) << "\n";
        printed_ = false;
      }
    };
    if constexpr (Rank == 3) over(volumes, 4);
    else over(images, Rank == 1 ? 2 : 5);
    ++calls_;
  }

  template <class In, class Out = In, int Rank = 2, class Functor, class Where = decltype(planned)>
  void apply(const char* call, const Functor& functor, const Where& where = planned) {
    add<Rank>(call, [&](sk::extent<Rank> size, const sk::borders& border) {
      return sk::plan(functor, buffer_at<In>(1, size), buffer_at<Out>(2, sk::output_extent(functor, size, border)),
                      border, where);
    });
  }

  template <class T, int Rank = 2, class Functor>
  void iterate(const char* call, const Functor& functor, int steps) {
    add<Rank>(call, [&](sk::extent<Rank> size, const sk::borders& border) {
      return sk::plan_iterate(functor, steps, buffer_at<T>(1, size), buffer_at<T>(2, size), border, planned);
    });
  }

  template <class T, class Functor>
  void reduce(const char* call, const Functor& functor) {
    add<2>(call, [&](sk::extent<2> size, const sk::borders& border) {
      return sk::plan_reduce(functor, buffer_at<T>(1, size), buffer_at<double, 1>(2, 1).data(), border, planned);
    });
  }

  template <class T, class Functor>
  void batch(const char* call, const Functor& functor) {
    add<3>(call, [&](sk::extent<3> size, const sk::borders& border) {
      const sk::extent<2> outputs = sk::output_extent(functor, sk::extent<2>(size.width, size.height), border);
      return sk::plan(functor, sk::batch(buffer_at<T>(1, size)), sk::batch(buffer_at<T>(2, outputs), size.depth),
                      border, planned);
    });
  }

  template <class T, class Score, class Where = decltype(planned)>
  void best_match(const char* call, const Score& score, long side, const Where& where = planned) {
    add<2>(call, [&](sk::extent<2> size, const sk::borders& border) {
      auto* const best = reinterpret_cast<sk::match_result<float>*>(buffer_at<double, 1>(3, 1).data());
      return sk::plan_match(score, buffer_at<T>(1, size), buffer_at<T, 2>(2, {side, side}), best, border, where);
    });
  }

 private:
  void print(const sk::launch_plan& plan) {
    text << plan;
    printed_ = true;
  }

  std::size_t calls_ = 0;
  bool printed_ = false;
};

void add_windows(plan_log& log) {
  log.apply<u8>("sobel, u8", sk::sobel{});
  log.apply<float>("sobel, float", sk::sobel{});
  log.apply<u8, short>("laplacian, u8 to short", sk::laplacian{});
  log.apply<uchar3>("gaussian<5>, uchar3", sk::gaussian<5>(1.0));
  log.apply<float4>("gaussian<5>, float4", sk::gaussian<5>(1.0));
  log.apply<float>("gaussian<31>, float", sk::gaussian<31>(5.0));
  log.apply<u8>("median<5>, u8", sk::median<5>{});
  log.apply<float>("a 7x7 window, float", star<3, 3>{});
  log.apply<double>("a 5x5 window, double", star<2, 2>{});
  log.apply<float>("a 13x13 window, float", star<6, 6>{});
  log.apply<float>("a 401x401 window, float", star<200, 200>{});
  log.apply<int, int, 1>("a row of 3, int", star<1, 0>{});
  log.apply<u8>("a stride of 2, u8", every_other{});
  log.apply<uchar4>("pyramid_down, uchar4", sk::pyramid_down());
}

void add_folds(plan_log& log) {
  const auto ones = [](int side) { return sk::correlate(std::vector<float>(side * side, 1), {side, side}); };
  log.apply<u8>("gaussian(0.6), u8", sk::gaussian(0.6));
  log.apply<float>("gaussian(2), float", sk::gaussian(2));
  log.apply<float>("gaussian(60), float", sk::gaussian(60));
  log.apply<float, float, 1>("gaussian(20) in a row, float", sk::gaussian({20, 0}));
  log.apply<u8>("box(5), u8", sk::box(5));
  log.apply<u8>("box(31), u8", sk::box(31));
  log.apply<u8>("box(201), u8", sk::box(201));
  log.apply<float>("box(201), float", sk::box(201));
  log.apply<short>("erode(9), short", sk::erode(9));
  log.apply<float>("5x5 weights, float", ones(5));
  log.apply<u8>("9x9 weights, u8", ones(9));
  log.apply<float>("41x41 weights, float", ones(41));
  log.apply<float>("a view of weights, float", sk::convolve(buffer_at<const float, 2>(3, {7, 3})));
}

void add_chains(plan_log& log) {
  const auto edges = sk::gaussian<5>(1.0) | sk::sobel{} | sk::as<u8>;
  log.apply<u8>("gaussian<5> | sobel | as, u8", edges);
  log.apply<float>("gaussian(1) | sobel, float", sk::gaussian(1) | sk::sobel{});
  log.apply<u8>("gaussian(6) | sobel | laplacian, u8", sk::gaussian(6) | sk::sobel{} | sk::laplacian{});
  log.apply<float>("a stride | sobel, float", every_other{} | sk::sobel{});
  log.iterate<float>("25 steps of 5 points, float", star<1, 1>{}, 25);
  log.iterate<double>("3 steps of box(9), double", sk::box(9), 3);
  log.iterate<float, 3>("5 steps of 7 points, float", star<1, 1, 1>{}, 5);
  log.reduce<float>("the sum of sobel, float", sk::sobel{});
  log.reduce<u8>("the sum of box(41), u8", sk::box(41));
  log.reduce<u8>("the sum of gaussian<5> | sobel | as, u8", edges);
}

void add_volumes(plan_log& log) {
  log.apply<float, float, 3>("7 points, float", star<1, 1, 1>{});
  log.apply<double, double, 3>("25 points, double", star<4, 4, 4>{});
  log.apply<float, float, 3>("gaussian({2, 2, 2}), float", sk::gaussian({2, 2, 2}));
  log.apply<u8, u8, 3>("box({5, 5, 5}), u8", sk::box({5, 5, 5}));
  log.apply<float, float, 3>("7 points | 7 points, float", star<1, 1, 1>{} | star<1, 1, 1>{});
  log.batch<uchar3>("a batch, gaussian<5>, uchar3", sk::gaussian<5>(1.0));
  log.batch<float>("a batch, sobel, float", sk::sobel{});
  log.batch<u8>("a batch, box(41), u8", sk::box(41));
}

void add_matches(plan_log& log) {
  log.best_match<u8>("ssd of 32x32, u8", sk::score::ssd, 32);
  log.best_match<u8>("sad of 8x8, u8", sk::score::sad, 8);
  log.best_match<u8>("ssd of 200x200, u8", sk::score::ssd, 200);
  log.best_match<float>("correlation of 48x48, float", sk::score::correlation_normalized, 48);
}

void add_options(plan_log& log) {
  namespace strategy = sk::strategy;
  const auto chain = sk::sobel{} | sk::laplacian{};
  log.apply<u8>("sobel by grid_stride, u8", sk::sobel{}, planned.with(strategy::grid_stride));
  log.apply<u8>("sobel by tile, u8", sk::sobel{}, planned.with(strategy::tile));
  log.apply<u8>("sobel by pipeline, u8", sk::sobel{}, planned.with(strategy::pipeline));
  log.apply<float>("sobel on a grid, float", sk::sobel{}, planned.with(sk::grid{132, 256}));
  log.apply<float>("sobel in 8x2 patches, float", sk::sobel{}, planned.with(strategy::grid_stride.patch<8, 2>()));
  log.apply<float>("gaussian(2) by grid_stride, float", sk::gaussian(2), planned.with(strategy::grid_stride));
  log.apply<u8>("box(99) by tile on a grid, u8", sk::box(99), planned.with(strategy::tile).with(sk::grid{99, 128}));
  log.apply<float>("sobel | laplacian by tile, float", chain, planned.with(strategy::tile));
  log.apply<float>("sobel | laplacian by passes, float", chain, planned.with(strategy::passes));
  log.best_match<u8>("ssd of 16x16 by tile, u8", sk::score::ssd, 16, planned.with(strategy::tile));
  log.best_match<u8>("ssd of 16x16 by grid_stride, u8", sk::score::ssd, 16, planned.with(strategy::grid_stride));
}

void add_morphology(plan_log& log) {
  std::vector<u8> diamond(121);
  for (int i = 0; i < 121; ++i) diamond[i] = std::abs(i % 11 - 5) + std::abs(i / 11 - 5) <= 5 ? 1 : 0;
  log.apply<uchar3>("erode under a mask of 11x11, uchar3", sk::erode(diamond, {11, 11}));
  log.apply<u8>("erode(3) | dilate(3), u8", sk::erode(3) | sk::dilate(3));
}

// A batch has as many images as the log's image has columns.
void add_small_images(plan_log& log) {
  const auto functor = sk::box(7);
  log.add<2>("a 28x28 image for each column, box(7), u8", [&](sk::extent<2> size, const sk::borders& border) {
    const sk::extent<2> outputs = sk::output_extent(functor, sk::extent<2>(28, 28), border);
    return sk::plan(functor, sk::batch(buffer_at<u8, 3>(1, {28, 28, size.width})),
                    sk::batch(buffer_at<u8>(2, outputs), size.width), border, planned);
  });
}

}  // namespace

TEST_CASE("the plans on an H100 are the recorded ones") {
  plan_log log;
  for (const auto add :
       {add_windows, add_folds, add_chains, add_volumes, add_matches, add_options, add_morphology, add_small_images})
    add(log);

  expect_recorded(log.text.str(), STENCILKIT_TESTS_DIR "/plan/h100_plans.txt");
}
