// `until` stops at the very step that a loop of single steps would, on seeded random fields and borders.
#include "support/steps.cuh"

using namespace test;
namespace border = sk::border;

namespace {

// A value spreads through the open cells, and loses 1 on each step of its way.
template <int Z>
struct spread {
  using reach = sk::reaches<sk::reach<sk::range<-1, 2>, sk::range<-1, 1>, sk::range<-Z, Z>>, sk::radius<0>>;
  template <class Level, class Open>
  __host__ __device__ u8 operator()(Level level, Open open) const {
    const int most = sk::max(sk::max(level(-1, 0, Z), level(2, 0)), sk::max(level(0, -1), level(1, 1, -Z)));
    return static_cast<u8>(open(0, 0) != 0 ? sk::max(level(0, 0), most - 1) : level(0, 0));
  }
};
model_stage spreading(long z) {
  return {{1, 2, 1, 1, z, z}, {[=](const surroundings& in, number /*step*/) {
            const number most = std::max({in(-1, 0, z), in(2), in(0, -1), in(1, 1, -z)});
            return in.of(1) != 0 ? std::max(in(0), most - 1) : in(0);
          }}};
}

struct sink_slowly {
  using reach = sk::radius<0, 1>;
  template <class Level>
  __host__ __device__ int operator()(Level level) const {
    return level(0, 0) > 30 && level(0, 1) < level(0, 0) - 9 ? level(0, 0) - 1 : level(0, 0);
  }
};
const model_stage sinking{{0, 0, 1, 1, 0, 0}, {[](const surroundings& in, number /*step*/) {
                            return in(0) > 30 && in(0, 1) < in(0) - 9 ? in(0) - 1 : in(0);
                          }}};

struct within {
  float tolerance;
  __host__ __device__ bool operator()(float before, float after) const { return fabsf(after - before) <= tolerance; }
};

struct halve_until {
  using reach = sk::radius<1>;
  sk::index_t bad_step;
  template <class Window>
  __host__ __device__ float operator()(Window in) const {
    return in.step() == bad_step && in.position().x == 700 ? NAN : in(0) / 2;
  }
};

class outcome_on_device {
 public:
  [[nodiscard]] sk::iterate_outcome* get() const {
    return reinterpret_cast<sk::iterate_outcome*>(words_.view().data());
  }
  [[nodiscard]] std::tuple<long, bool, bool> read() const {
    const numbers words = words_.result().values;
    const auto flags = static_cast<unsigned>(words[2]);
    return {static_cast<long>(words[0]), (flags & 0xFF) != 0, (flags & 0xFF00) != 0};
  }

 private:
  buffer<unsigned> words_{4, 1};
};

// call(a, b, open, rule's arguments..., border, where) runs until no value changes by over `tolerance`.
// This gives how many cases met the test after several rounds, and how many ran out of steps.
template <int Rank, class Call>
std::pair<int, int> expect_stops(const std::vector<model_stage>& model, number tolerance, int cases, triple most,
                                 const Call& call) {
  std::pair<int, int> seen;
  for_each_scenario(cases, most, {false}, [&](scenario& each) {
    for (reference::side& side : each.sides) side.constant %= 20;
    const long at_most = each.dice.between(0, 3) == 0 ? each.dice.between(0, 12) : 60;
    volume start = each.values(0, 0);
    const auto last = static_cast<long>(start.rows.values.size()) - 1;
    for (int i = 0; i < 3; ++i)
      start.rows.values[each.dice.between(0, last)] = static_cast<number>(each.dice.between(12, 45));
    const volume openings = each.values(0, 3);

    std::vector<volume> answers{start, openings};
    long steps = 0;
    bool is_met = false;
    while (steps < at_most && !is_met) {
      const image before = answers[0].rows;
      answers = after_step(model, answers, each.sides, steps++);
      is_met = reference::first_difference(answers[0].rows, before, tolerance).empty();
    }
    seen.first += is_met && steps > 8 ? 1 : 0;
    seen.second += is_met ? 0 : 1;

    const field<u8, Rank> open(openings, each.where.dst);
    const auto expect_on = [&](const auto& where) {
      const turns<u8, Rank> level({start}, each.where);
      const outcome_on_device outcome;
      const auto result =
          call(level.a(), level.b(), sk::given(open.view()), at_most, outcome.get(), each.border(), where);
      CHECK(result.data() == level.a().data());
      level.expect(result, answers);
      CHECK(outcome.read() == std::tuple(steps, is_met, false));
    };
    expect_on(device_for_small_fields());
    if constexpr (!on_gpu && Rank == 3) expect_on(sk::host);
  });
  return seen;
}

template <class Step>
auto until_unchanged(const Step& step) {
  return [=](auto a, auto b, auto given, long at_most, sk::iterate_outcome* outcome, const sk::borders& sides,
             const auto& where) {
    return sk::iterate(step, sk::until_unchanged(at_most, outcome), a, b, given, sides, where);
  };
}

}  // namespace

