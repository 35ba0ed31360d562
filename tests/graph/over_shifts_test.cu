#include "support/graphs.cuh"

namespace {

using namespace test;

// The order of the offsets counts, and it gives two results.
struct checksum {
  __host__ __device__ static int2 init(int first, int /*other*/) { return {first, 0}; }
  __host__ __device__ static int2 step(int2 sum, int value, int other, sk::tap at) {
    return {(2 * sum.x + checked(value) + at.index) % modulus, sum.y + checked(other) + at.dx - 2 * at.dy};
  }
  __host__ __device__ static auto finish(int2 sum) { return sk::results(sum.x, sum.y); }
};

struct gap {
  __host__ __device__ u8 operator()(int left, int right) const { return static_cast<u8>(sk::abs(left - right)); }
};

struct times_ten {
  __host__ __device__ int operator()(int value) const { return 10 * value; }
};

const std::string on_chip = "the inputs stay on chip for all the offsets";

std::vector<sk::point> some_offsets(reference::dice& dice, long count) {
  std::vector<sk::point> offsets(static_cast<std::size_t>(count));
  for (sk::point& each : offsets) each = {dice.between(-9, 4), dice.between(-2, 3)};
  return offsets;
}

// This runs `body` on the first field and the second one shifted, as a call for each offset would.
std::vector<volume> checksums(const reference::graph& body, const std::vector<volume>& fields,
                              const std::vector<sk::point>& offsets, const reference::six_sides& sides) {
  std::vector<volume> sums;
  for (std::size_t index = 0; index < offsets.size(); ++index) {
    const sk::point by = offsets[index];
    const volume moved =
        reference::apply({{}, [&](const surroundings& in) { return in(by.x, by.y); }}, {fields[1]}, sides);
    const std::vector<volume> results = reference::run(body, {fields[0], moved}, sides);
    if (index == 0) sums = {results[0], {results[0].size, flat(results[0].size[0], results[0].size[1], 0)}};
    for (std::size_t i = 0; i < sums[0].rows.values.size(); ++i) {
      sums[0].rows.values[i] =
          wrapped(2 * sums[0].rows.values[i] + results[0].rows.values[i] + static_cast<number>(index));
      sums[1].rows.values[i] += results[1].rows.values[i] + static_cast<number>(by.x - 2 * by.y);
    }
  }
  return sums;
}

}  // namespace

TEST_CASE("over_shifts folds what a call for each offset gives") {
  for_each_scenario(12, {300, 70, 1}, {false, false}, [](scenario& each) {
    const bool is_small = each.size[0] * each.size[1] < 900;
    const auto offsets = some_offsets(each.dice, is_small ? each.dice.between(250, 270) : each.dice.between(1, 4));
    const auto before = fork_of(pick_of<0>(), pick_of<1>() | skew_twin());
    const auto body = fork_of(
        mix_twin() | tally_twin<true>(each.dice, !is_small && each.dice.between(0, 3) == 0 ? 140 : 6, 3), pick_of<1>());
    const std::vector<volume> fields{each.values(0, 250), each.values(0, 250)};
    const auto expected = checksums(body.plain, reference::run(before.plain, fields, each.sides), offsets, each.sides);
    const field<u8, 2> a(fields[0], each.where.src), b(fields[1]);
    fused_and_apart([&](const auto& where) {
      const field<int, 2> first(each.size, each.where.dst), second(each.size);
      sk::apply(before.functor | sk::over_shifts(offsets, body.functor, checksum{}), sk::zip(a.view(), b.view()),
                sk::zip(first.view(), second.view()), each.border(), where);
      CHECK(first.differs_from(expected[0]) == "");
      CHECK(second.differs_from(expected[1]) == "");
    });
  });
}

