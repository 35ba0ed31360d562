// Several sources, several outputs and shifted sources, in images.
#include "support/fields.cuh"

using namespace test;

namespace {

struct sum_and_gap {
  using reach = sk::reaches<sk::reach<sk::range<-1, 0>, sk::range<0, 1>>, sk::radius<1, 0>>;
  template <class Left, class Right>
  __host__ __device__ auto operator()(Left left, Right right) const {
    return sk::results(left(-1, 1) + right(1, 0),
                       0.5F * static_cast<float>(left(0, 0) - right(-1, 0) + place_of(right)));
  }
};

// The past is read at the centre alone, so the future may replace it.
struct leapfrog {
  using reach = sk::reaches<sk::radius<1, 1>, sk::radius<0>>;
  template <class Now, class Past>
  __host__ __device__ int operator()(Now now, Past past) const {
    return now(-1, 0) + now(1, 1) - past(0, 0);
  }
};

struct curl {
  using reach = sk::reaches<sk::radius<1>, sk::radius<0>>;
  template <class E, class H>
  __host__ __device__ int operator()(E e, H h) const {
    return h(0) + e(1) - e(-1);
  }
};

struct curl_and_slope : curl {
  template <class E, class H>
  __host__ __device__ auto operator()(E e, H h) const {
    return sk::results(curl::operator()(e, h), e(1) - e(-1));
  }
};

struct twice {
  __host__ __device__ int operator()(int value) const { return 2 * value; }
};

struct both_signs {
  __host__ __device__ auto operator()(int value) const { return sk::results(value, -value); }
};

struct swap_fields {
  __host__ __device__ auto operator()(int a, int b) const { return sk::results(b, a); }
};

struct squared_gap {
  __host__ __device__ int operator()(int a, int b) const { return (a - b) * (a - b); }
};

struct tap_and_spread {
  using reach = sk::radius<1, 1>;
  template <class Window>
  __host__ __device__ auto operator()(Window in) const {
    return sk::results(in(1, -1), in(-1, 1) + in(0, 0));
  }
};

std::array<long, 6> reach_with(std::array<long, 6> own, long left, long right, long up, long down) {
  return {std::max(own[0], left), std::max(own[1], right), std::max(own[2], up), std::max(own[3], down), 0, 0};
}

}  // namespace

TEST_CASE("two sources, one of them shifted, and two outputs") {
  for_each_scenario(24, {170, 40, 1}, {}, [](scenario& each) {
    const long dx = each.dice.between(0, 1) == 0 ? 4 * each.dice.between(-2, 2) : each.dice.between(-50, 50);
    const long dy = each.dice.between(-3, 3);
    INFO("shifted by " << dx << ", " << dy);
    const std::vector inputs{each.values(0, 255), each.values(-999, 999)};
    const auto reach = reach_with({1, 0, 0, 1}, 1 - dx, 1 + dx, -dy, dy);
    const rule sum{reach, [&](const surroundings& in) { return in(-1, 1) + in.of(1, dx + 1, dy); }};
    const rule gap{
        reach, [&](const surroundings& in) { return (in(0) - in.of(1, dx - 1, dy) + in.place() + dx + 2 * dy) / 2; }};
    const volume sums = reference::apply(sum, inputs, each.sides);
    volume gaps = reference::apply(gap, inputs, each.sides);
    // Where the border is fixed, the second output is the second source, shift included.
    const volume kept = reference::apply({reach, [](const surroundings& /*in*/) { return NAN; }}, inputs, each.sides);
    reference::six_sides open = each.sides;
    for (reference::side& side : open)
      if (side.kind == reference::mode::fixed) side.kind = reference::mode::replicate;
    const volume moved =
        reference::apply({reach, [&](const surroundings& in) { return in.of(1, dx, dy); }}, inputs, open);
    for (std::size_t i = 0; i < kept.rows.values.size(); ++i)
      if (!std::isnan(kept.rows.values[i])) gaps.rows.values[i] = moved.rows.values[i];

    const field<u8, 2> left(inputs[0], each.where.src);
    const field<short, 2> right(inputs[1]);
    for_each_target([&](const auto& where) {
      expect_field<short, 2>(sums, each.where.dst, [&](auto first) {
        const field<float, 2> second(gaps.size);
        sk::apply(sum_and_gap{}, sk::zip(left.view(), sk::shifted(right.view(), {dx, dy})),
                  sk::zip(first, second.view()), each.border(), where);
        CHECK(second.differs_from(gaps) == "");
      });
    });
  });
}

