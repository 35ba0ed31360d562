// Complex and bool pixels, and complex weights.
#include <thrust/complex.h>

#include <cuda/std/complex>
#include <stencilkit/reduce.cuh>

#include "support/fields.cuh"

using namespace test;

namespace {

using complex = cuda::std::complex<float>;
using exact = cuda::std::complex<double>;

struct turned {
  using reach = sk::radius<1, 1>;

  template <class Window>
  __host__ __device__ auto operator()(Window in) const {
    return in(-1, 0) * conj(in(0, 1));
  }
};

struct power {
  template <class Complex>
  __host__ __device__ auto operator()(Complex value) const {
    return norm(value);
  }
};

struct product {
  [[nodiscard]] static sk::extent<2> size() { return {2, 1}; }
  __host__ __device__ static thrust::complex<double> init(thrust::complex<double> /*centre*/) { return 1; }
  __host__ __device__ static thrust::complex<double> step(thrust::complex<double> all, thrust::complex<double> next,
                                                          sk::tap /*at*/) {
    return all * next;
  }
  __host__ __device__ static thrust::complex<double> finish(thrust::complex<double> all) { return all; }
};

struct life {
  using reach = sk::radius<1, 1>;

  template <class Window>
  __host__ __device__ int operator()(Window in) const {
    const int around = in(-1, -1) + in(0, -1) + in(1, -1) + in(-1, 0) + in(1, 0) + in(-1, 1) + in(0, 1) + in(1, 1);
    return (around | in(0, 0)) == 3 ? 256 : 0;
  }
};

// A real constant has no imaginary part, which the reference would give it.
exact read(const surroundings& in, long dx, long dy) {
  surroundings part = in;
  part.channel = 0;
  const number real = part(dx, dy);
  if (in.fields[0].rows.channels == 1) return static_cast<double>(real);
  reference::six_sides zeros = in.sides;
  for (reference::side& side : zeros) side.constant = 0;
  return {static_cast<double>(real), static_cast<double>(surroundings{in.fields, zeros, in.at, 1}(dx, dy))};
}

template <class Output>
rule complex_rule(std::array<long, 6> reach, Output output) {
  return {reach,
          [=](const surroundings& in) -> number { return in.channel == 0 ? output(in).real() : output(in).imag(); }};
}

}  // namespace

TEST_CASE("a window gets complex numbers, and real weights act on both parts") {
  for_each_scenario(14, {70, 30, 1}, {}, [](scenario& each) {
    const volume input = each.values(-9, 9, 2);
    const std::vector rules{complex_rule({1, 1, 1, 1, 0, 0},
                                         [](const surroundings& in) {
                                           return read(in, -1, 0) + read(in, 1, 0) + read(in, 0, -1) + read(in, 0, 1) -
                                                  4.0 * read(in, 0, 0);
                                         }),
                            complex_rule({1, 1, 1, 1, 0, 0}, [](const surroundings& in) {
                              return read(in, -1, 0) * conj(read(in, 0, 1));
                            })};
    const field<complex, 2> src(input, each.where.src);
    expect_field<complex, 2>(reference::apply_in_turn(rules, {input}, each.sides), each.where.dst, [&](auto dst) {
      sk::apply(sk::laplacian{} | turned{}, src.view(), dst, each.border(), device());
    });
  });
}

TEST_CASE("complex weights take complex pixels") {
  for_each_scenario(12, {70, 30, 1}, {}, [](scenario& each) {
    const long width = each.dice.between(1, 6), height = each.dice.between(1, 4);
    std::vector<complex> weights;
    weights.reserve(static_cast<std::size_t>(width * height));
    for (long i = 0; i < width * height; ++i) weights.emplace_back(each.dice.between(-3, 3), each.dice.between(-3, 3));
    const rule model =
        complex_rule({(width - 1) / 2, width / 2, (height - 1) / 2, height / 2, 0, 0}, [&](const surroundings& in) {
          exact sum = 0;
          for (long i = 0; i < width * height; ++i)
            sum += exact(weights.begin()[i]) * read(in, width / 2 - i % width, height / 2 - i / width);
          return sum;
        });
    const volume input = each.values(-9, 9, 2);
    const field<complex, 2> src(input, each.where.src);
    expect_field<complex, 2>(reference::apply(model, {input}, each.sides), each.where.dst, [&](auto dst) {
      sk::apply(sk::convolve(weights, {width, height}), src.view(), dst, each.border(), device());
    });
  });
}

