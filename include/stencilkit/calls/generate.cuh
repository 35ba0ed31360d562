// Outputs that depend only on their position.
#pragma once

#include <stencilkit/calls/apply_graph.cuh>
#include <stencilkit/plan/readers.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class Generator>
struct from_position {
  using reach = radius<0, 0>;
  static constexpr bool whole_pixel = true;
  Generator generator;

  template <class Window>
  STENCILKIT_INLINE auto operator()(const Window& in) const {
    return generator(in.position());
  }
};

// A list is its own source, which this never reads. The host cannot see what a __device__ generator returns.
template <class Generator, class Pixel, bool IsCuda>
struct pixel_from_position : from_position<Generator> {
  template <class Window>
  STENCILKIT_INLINE Pixel operator()([[maybe_unused]] const Window& in) const {
#ifndef __CUDA_ARCH__
    if constexpr (IsCuda) return {};
    else
#endif
      return saturate<Pixel>(this->generator(in.position()));
  }
};

template <class Generator, class Output, class Executor>
static void generate_on_list(const Generator& generator, const Output& output, const Executor& where) {
  using functor =
      pixel_from_position<Generator, pixel_of<typename Output::element>, decltype(Executor::device)::is_cuda>;
  const auto fields = std::make_tuple(output);
  run_graph<intent::run>(functor{{generator}}, fields, fields, "dst", {}, where);
}

template <class Generator, class Output, class Executor>
static void generate_on(const Generator& generator, const Output& output, const Executor& where) {
  where.device.require_reachable("dst", output.memory.data());
  const image_part& all = output.part;
  if (where.observer != nullptr) {
    where.observer->gives(samples(output.memory), 1);
    where.observer->computes(cells_in(all));
  }
  const output_area area{all.width, all.height, all.asked};
  const image_source<blank_reader, radius<0, 0>> positions{with_borders(blank_reader{}, all.width, all.height, {}), {}};

  call_plan plan(where.device.model());
  const auto planner = planner_for<intent::run, Output::rank, Output::stacks>(plan, where).for_planes(all.depth);
  require_readable(planner.forced, source_kind::memory);
  planner.template require_runnable<window_call<from_position<Generator>, pixel<word, 1>>>();
  packer copies(planner, 0);
  planner.serve(window_problem_of<stencilkit::min(Output::rank, 2)>(
      area, from_position<Generator>{generator}, into_rows(copies, sink_of(output.memory), size_of_parent(all)),
      list_of(positions)));
  copies.finish();
  run_plan<intent::run>(plan, where, {}, std::array{footprint(output.memory)});
}

}  // namespace detail

/// Sets each pixel of `dst` to `generator(point)`, a number or a pixel, narrowed as `saturate` does.
/// The generator is called once for each pixel, in no particular order. `where` is as for `apply`.
template <class Generator, class Dst, class Where>
static auto generate(const Generator& generator, const Dst& dst, const Where& where) {
  using namespace detail;
  const auto output = input_of(dst);
  using kind = decltype(output);
  static_assert(is_destination<Dst>, "stencilkit: dst is a view, an mdspan or a batch");
  static_assert(!std::is_const_v<typename kind::element>, "stencilkit: dst is a view of const pixels");
  static_assert(
      !kind::has_any_count,
      "stencilkit: a generator gives whole pixels, so dst needs a channel count that is known at compile time");

  probe_call_on_host<Where, Generator, point>();
  const nvtx_range range("stencilkit::generate");
  if constexpr (list_kind_of<kind> != list_kind::none) {
    with_executor(where, [&](const auto& on) { generate_on_list(callable_on(generator, on), output, on); });
  } else {
    require_well_formed("dst", output.memory);
    if (output.memory.empty()) return;
    require_own_elements("dst", output.memory);
    with_executor(where, [&](const auto& on) { generate_on(callable_on(generator, on), output, on); });
  }
}

STENCILKIT_END_NAMESPACE
