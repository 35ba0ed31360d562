// Windows that reach along z.
#include "support/fields.cuh"

using namespace test;
namespace border = sk::border;

namespace {

struct corners {
  using reach = sk::reach<sk::range<-1, 2>, sk::range<-1, 1>, sk::range<0, 1>>;
  template <class Window>
  __host__ __device__ int operator()(Window in) const {
    return in(-1, -1, 1) - 2 * in(2, 1, 0) + 3 * in.moved(0, 0, 1)(0, 0) + place_of(in);
  }
};
const rule corners_rule{{1, 2, 1, 1, 0, 1}, [](const surroundings& in) {
                          return in(-1, -1, 1) - 2 * in(2, 1, 0) + 3 * in(0, 0, 1) + in.place();
                        }};

// Deep enough to be marched.
struct ripple {
  using reach = sk::reaches<sk::radius<3, 2, 3>, sk::radius<0>, sk::radius<0>>;
  template <class Now, class Past, class Speed>
  __host__ __device__ float operator()(Now u, Past past, Speed speed) const {
    const float around = u(0, 0, -3) + 2 * u(0, 0, 3) + u(0, 0, 1) - u(3, 0, 0) + u(0, -2, 0) + u(-1, 1, 2);
    return static_cast<float>(speed(0)) * around - past(0) + static_cast<float>(place_of(u));
  }
};

// It reads along each axis, and once off them.
struct arms {
  using reach = sk::radius<3, 2, 3>;
  template <class Window>
  __host__ __device__ float operator()(Window u) const {
    return u(0) + 2 * u(-3) - u(0, 2) + 3 * u(0, 0, -3) + 5 * u(0, 0, 1) - 7 * u(-1, 1, 2);
  }
};

// It reads outside its reach, and so stops the program, if it finds itself in the ring of border::fixed.
struct inside_only {
  using reach = sk::radius<1, 1, 1>;
  long side;
  template <class Window>
  __host__ __device__ int operator()(Window in) const {
    const sk::point at = in.position();
    const auto is_inner = [&](long i) { return i >= 1 && i < side - 1; };
    if (!is_inner(at.x) || !is_inner(at.y) || !is_inner(at.z)) return in(2, 0, 0);
    return in(-1, 0, 1) - in(0, 1, -1);
  }
};

void expect_corners(scenario& each) {
  const volume input = each.values(0, 255, 2), answer = reference::apply(corners_rule, {input}, each.sides);
  const field<uchar2, 3> src(input, each.where.src);
  const auto expect_on = [&](const auto& where) {
    expect_field<short2, 3>(answer, each.where.dst,
                            [&](auto dst) { sk::apply(corners{}, src.view(), dst, each.border(), where); });
    if (answer.size != each.size) return;
    const triple first{each.size[0] / 3, each.size[1] / 2, each.size[2] / 3};
    const triple size{each.size[0] - first[0], (each.size[1] + 1) / 2, (each.size[2] + 1) / 2};
    expect_field<short2, 3>(reference::crop(answer, first, size), {}, [&](auto dst) {
      sk::apply(corners{}, src.view().region({first[0], first[1], first[2], size[0], size[1], size[2]}), dst,
                each.border(), where);
    });
  };
  for_each_target<places::usual>(expect_on);
  expect_on(device().with(sk::grid{3, 70}));
}

void expect_ripple(scenario& each) {
  const long dx = 4 * each.dice.between(-1, 1), dz = each.dice.between(-5, 5);
  const rule step{{std::max(3L, -dx), std::max(3L, dx), 2, 2, std::max(3L, -dz), std::max(3L, dz)},
                  [&](const surroundings& u) {
                    const number around = u(0, 0, -3) + 2 * u(0, 0, 3) + u(0, 0, 1) - u(3) + u(0, -2) + u(-1, 1, 2);
                    return u.of(2, dx, 0, dz) * around - u.of(1) + u.place();
                  },
                  1};
  const std::vector inputs{each.values(-99, 99), each.values(-99, 99), each.values(0, 9)};
  for_each_target<places::usual>([&](const auto& where) {
    const field<float, 3> now(inputs[0], each.where.src), past(inputs[1], each.where.dst);
    const field<u8, 3> speed(inputs[2]);
    sk::apply(ripple{}, sk::zip(now.view(), past.view(), sk::shifted(speed.view(), {dx, 0, dz})), past.view(),
              each.border(), where);
    CHECK(reference::first_difference(past.read().rows, reference::apply(step, inputs, each.sides).rows) == "");
  });
}

}  // namespace

TEST_CASE("a window in a volume, whole and on a region") { for_each_scenario(40, {70, 22, 13}, {}, expect_corners); }

TEST_CASE("three fields in a volume, one shifted and one replaced") {
  for_each_scenario(24, {50, 20, 40}, {false}, expect_ripple);
}

TEST_CASE("a time step of a deep window") {
  const rule step{{3, 3, 2, 2, 3, 3}, [](const surroundings& u) {
                    return u(0) + 2 * u(-3) - u(0, 2) + 3 * u(0, 0, -3) + 5 * u(0, 0, 1) - 7 * u(-1, 1, 2);
                  }};
  for_each_scenario(12, {50, 20, 30}, {false}, [&](scenario& each) {
    const volume input = each.values(-99, 99);
    for_each_target<places::usual>([&](const auto& where) {
      const field<float, 3> a(input, each.where.src), b(input, each.where.src);
      REQUIRE(sk::iterate(arms{}, 1, a.view(), b.view(), each.border(), where).data() == b.view().data());
      CHECK(reference::first_difference(b.read().rows, reference::apply(step, {input}, each.sides).rows) == "");
    });
  });
}

TEST_CASE("a volume with odd rows has room for warps that meet no edge") {
  for_each_scenario(2, {8, 4, 4}, {false}, [](scenario& each) {
    each.size = {each.size[0] + 72, each.size[1] + 12, each.size[2] + 38};
    each.where = every_layout[2];
    expect_ripple(each);
    expect_corners(each);
  });
}

TEST_CASE("bricks copy the ring of border::fixed, where the functor sees no position") {
  require_gpu();
  const rule slope{{1, 1, 1, 1, 1, 1}, [](const surroundings& in) { return in(-1, 0, 1) - in(0, 1, -1); }};
  for (const long side : {2, 3, 16, 17}) {
    scenario each{reference::dice(1), {side, side, side}, {}, every_layout[1]};
    each.sides.fill({reference::mode::fixed});
    const volume input = each.values(-99, 99);
    const field<int, 3> src(input, each.where.src);
    expect_field<int, 3>(reference::apply(slope, {input}, each.sides), each.where.dst, [&](auto dst) {
      sk::apply(inside_only{side}, src.view(), dst, border::fixed, device());
      if (side == 16)
        CHECK(sk::plan(inside_only{side}, src.view(), dst, border::fixed, device()).launches[0].single_pixels == 0);
    });
  }
}

TEST_CASE("along_z turns a window, and the full border grows a volume") {
  for_each_target<places::usual>([](const auto& where) {
    const field<int, 3> src(volume{{1, 1, 3}, {1, 3, 1, {1, 2, 4}}});
    numbers expected;
    for (const number slope : {1, 2, 3, -2, -4}) expected.insert(expected.end(), {slope, 2 * slope, slope});
    expect_field<int, 3>({{3, 1, 5}, {3, 5, 1, expected}}, {}, [&](auto dst) {
      sk::apply(sk::along_z(sk::sobel_y{}), src.view(), dst, border::full, where);
    });
  });
}
