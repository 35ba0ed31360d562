// What a user's own functor may do, on every strategy.
#include "support/sweep.cuh"

using namespace test;
using reference::neighbourhood;

namespace {

struct lopsided {
  using reach = sk::reach<sk::range<-1, 0>, sk::range<0, 2>>;
  template <class Window>
  __host__ __device__ auto operator()(Window in) const {
    const sk::point at = in.position();
    return in(-1, 2) - 2 * in(0, 1) + 3 * at.x - 5 * at.y + at.z + at.item + 100 * in.channel();
  }
};

struct brightest_channel {
  using reach = sk::radius<1, 1>;
  static constexpr bool whole_pixel = true;
  template <class Window>
  __host__ __device__ int operator()(Window in) const {
    const sk::pixel<int, 4> change = sk::abs(in(1, 1) - 2 * in(-1, 0));
    return sk::max(sk::max(change[0], change[1]), sk::max(change[2], change[3]));
  }
};

struct gradient {
  using reach = sk::radius<1, 1>;
  static constexpr bool whole_pixel = true;
  template <class Window>
  __host__ __device__ float3 operator()(Window in) const {
    return {(in(1, 0) - in(-1, 0))[0], in[0](0, 1) - in[0](0, -1), in(0, 0)[0]};
  }
};

struct bounded {
  using reach = sk::radius<2, 1>;
  static constexpr int byte_bound = 1600;
  template <class Window>
  __host__ __device__ auto operator()(Window in) const {
    auto sum = 3 * in(-2, 0) - in(2, 1) * 2;
    sum += -sk::max(in(1, -1), in(0, 0));
    return sk::min(sk::abs(sum) - 40, 250) + sk::max(in(-1, 1) - 250, -3);
  }
};

// Too wide for registers, and read at offsets that are known only at run time.
template <int Radius>
struct far_cross {
  using reach = sk::radius<Radius, Radius>;
  int arm = Radius;
  template <class Window>
  __host__ __device__ auto operator()(Window in) const {
    return in(-arm, 0) + 2 * in(arm, 1) + 3 * in(1, -arm) + 4 * in(0, arm);
  }
  static reference::stencil model() {
    return {Radius, Radius, Radius, Radius, [](const neighbourhood& in) {
              return in(-Radius, 0) + 2 * in(Radius, 1) + 3 * in(1, -Radius) + 4 * in(0, Radius);
            }};
  }
};

struct square_sum {
  using reach = sk::radius<8, 8>;
  template <class Window>
  __host__ __device__ int operator()(Window in) const {
    int sum = 0;
    for (int dy = -8; dy <= 8; ++dy)
      for (int dx = -8; dx <= 8; ++dx) sum += in(dx, dy);
    return sum;
  }
};

}  // namespace

TEST_CASE("a lopsided reach, with the position and the channel") {
  sweep<short2, int2>(lopsided{}, {1, 0, 0, 2, [](const neighbourhood& in) {
                                     return in(-1, 2) - 2 * in(0, 1) +
                                            static_cast<number>(3 * in.x - 5 * in.y + 100L * in.channel);
                                   }});
}

TEST_CASE("a region keeps its parent's positions and borders") {
  const image input = reference::random_image(90, 30, 2, -99, 99, 1, 4);
  for_each_target([&](const auto& where) {
    const buffer<short2> src(input);
    for (const sk::border_mode border : {sk::border::wrap, sk::border::fixed}) {
      const buffer<int2> whole(90, 30);
      sk::apply(lopsided{}, src.view(), whole.view(), border, where);
      const image expected = whole.result();
      for (const sk::rect area : {sk::rect{0, 0, 40, 9}, sk::rect{8, 5, 64, 16}, sk::rect{51, 13, 39, 17}}) {
        const buffer<int2> part(area.width, area.height);
        sk::apply(lopsided{}, src.view().region(area), part.view(), border, where);
        numbers wanted;
        for (long y = area.y; y < area.y + area.height; ++y)
          std::copy_n(expected.values.begin() + 2 * (y * 90 + area.x), 2 * area.width, std::back_inserter(wanted));
        CHECK(part.result().values == wanted);
      }
    }
  });
}

TEST_CASE("a constant may differ by channel") {
  expect<short2, int2>(lopsided{}, {1, 1, 2, {0, 0}}, sk::border::constant(make_short2(3, -4)), {1, 1, 2, {-3, 104}});
}

TEST_CASE("a whole_pixel functor may return fewer channels") {
  const auto model = [](const neighbourhood& in) {
    number most = 0;
    for (int c = 0; c < 4; ++c) most = std::max(most, std::fabs(in.of_channel(c, 1, 1) - 2 * in.of_channel(c, -1, 0)));
    return most;
  };
  sweep<uchar4, u8>(brightest_channel{}, {1, 1, 1, 1, model, 1}, {0, 140});
}

TEST_CASE("a whole_pixel functor may return more channels") {
  const auto model = [](const neighbourhood& in) {
    const auto at = [&](int dx, int dy) { return in.of_channel(0, dx, dy); };
    return numbers{at(1, 0) - at(-1, 0), at(0, 1) - at(0, -1), at(0, 0)}[static_cast<std::size_t>(in.channel)];
  };
  sweep<float, float3>(gradient{}, {1, 1, 1, 1, model, 3});
}

TEST_CASE("a byte_bound changes no result") {
  sweep<uchar2, uchar2>(bounded{}, {2, 2, 1, 1, [](const neighbourhood& in) {
                                      const number sum = 3 * in(-2, 0) - 2 * in(2, 1) - std::max(in(1, -1), in(0, 0));
                                      return std::min<number>(std::fabs(sum) - 40, 250) +
                                             std::max<number>(in(-1, 1) - 250, -3);
                                    }});
}

TEST_CASE("a reach too wide for registers") { sweep<u16, unsigned>(far_cross<12>{}, far_cross<12>::model()); }

TEST_CASE("a tile beyond 48 KB") { sweep<double, double>(far_cross<30>{}, far_cross<30>::model(), {-16, 16, 0.25}); }

TEST_CASE("a reach too wide for shared memory") {
  require_gpu();
  const image input = reference::random_image(70, 9, 1, -99, 99, 1, 5);
  const buffer<float> src(input), dst(70, 9);
  sk::apply(far_cross<300>{}, src.view(), dst.view(), sk::border::reflect, device());
  CHECK(dst.result().values == reference::apply(far_cross<300>::model(), input, every_border()[2]).values);
}

TEST_CASE("reflect holds far outside the image") {
  expect<int>(square_sum{}, {2, 2, 1, {1, 2, 3, 4}}, sk::border::reflect, {2, 2, 1, {697, 714, 731, 748}});
}
