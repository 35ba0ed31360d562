// Windows on arrays of fields and on staggered ones, against the oracle, on seeded random sizes, borders and layouts.
#include <stencilkit/reduce.cuh>

#include "support/steps.cuh"

using namespace test;
namespace border = sk::border;

namespace {

constexpr int count = 5;

// Each value streams in from a neighbour, unless that is solid.
template <int Z>
struct stream_and_bounce {
  using reach = sk::radius<1, 1, Z>;
  template <class Fields, class Solid>
  __host__ __device__ auto operator()(Fields f, Solid solid) const {
    int made[count];
    for (int i = 0; i < count; ++i) {
      const int dx = i % 3 - 1, dy = i / 2 - 1, dz = Z * (i % 2 == 0 ? 1 : -1);
      made[i] = ((solid(dx, dy, dz) != 0 ? f[count - 1 - i](0, 0) : f[i](dx, dy, dz)) + place_of(f[i])) % prime;
    }
    return sk::results(made);
  }
};
model_stage streaming(long z) {
  model_stage model{{1, 1, 1, 1, z, z}, {}};
  for (long i = 0; i < count; ++i)
    model.outputs.emplace_back([=](const surroundings& in, number /*step*/) {
      const long dx = i % 3 - 1, dy = i / 2 - 1, dz = z * (i % 2 == 0 ? 1 : -1);
      return modulo((in.of(count, dx, dy, dz) != 0 ? in.of(count - 1 - i) : in.of(i, dx, dy, dz)) + in.place());
    });
  return model;
}

struct sum_of_corners {
  using reach = sk::radius<1, 1>;
  template <class Fields>
  __host__ __device__ int operator()(Fields f) const {
    int sum = 0;
    for (int i = 0; i < f.size(); ++i) sum += f[i](1, -1);
    return sum;
  }
};

// The slices of a volume are a stack of images unless Z is 1.
template <int Z>
void expect_streaming(int cases, triple most) {
  for_each_scenario(cases, most, {false}, [&](scenario& each) {
    std::vector<volume> start(count);
    for (volume& one : start) one = each.values(0, 250);
    const turns<int, 3> f(start, each.where);
    start.push_back(each.values(0, 1));
    const field<u8, 3> solid(start.back());
    std::array<sk::view<int, 3>, count> a, b;
    for (int i = 0; i < count; ++i) {
      a[i] = f.a(i);
      b[i] = f.b(i);
    }
    // Fields that do not share a pitch take another kernel.
    const bool is_mixed = each.dice.between(0, 2) == 0;
    const field<int, 3> apart(start[1], every_layout[3].src);
    auto sources = a;
    if (is_mixed) sources[1] = apart.view();

    const auto src = sk::zip(sk::zip(sources), solid.view());
    CHECK(
        std::string(sk::plan(stream_and_bounce<Z>{}, src, sk::zip(b), each.border(), device()).launches.at(0).engine) ==
        "cells");
    sk::apply(stream_and_bounce<Z>{}, src, sk::zip(b), each.border(), device());
    f.expect(b[0], after_steps({streaming(Z)}, start, each.sides, 1));

    if constexpr (Z == 1) {
      const auto result = sk::iterate(stream_and_bounce<Z>{}, 3, sk::zip(a), sk::zip(b), sk::given(solid.view()),
                                      each.border(), device_for_small_fields());
      f.expect(result.fields[0], after_steps({streaming(Z)}, start, each.sides, 3));
    }
  });
}

struct divergence_and_lift {
  using reach = sk::reaches<sk::reach<sk::range<-1, 1>>, sk::reach<sk::range<0, 0>, sk::range<0, 1>, sk::range<-1, 0>>>;
  template <class U, class V>
  __host__ __device__ auto operator()(U u, V v) const {
    return sk::results(u(1) - u(0) + v(0, 1) - v(0, 0, -1), u(-1) + 2 * v(0) + place_of(v));
  }
};

struct divergence {
  using reach = sk::reaches<sk::reach<sk::range<0, 1>>, sk::reach<sk::range<0, 0>, sk::range<0, 1>>>;
  template <class U, class V>
  __host__ __device__ int operator()(U u, V v) const {
    return u(1, 0) - u(0, 0) + v(0, 1) - v(0, 0);
  }
};

struct push {
  using reach = sk::reaches<sk::radius<0>, sk::reach<sk::range<-1, 0>>>;
  template <class Velocity, class Pressure>
  __host__ __device__ int operator()(Velocity u, Pressure p) const {
    return u(0) - (p(0) - p(-1));
  }
};

}  // namespace

