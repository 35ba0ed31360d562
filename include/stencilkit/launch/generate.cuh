// Outputs that depend only on their position.
#pragma once

#include <stencilkit/launch/checks.cuh>
#include <stencilkit/launch/launch.cuh>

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
template <class Generator, class T, int Rank, class Where>
void generate(const Generator& generator, const view<T, Rank>& dst, const Where& where) {
  using namespace detail;

  static_assert(!std::is_const_v<T>, "stencilkit: dst is a view of const pixels");

  require_well_formed("dst", dst);
  if (dst.empty()) return;
  require_reachable(target(where), "dst", dst.data());
  const index_t width = dst.width(), height = dst.height();
  const image_source<blank_reader, radius<0, 0>> positions{with_borders(blank_reader{}, width, height, {}), {}};
  const auto callable = callable_on(generator, target(where));
  launch<intent::run, Rank>(target(where), {width, height, {0, 0, width, height}},
                            from_position<decltype(callable)>{callable}, sink_of(dst), positions);
}

}  // namespace stencilkit
