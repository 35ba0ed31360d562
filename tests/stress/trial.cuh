// One seeded random case, and the kinds of call that take one. Nothing here uses Catch2, which is not for threads.
#pragma once

#include "support/fields.cuh"

namespace test {

struct trial {
  reference::dice dice;
  cudaStream_t stream;
  std::size_t variant;
  triple size{};
  reference::six_sides sides{};
  harshness kind = harshness::none;

  // It picks the size and the borders. A quarter of the fields are stretched, so that they span several large tiles.
  void choose(triple most, allowed kinds = {}) {
    if (const int axis = between(0, 7); axis < 2) {
      const long factor = std::clamp(most[1 - axis] / 2, 1L, 8L);
      most[axis] *= factor;
      most[1 - axis] /= factor;
    }
    size = dice.size_up_to(most);
    sides = dice.sides(kinds.valid, kinds.fixed, dice.between(0, 3) == 0);
  }

  // It picks the kind of data too, and gives a field of that size. Half are ordinary.
  template <class T>
  volume source(triple most, allowed kinds = {}, harshness harshest = harshness::large_mean) {
    choose(most, kinds);
    if (between(0, 1) == 1) kind = static_cast<harshness>(between(1, static_cast<int>(harshest)));
    const volume ordinary = dice.values(size, channels_of<T>, 0, 100);
    return {size, made_harsh<T>(ordinary.rows, kind, static_cast<unsigned>(between(0, 1 << 30)))};
  }

  int between(int low, int high) { return static_cast<int>(dice.between(low, high)); }

  // Half are aligned, since only those reach the widest kernels.
  layout any_layout() {
    const bool flipped = between(0, 3) == 0;
    if (between(0, 1) == 0) return {0, layout::aligned, flipped};
    return {static_cast<std::size_t>(between(0, 17)), between(layout::aligned, 9), flipped};
  }
  sk::grid any_grid() { return {between(1, 40), 32 * between(1, 4)}; }

  [[nodiscard]] sk::borders border() const { return borders_from(sides); }
  [[nodiscard]] reference::border flat_sides() const { return {sides[0], sides[1], sides[2], sides[3]}; }

  // The planner takes half of the images for large ones.
  auto where() { return on_own_stream(between(0, 1) == 0 ? device() : device_that_sees_sizes()); }
  template <class... Variants>
  auto where(const Variants&... variants) {
    return where().with(sk::variant_choice<Variants...>{sk::variant_list(variants...), variant});
  }

  template <class Executor>
  [[nodiscard]] Executor on_own_stream(Executor base) const {
#if STENCILKIT_TEST_ON_GPU
    base.device.stream = stream;
#endif
    return base;
  }

  // Empty if judge(outputs) is, and call(dst) touches nothing round them.
  template <class Out, class Call, class Judge>
  std::string mismatch(const image& shape, const Call& call, const Judge& judge) {
    const buffer<Out> dst(shape.width, shape.height, any_layout());
    call(dst.view());
    return dst.guards_intact() ? judge(dst.read()) : "a guard byte was touched";
  }

  template <class Out, class Call>
  std::string mismatch(const image& answer, const Call& call) {
    return mismatch<Out>(
        answer, call, [&](const image& found) { return reference::first_difference(found, stored_as<Out>(answer)); });
  }
};

struct job {
  const char* name;
  std::size_t variants;
  std::string (*run)(trial&);
};

std::vector<job> window_jobs();
std::vector<job> fold_jobs();
std::vector<job> algorithm_jobs();
std::vector<job> layout_jobs();
std::vector<job> graph_jobs();
std::vector<job> wide_jobs();
std::vector<job> match_jobs();

// The planner's choice must give `answer`.
template <class In, class Out, int Rank, class Functor>
std::string try_field(trial& each, const Functor& functor, const volume& input, const volume& answer,
                      number tolerance = 0) {
  const field<In, Rank> src(input, each.any_layout());
  const field<Out, Rank> dst(answer.size, each.any_layout());
  sk::apply(functor, src.view(), dst.view(), each.border(), each.where());
  return dst.differs_from(answer, tolerance);
}

// A functor that may overflow on the way to its result is not given the ends of the range.
template <class In, class Out, harshness Harshest = harshness::range_ends, class Functor, class... Variants>
std::string try_apply(trial& each, const Functor& functor, const std::vector<reference::stencil>& model, triple most,
                      const Variants&... variants) {
  image answer = each.source<In>(most, {}, Harshest).rows;
  const buffer<In> src(answer, each.any_layout());
  const auto call = [&](const auto& dst) {
    sk::apply(functor, src.view(), dst, each.border(), each.where(variants...));
  };
  if (each.kind == harshness::range_ends && !std::is_integral_v<scalar_of<In>>) {
    const auto rounded = rounded_answer_of<In, Out>(model.at(0), answer, each.flat_sides());
    return each.mismatch<Out>(rounded.exact, call, [&](const image& found) { return rounded.first_difference(found); });
  }
  for (const reference::stencil& stage : model) answer = reference::apply(stage, answer, each.flat_sides());
  return each.mismatch<Out>(answer, call);
}

// Exact in every type that it is tried on.
struct lopsided {
  using reach = sk::reach<sk::range<-2, 1>, sk::range<-1, 2>>;
  template <class Window>
  __host__ __device__ auto operator()(Window in) const {
    return in(-2, 2) + 2 * in(1, -1) + in(0, 0);
  }
  static reference::stencil model() {
    return {2, 1, 1, 2, [](const reference::neighbourhood& in) { return in(-2, 2) + 2 * in(1, -1) + in(0, 0); }};
  }
};

}  // namespace test