TEST_CASE("an array of fields in a volume") { expect_streaming<1>(12, {70, 14, 6}); }

TEST_CASE("an array of fields in a stack of images") { expect_streaming<0>(8, {140, 20, 3}); }

TEST_CASE("an array of fields in a reduction, on the host and in a graph") {
  require_gpu();
  const buffer<int> ones(flat(9, 4, 1)), tens(flat(9, 4, 10)), sum(1, 1), dst(9, 4);
  const sk::view<int, 2> fields[] = {ones.view(), tens.view(), tens.view(), ones.view(), tens.view()};
  sk::reduce(sum_of_corners{}, sk::zip(fields), sum.row().data(), border::constant(0), device());
  CHECK(sum.result().values == numbers{32 * 8 * 3});
  for_each_target<places::usual>([&](const auto& where) {
    sk::apply(sum_of_corners{}, sk::with_border(sk::zip(fields), border::wrap), dst.view(), border::constant(0), where);
    CHECK(dst.result().values == flat(9, 4, 32).values);
  });
}

TEST_CASE("staggered fields have borders at their own edges, and outputs up to their own ends") {
  for_each_scenario(24, {70, 12, 4}, {false, false}, [&](scenario& each) {
    const auto nearly = [&] {
      triple size = each.size;
      for (long& length : size) length += each.dice.between(0, 1);
      return size;
    };
    const std::vector<volume> from{each.dice.values(nearly(), 1, 0, 250), each.dice.values(nearly(), 1, 0, 250)};
    const auto answer = [&](number (*output)(const surroundings&)) {
      return reference::tabulate({}, nearly(), 1,
                                 [&](triple at, int channel) { return output({from, each.sides, at, channel}); });
    };
    const volume first =
        answer([](const surroundings& in) { return in(1) - in(0) + in.of(1, 0, 1) - in.of(1, 0, 0, -1); });
    const volume second = answer([](const surroundings& in) { return in(-1) + 2 * in.of(1) + in.place(); });
    const field<short, 3> u(from[0], each.where.src), v(from[1]);
    for_each_target<places::usual>([&](const auto& where) {
      const field<int, 3> one(first.size, each.where.dst), other(second.size);
      sk::apply(divergence_and_lift{}, sk::staggered(u.view(), v.view()), sk::staggered(one.view(), other.view()),
                each.border(), where);
      CHECK(one.differs_from(first) == "");
      CHECK(other.differs_from(second) == "");
    });
  });
}

TEST_CASE("a staggered field is updated in place, and border::fixed holds its walls") {
  require_gpu();
  const buffer<int> u(row_of({100, 200, 300, 400})), p(row_of({1, 3, 9}));
  sk::apply(push{}, sk::staggered(u.row(), p.row()), u.row(), border::fixed, device());
  CHECK(u.read().values == numbers{100, 198, 294, 400});
}

TEST_CASE("staggered fields that do not fit are refused, and nothing is written") {
  require_gpu();
  const buffer<int> u(flat(5, 3, 1)), v(flat(4, 4, 1)), dst(flat(4, 3, 7)), narrow(flat(3, 3, 7));
  const auto refused = [&](const buffer<int>& to, sk::border_mode sides) {
    return refusal([&] { sk::apply(divergence{}, sk::staggered(u.view(), v.view()), to.view(), sides, device()); });
  };
  CHECK(refused(narrow, border::replicate) ==
        "src[0] is 5x3, but dst is 3x3; staggered fields differ by at most one along an axis");
  CHECK(refused(dst, border::valid).rfind("staggered fields cannot have border::valid", 0) == 0);
  CHECK(refused(u, border::replicate).rfind("src[0] and dst share elements", 0) == 0);
  CHECK(dst.read().values == flat(4, 3, 7).values);
  CHECK(narrow.read().values == flat(3, 3, 7).values);
}