TEST_CASE("a field that is read at the centre may be an output") {
  const rule step{{1, 1, 1, 1, 0, 0}, [](const surroundings& in) { return in(-1) + in(1, 1) - in.of(1); }, 1};
  for_each_scenario(8, {170, 40, 1}, {false}, [&](scenario& each) {
    const std::vector inputs{each.values(0, 999), each.values(0, 999)};
    for_each_target<places::usual>([&](const auto& where) {
      const field<int, 2> now(inputs[0], each.where.src), past(inputs[1], each.where.dst);
      const auto both = sk::zip(now.view(), past.view());
      sk::apply(leapfrog{}, both, past.view(), each.border(), where);
      const image future = reference::apply(step, inputs, each.sides).rows;
      CHECK(reference::first_difference(past.read().rows, future) == "");

      sk::apply(sk::map(swap_fields{}), both, both, each.border(), where);
      CHECK(reference::first_difference(now.read().rows, future) == "");
      CHECK(reference::first_difference(past.read().rows, inputs[0].rows) == "");
    });
  });
}

TEST_CASE("under the fixed border, a field that is updated in place keeps its own ring") {
  for_each_target<places::usual>([](const auto& where) {
    const buffer<int> e(row_of({1, 2, 3, 4})), h(row_of({10, 20, 30, 40})), other(4, 1);
    const auto fields = sk::zip(e.row(), h.row());
    sk::apply(curl{}, fields, h.row(), sk::border::fixed, where);
    CHECK(h.read().values == numbers{10, 22, 32, 40});
    sk::apply(curl{} | sk::map(twice{}), fields, h.row(), sk::border::fixed, where);
    CHECK(h.read().values == numbers{10, 48, 68, 40});

    // The other output copies the source in its place of the zip.
    sk::apply(curl_and_slope{}, fields, sk::zip(h.row(), other.row()), sk::border::fixed, where);
    CHECK(h.read().values == numbers{10, 50, 70, 40});
    CHECK(other.result().values == numbers{10, 2, 2, 40});

    CHECK(refusal([&] {
            sk::apply(curl{} | sk::map(both_signs{}), fields, sk::zip(h.row(), other.row()), sk::border::fixed, where);
          }) ==
          "under border::fixed, a chain updates all of dst's fields in place, or none; write the others in a call of "
          "their own");
  });
}

TEST_CASE("a chain starts with several fields and ends with several, as a stereo cost") {
  for_each_scenario(20, {400, 50, 1}, {true, false}, [](scenario& each) {
    const long disparity = 4 * each.dice.between(0, 2) + each.dice.between(0, 3) / 3;
    const std::vector inputs{each.values(0, 255, 3), each.values(0, 255)};
    const rule cost{{disparity, 0, 0, 0, 0, 0},
                    [&](const surroundings& in) { return std::pow(in(0) - in.of(1, -disparity), 2); }};
    const rule tap{{1, 1, 1, 1, 0, 0}, [](const surroundings& in) { return in(1, -1); }};
    const rule spread{tap.reach, [](const surroundings& in) { return in(-1, 1) + in(0); }};
    const volume spreads = reference::apply_in_turn({cost, spread}, inputs, each.sides);

    const field<uchar3, 2> colour(inputs[0], each.where.src);
    const field<u8, 2> grey(inputs[1]);
    for_each_target<places::usual>([&](const auto& where) {
      expect_field<ushort3, 2>(reference::apply_in_turn({cost, tap}, inputs, each.sides), each.where.dst,
                               [&](auto first) {
                                 const field<int3, 2> second(spreads.size);
                                 sk::apply(sk::map(squared_gap{}) | tap_and_spread{},
                                           sk::zip(colour.view(), sk::shifted(grey.view(), {-disparity})),
                                           sk::zip(first, second.view()), each.border(), where);
                                 CHECK(second.differs_from(spreads) == "");
                               });
    });
  });
}