TEST_CASE("until_unchanged skips what is at rest, and nothing else") {
  const auto flat_cases = expect_stops<2>({spreading(0)}, 0, 12, on_gpu ? triple{400, 300, 1} : triple{130, 90, 1},
                                          until_unchanged(spread<0>{}));
  CHECK((flat_cases.first > 2 && flat_cases.second > 0));
  CHECK(expect_stops<3>({spreading(1)}, 0, 6, {70, 20, 6}, until_unchanged(spread<1>{})).first > 0);
}

TEST_CASE("until compares the two ends of a step that is a chain") {
  const auto step = spread<0>{} | sink_slowly{};
  CHECK(expect_stops<2>({spreading(0), sinking}, 0, 8, {100, 50, 1}, until_unchanged(step)).first > 0);
  const auto roughly = [&](auto a, auto b, auto given, long at_most, sk::iterate_outcome* outcome,
                           const sk::borders& sides, const auto& where) {
    return sk::iterate(step, sk::until(within{6}, at_most, outcome), a, b, given, sides, where);
  };
  CHECK(expect_stops<2>({spreading(0), sinking}, 6, 8, {100, 50, 1}, roughly).first > 0);
}

TEST_CASE("until stops at the step that makes a NaN, and passes over one that was there") {
  require_gpu();
  const auto run = [](sk::index_t bad_step, long width) {
    image start = flat(width, 1, 1 << 20);
    if (width > 0) start.values[3] = NAN;
    const buffer<float> a(start), b(width, 1);
    const outcome_on_device outcome;
    static_cast<void>(sk::iterate(halve_until{bad_step}, sk::until(within{1}, 1000, outcome.get()), a.row(), b.row(),
                                  border::wrap, device_for_small_fields()));
    return std::pair(outcome.read(), width > 0 ? a.read().values[0] : 0);
  };
  CHECK(run(-1, 1500) == std::pair(std::tuple(20L, true, false), number{1}));
  CHECK(run(6, 1500) == std::pair(std::tuple(7L, false, true), number{1 << 13}));
  CHECK(run(6, 0).first == std::tuple(1L, true, false));
}

TEST_CASE("until names what it cannot take, and writes nothing") {
  require_gpu();
  const buffer<float> a(flat(8, 1, 4)), b(8, 1), shorter(7, 1);
  const auto refused = [&](auto rule, const buffer<float>& other, sk::border_mode sides, const auto& where) {
    return refusal([&] { static_cast<void>(sk::iterate(halve_until{-1}, rule, a.row(), other.row(), sides, where)); });
  };
  const auto rule = sk::until(within{1}, 5);
  CHECK(refused(sk::until(within{1}, -1), b, border::wrap, device()) == "at_most is -1, but may not be negative");
  CHECK(refused(rule, shorter, border::wrap, device()) == "b is 7, but a is 8");
  CHECK(refused(rule, b, border::valid, device()).rfind("iterate cannot have border::valid", 0) == 0);
  CHECK(refused(sk::until(within{1}, 5, reinterpret_cast<sk::iterate_outcome*>(b.row().data())), b, border::wrap,
                device()) == "the outcome lies in one of the fields");
  CHECK(refused(rule, b, border::wrap, device().with(sk::strategy::tile)) ==
        "until cannot serve: it takes no strategy and no grid");
  CHECK(a.read().values == flat(8, 1, 4).values);
}
