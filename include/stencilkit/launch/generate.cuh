// Outputs that depend only on their position.
#pragma once

#include <stencilkit/launch/arguments.cuh>
#include <stencilkit/launch/schedule.cuh>

namespace stencilkit {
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

}  // namespace detail

/// Sets each pixel of `dst` to `generator(point)`, a number or a pixel, narrowed as `saturate` does.
/// The generator is called once for each pixel, in no particular order. `where` is as for `apply`.
template <class Generator, class Dst, class Where>
void generate(const Generator& generator, const Dst& dst, const Where& where) {
  using namespace detail;
  const auto output = input_of(dst);
  using kind = decltype(output);
  static_assert(is_destination<Dst>, "stencilkit: dst is a view or a batch");
  static_assert(!std::is_const_v<typename kind::element>, "stencilkit: dst is a view of const pixels");

  require_well_formed("dst", output.memory);
  if (output.memory.empty()) return;
  const auto device = executor_of(where);
  device.device.require_reachable("dst", output.memory.data());
  const image_part& all = output.part;
  const image_source<blank_reader, radius<0, 0>> positions{with_borders(blank_reader{}, all.width, all.height, {}), {}};
  const auto callable = callable_on(generator, target(where));
  carry_out_at_once<intent::run, kind::rank, kind::stacks>(device, [&](const auto& on) {
    on.over(all.depth).launch_window({all.width, all.height, all.asked}, from_position<decltype(callable)>{callable},
                                     sink_of(output.memory), positions);
  });
}

}  // namespace stencilkit
