// This engine feeds the patch kernel through the texture unit.
//
// Plain loads are at least as fast, so it serves only a CUDA array, or a caller who asks for it.
#pragma once

#include <stencilkit/engines/common/patch_layout.cuh>
#include <stencilkit/engines/common/problems.cuh>
#include <stencilkit/engines/patch/patch_kernel.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

struct texture_engine {
  static constexpr const char* name = "texture";

  template <class Options>
  static constexpr bool is_allowed = Options::allows(strategy_kind::texture) && !Options::has_shape;

  template <class Options, class Problem>
  static constexpr fit fits() {
    if (!Problem::has_texture) return fit::never();
    return Options::forced == strategy_kind::texture ? fit::always() : fit::maybe();
  }

  template <class Problem, bool AnyGrid>
  struct shapes_for {
    static constexpr window_traits traits = Problem::traits;
    static constexpr patch_shape wide = patch_tuning::for_grid(patch_tuning::texture(traits), traits, AnyGrid);
    static constexpr patch_shape narrow = patch_tuning::for_grid(patch_tuning::narrow_texture(traits), traits, AnyGrid);
  };

  template <class Planner, class Problem>
  static verdict propose(const Planner& planner, const Problem& problem) {
    using shapes = shapes_for<Problem, Planner::any_grid>;
    constexpr bool forced = Planner::forced == strategy_kind::texture;
    const source_kind kind =
        unpack(problem.sources, [](const auto&... each) { return most_limited_kind(each.image.read...); });
    if (!forced && kind != source_kind::cuda_array) return verdict::declined();

    const auto places = problem.places();
    const auto lay_out = [&](const patch_shape& shape) {
      return lay_out_patches(problem.area, places, strategy_kind::texture, shape.described(),
                             forced ? Planner::reason_or(nullptr) : "only a texture reads a CUDA array");
    };
    if constexpr (forced) {
      if (kind == source_kind::pitched_texture && aligned_column(places, shapes::wide.patch_width)) {
        planner.template add<patch_kernel_for<shapes::wide>>(lay_out(shapes::wide), problem.functor, problem.sink,
                                                             problem.sources);
        return verdict::accepted();
      }
    }
    planner.template add<patch_kernel_for<shapes::narrow>>(lay_out(shapes::narrow), problem.functor, problem.sink,
                                                           problem.sources);
    return verdict::accepted();
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
