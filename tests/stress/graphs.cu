#include "stress/trial.cuh"
#include "support/graphs.cuh"
#include "support/steps.cuh"

namespace test {
namespace {

// A list of mixed sizes goes through two branches that meet again.
std::string branches(trial& each) {
  each.choose({1, 1, 1});
  const auto ordered = tally_twin<false>(each.dice, 4, 3);
  const auto graph = fork_of(ordered, tally_twin<true>(each.dice, 12, 6), pick_of<0>()) | mix_twin() | ordered;
  std::deque<field<u8, 2>> sources, outputs;
  std::vector<sk::view<u8, 2>> src, dst;
  std::vector<volume> answers;
  for (int left = each.between(1, 3); left > 0; --left) {
    const volume input = each.dice.values(each.dice.size_up_to({70, 30, 1}), 1, 0, 250);
    answers.push_back(reference::run(graph.plain, {input}, each.sides)[0]);
    src.push_back(sources.emplace_back(input, each.any_layout()).view());
    dst.push_back(outputs.emplace_back(answers.back().size, each.any_layout()).view());
  }
  sk::apply(graph.functor, src, dst, each.border(), each.where());
  std::string faults;
  for (std::size_t i = 0; i < answers.size(); ++i) faults += outputs[i].differs_from(answers[i]);
  return faults;
}

struct leapfrog {
  using reach = sk::reaches<sk::star<1, 1>, sk::radius<1, 0>, sk::radius<0>>;
  template <class U, class V, class Given>
  __host__ __device__ auto operator()(U u, V v, Given source) const {
    return sk::results((v(1, 0) + 2 * u(0, -1) + source(0, 0)) % prime,
                       (u(-1, 0) + u(0, 1) + v(-1, 0) + static_cast<int>(u.step())) % prime);
  }
};

// Half of the cases are planned as the small fields that they are, and so stay on the chip.
std::string steps_of_two_fields(trial& each) {
  const model_stage model{
      {1, 1, 1, 1, 0, 0},
      {[](const surroundings& in, number /*step*/) { return modulo(in.of(1, 1) + 2 * in(0, -1) + in.of(2)); },
       [](const surroundings& in, number step) { return modulo(in(-1) + in(0, 1) + in.of(1, -1) + step); }}};
  each.choose({70, 24, 1}, {false});
  const auto any = [&] { return each.dice.values(each.size, 1, 0, 250); };
  const std::vector<volume> start{any(), any(), any()};
  const int steps = each.between(1, 9);
  const std::vector<volume> answers = after_steps({model}, start, each.sides, steps);

  const turns<int, 2> both({start[0], start[1]}, {each.any_layout(), each.any_layout()});
  const field<int, 2> source(start[2], each.any_layout());
  const auto result = sk::iterate(
      leapfrog{}, steps, sk::zip(both.a(0), both.a(1)), sk::zip(both.b(0), both.b(1)), sk::given(source.view()),
      each.border(), each.between(0, 1) == 0 ? each.where() : each.on_own_stream(device_for_small_fields()));
  return both.differs_from(std::get<0>(result.fields), answers);
}

struct flood {
  using reach = sk::radius<1, 1>;
  template <class Window>
  __host__ __device__ int operator()(Window in) const {
    return sk::max(in(0, 0), sk::max(in(-1, 1), in(1, 0)) - 12);
  }
};

// A step that changes nothing may be repeated, so the reference takes all of them.
std::string until_at_rest(trial& each) {
  const model_stage model{{1, 1, 1, 1, 0, 0}, {[](const surroundings& in, number /*step*/) {
                            return std::max({in(0), in(-1, 1) - 12, in(1, 0) - 12});
                          }}};
  each.choose({70, 24, 1}, {false});
  const volume start = each.dice.values(each.size, 1, 0, 100);
  const int at_most = each.between(1, 10);
  const turns<u8, 2> level({start}, {each.any_layout(), each.any_layout()});
  const auto result = sk::iterate(flood{}, sk::until_unchanged(at_most), level.a(), level.b(), each.border(),
                                  each.on_own_stream(device_for_small_fields()));
  return level.differs_from(result, after_steps({model}, {start}, each.sides, at_most));
}

}  // namespace

std::vector<job> graph_jobs() {
  return {{"a graph on a list of bytes", 1, branches},
          {"steps of two fields and a given one", 1, steps_of_two_fields},
          {"steps until nothing changes", 1, until_at_rest}};
}

}  // namespace test
