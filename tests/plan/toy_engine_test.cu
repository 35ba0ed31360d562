// A new engine is a kernel body, the struct that proposes it, and one entry in the list.
#include "support/sweep.cuh"

using namespace test;
namespace detail = sk::detail;

namespace {

// A thread takes a whole row.
struct row_kernel {
  static constexpr detail::launch_bounds bounds{32};

  template <class Block, class Functor, class Sink, class... Sources>
  static __host__ __device__ void run(const Block& block, const detail::output_area& area, const Functor& functor,
                                      Sink& sink, const Sources&... sources) {
    detail::deal_out(block, area.height, [&](sk::index_t y) {
      for (sk::index_t x = 0; x < area.width; ++x)
        detail::compute_pixel({x, y}, area.computed.face(), functor, sink, sources...);
    });
  }
};

struct row_engine {
  static constexpr const char* name = "toy";

  template <class Options>
  static constexpr bool is_allowed = Options::automatic;

  template <class Options, class Problem>
  static constexpr detail::fit fits() {
    return Problem::traits.reach_width <= 3 ? detail::fit::maybe() : detail::fit::never();
  }

  template <class Planner, class Problem>
  static detail::verdict propose(const Planner& planner, const Problem& problem) {
    const sk::kernel_launch launch = detail::launch_of(
        sk::strategy_kind::grid_stride, {1, 1, false, row_kernel::bounds.threads}, 2, "the rows are short");
    planner.template add<row_kernel>(detail::proposal<detail::output_area>{launch, problem.area}, problem.functor,
                                     problem.sink, problem.sources_in_memory());
    if (problem.area.width <= 20) return detail::verdict::accepted();
    // It declines late, to show that the planner takes back passes and scratch.
    static_cast<void>(planner.template reserve_scratch<int>(100));
    return detail::verdict::declined();
  }
};

struct device_with_toy : decltype(device().device) {
  using engines = detail::engine_list<detail::serving<detail::problem_kind::window, row_engine>, detail::all_engines>;
};

template <int Radius>
struct slope {
  using reach = sk::radius<Radius, 1>;
  template <class Window>
  __host__ __device__ int operator()(Window in) const {
    return in(Radius, 1) - 2 * in(-1, 0);
  }
};

// This checks the results, and returns the name of the engine.
template <int Radius, class Where>
std::string engine_for(long width, const Where& where) {
  const image input = reference::random_image(width, 70, 1, 0, 255, 1, 3);
  const reference::stencil model{Radius, Radius, 1, 1,
                                 [](const reference::neighbourhood& in) { return in(Radius, 1) - 2 * in(-1, 0); }};
  const buffer<int> src(input), dst(width, 70);
  sk::apply(slope<Radius>{}, src.view(), dst.view(), sk::border::wrap, where);
  CHECK(reference::first_difference(dst.result(), reference::apply(model, input, every_border()[4])) == "");

  const sk::launch_plan plan = sk::plan(slope<Radius>{}, src.view(), dst.view(), sk::border::wrap, where);
  CHECK(plan.launches.size() == 1);
  CHECK(plan.scratch_bytes == 0);
  return plan.launches.at(0).engine;
}

}  // namespace

TEST_CASE("an engine that is listed first takes what it accepts, and leaves the rest to the others") {
  require_gpu();
  const detail::executor<device_with_toy> where{};
  CHECK(engine_for<1>(20, where) == "toy");
  CHECK(engine_for<1>(64, where) == "patch");
  CHECK(engine_for<2>(20, where) == "patch");
  CHECK(engine_for<1>(20, where.with(sk::strategy::tile)) == "tile");
}
