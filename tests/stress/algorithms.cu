#include <numeric>
#include <stencilkit/reduce.cuh>

#include "stress/trial.cuh"

namespace test {
namespace {

namespace by = sk::strategy;

struct stir {
  using reach = sk::radius<1, 1, 1>;
  template <class Window>
  __host__ __device__ unsigned operator()(Window in) const {
    return (in(-1, 1, -1) + 2 * in(1, -1, 1) + static_cast<unsigned>(place_of(in))) % 251;
  }
};

std::string stepped(trial& each) {
  const rule step{{1, 1, 1, 1, 1, 1},
                  [](const surroundings& in) { return std::fmod(in(-1, 1, -1) + 2 * in(1, -1, 1) + in.place(), 251); }};
  volume answer = each.source<unsigned>({36, 10, 9}, {false, true});
  const field<unsigned, 3> a(answer.size, each.any_layout()), b(answer.size, each.any_layout());
  a.write(answer);
  const int steps = each.between(1, 4);
  for (int i = 0; i < steps; ++i) answer = reference::apply(step, {answer}, each.sides);

  const auto result =
      sk::iterate(stir{}, steps, a.view(), b.view(), each.border(), each.where(by::pipeline, by::passes));
  if (!a.guards_intact() || !b.guards_intact()) return "a guard byte was touched";
  return reference::first_difference((result.data() == a.view().data() ? a : b).read().rows, answer.rows);
}

// The outputs that the fixed border computes are those that the valid border has.
reference::border without_copies(reference::border sides) {
  for (reference::side* side : {&sides.left, &sides.right, &sides.top, &sides.bottom})
    if (side->kind == reference::mode::fixed) side->kind = reference::mode::valid;
  return sides;
}

std::string summed(trial& each) {
  const image input = each.source<int>({200, 40, 1}).rows;
  const buffer<int> src(input, each.any_layout());
  const numbers outputs = reference::apply(lopsided::model(), input, without_copies(each.flat_sides())).values;
  return each.mismatch<std::int64_t>(
      flat(1, 1, std::accumulate(outputs.begin(), outputs.end(), number{0})), [&](const auto& dst) {
        sk::reduce(lopsided{}, src.view(), dst.data(), each.border(), each.where(by::grid_stride, by::tile));
      });
}

}  // namespace

std::vector<job> algorithm_jobs() {
  return {{"iterate in a volume of uint32", 2, stepped}, {"reduce on int32", 2, summed}};
}

}  // namespace test