TEST_CASE("maps round a fold that merges keep their inputs on chip for all the offsets") {
  int kept = 0;
  for_each_scenario(12, {400, 80, 1}, {false, false}, [&](scenario& each) {
    const bool is_small = each.size[0] * each.size[1] < 900;
    const auto offsets = some_offsets(each.dice, is_small ? each.dice.between(250, 270) : 3);
    const auto body = fork_of(mix_twin() | tally_twin<true>(each.dice, 12, 10) | mix_twin(), mix_twin());
    const std::vector<volume> fields{each.values(0, 250), each.values(0, 250)};
    const auto expected = checksums(body.plain, fields, offsets, each.sides);
    const field<u8, 2> a(fields[0], each.where.src), b(fields[1]);
    const field<int, 2> first(each.size, each.where.dst), second(each.size);
    const auto loop = sk::over_shifts(offsets, body.functor, checksum{});
    const auto src = sk::zip(a.view(), b.view());
    const auto dst = sk::zip(first.view(), second.view());
    sk::apply(loop, src, dst, each.border(), device());
    CHECK(first.differs_from(expected[0]) == "");
    CHECK(second.differs_from(expected[1]) == "");
    kept += sk::plan(loop, src, dst, each.border(), device()).launches[0].reason == on_chip ? 1 : 0;
  });
  CHECK(kept >= 9);
}

TEST_CASE("stereo matching finds a known disparity in one launch") {
  require_gpu();
  reference::dice dice(1);
  const volume scene = dice.values({420, 90, 1}, 1, 0, 255);
  const field<u8, 2> left(reference::crop(scene, {0, 0, 0}, {400, 90, 1})),
      right(reference::crop(scene, {5, 0, 0}, {400, 90, 1}));
  const auto stereo = sk::over_shifts(sk::rect(-7, 0, 8, 1), sk::map(gap{}) | sk::box(9), sk::argmin{});
  const auto pair = sk::zip(left.view(), right.view());

  // Under border::valid, an output needs its windows at every offset.
  const field<u8, 2> best(triple{400 - 7 - 8, 90 - 8, 1});
  CHECK(is_one_pass(sk::plan(stereo, pair, best.view(), sk::border::valid, device())));
  sk::apply(stereo, pair, best.view(), sk::border::valid, device());
  CHECK(best.differs_from({{385, 82, 1}, flat(385, 82, 2)}) == "");

  const auto scaled = stereo | sk::map(times_ten{});
  const sk::launch_plan two = sk::plan(scaled, pair, best.view(), sk::border::valid, device());
  CHECK(two.launches[0].reason == on_chip);
  CHECK(two.split == std::string("the loop over the offsets ends"));
  sk::apply(scaled, pair, best.view(), sk::border::valid, device());
  CHECK(best.differs_from({{385, 82, 1}, flat(385, 82, 20)}) == "");

  const field<u8, 2> whole(triple{400, 90, 1});
  CHECK(refusal([&] { sk::apply(stereo, pair, whole.view(), sk::border::fixed, device()); }) ==
        "stage 1 (gap) reads the shifted field of over_shifts, so its border cannot be fixed");
  CHECK(refusal([] { sk::over_shifts(std::vector<sk::point>{}, sk::map(gap{}), sk::argmax{}); }) ==
        "over_shifts has no offsets, but needs at least one");
}

TEST_CASE("argmin and argmax take the first best offset, and pass over NaN") {
  const auto best_of = [](auto fold, const std::array<float, 4>& values) {
    auto sum = fold.init(values[0]);
    for (int i = 0; i < 4; ++i) sum = fold.step(sum, values[i], {0, 0, i});
    return fold.finish(sum);
  };
  CHECK(best_of(sk::argmin{}, {3, 1, 1, 2}) == 1);
  CHECK(best_of(sk::argmax{}, {3, 1, 3, 2}) == 0);
  CHECK(best_of(sk::argmin{}, {NAN, 2, NAN, 5}) == 1);
  CHECK(best_of(sk::argmax{}, {NAN, 2, NAN, 5}) == 3);
}