TEST_CASE("real pixels become complex, and real again") {
  require_gpu();
  const auto where = device().with(sk::strategy::grid_stride);
  const buffer<float> src(row_of({1, 2, 3})), powers(3, 1);
  const buffer<complex> mixed(3, 1), weights(image{2, 1, 2, {0, 1, 2, 0}}), total(1, 1);
  sk::apply(sk::convolve(weights.row()), src.row(), mixed.row(), sk::border::constant(5), where);
  CHECK(mixed.result().values == numbers{2, 2, 4, 3, 6, 5});

  sk::apply(sk::separable({complex(0, 1), complex(2, 0)}, {3.F}) | sk::map(power{}), src.view(), powers.view(),
            sk::border::replicate, where);
  CHECK(powers.result().values == numbers{45, 153, 360});

  const auto power_of_sum = sk::correlate({complex(0, 1), complex(2, 0)}, sk::anchor_at<0>) | sk::map(power{});
  const buffer<float> real(row_of({1, 2, 3}));
  sk::apply(power_of_sum, real.view(), powers.view(), sk::border::constant(5), where);
  CHECK(powers.result().values == numbers{17, 40, 109});
  const buffer<float2> pairs(3, 1);
  CHECK(refusal([&] {
          sk::plan(sk::box(3) | sk::box(3), pairs.view(), mixed.view(), sk::border::constant(5), where);
        }).rfind("the border's constant is one number, but", 0) == 0);

  sk::reduce(turned{}, mixed.view(), total.row().data(), sk::border::replicate, where);
  CHECK(total.result().values == numbers{61, 0});
}

TEST_CASE("a fold and a difference take Thrust's complex numbers") {
  require_gpu();
  const auto where = device().with(sk::strategy::grid_stride);
  const buffer<thrust::complex<double>> src(image{2, 1, 2, {1, 2, 3, -1}}), dst(2, 1);
  sk::apply(product{}, src.row(), dst.row(), sk::border::constant(2), where);
  CHECK(dst.result().values == numbers{2, 4, 5, 5});
  sk::adjacent_difference(src.row(), dst.row(), sk::difference::forward_to(10), where);
  CHECK(dst.result().values == numbers{2, -3, 7, 1});
}

TEST_CASE("bools are read as 0 and 1, and hold whether a result is not 0") {
  for_each_scenario(12, {150, 40, 1}, {false}, [](scenario& each) {
    for (reference::side& side : each.sides) side.constant %= 2;
    const rule model{{1, 1, 1, 1, 0, 0}, [](const surroundings& in) -> number {
                       const number around = reference::separable({1, 1, 1}, {1, 1, 1}, {1}).output(in) - in(0);
                       return around == 3 || (around == 2 && in(0) == 1) ? 1 : 0;
                     }};
    const volume start = each.values(0, 1);
    const field<bool, 2> a(start.size, each.where.src), b(start.size, each.where.dst);
    a.write(start);
    const auto result = sk::iterate(life{}, 3, a.view(), b.view(), each.border(), device());
    CHECK((result.data() == a.view().data() ? a : b)
              .differs_from(reference::apply_in_turn({model, model, model}, {start}, each.sides)) == "");
  });
  const buffer<bool> mask(row_of({0, 0, 1, 0, 0})), grown(5, 1);
  sk::apply(sk::dilate({3, 1}), mask.view(), grown.view(), sk::border::replicate, device());
  CHECK(grown.result().values == numbers{0, 1, 1, 1, 0});
}
