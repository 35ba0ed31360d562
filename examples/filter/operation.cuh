// A filter with its parameters, ready for either depth of sample. Each family has a file, so they compile side by side.
#pragma once

#include <functional>
#include <stencilkit/stencils.cuh>

#include "filter/options.hpp"

namespace sk = stencilkit;

// One colour plane, and where to filter it.
template <class Sample>
struct plane_call {
  sk::view<Sample, 2> src, dst;
  sk::borders border;
  sk::strategy_kind strategy;
  const sk::texture<Sample>* texture = nullptr;  // over src, for that strategy
};

template <class Sample>
struct plane_filter {
  std::function<sk::extent<2>(sk::extent<2>, const sk::borders&)> output_extent;
  std::function<sk::launch_plan(const plane_call<Sample>&)> plan;
  std::function<void(const plane_call<Sample>&)> apply;
};

// Calls use(src, where) as `call` asks. A strategy is a type, so the choice has to be a branch.
template <class Sample, class Use>
auto dispatch(const plane_call<Sample>& call, const Use& use) {
  const auto gpu = sk::on(nullptr);
  switch (call.strategy) {
    case sk::strategy_kind::host:
      return use(call.src, sk::host);
    case sk::strategy_kind::texture:
      return use(*call.texture, gpu.with(sk::strategy::texture));
    case sk::strategy_kind::tile:
      return use(call.src, gpu.with(sk::strategy::tile));
    case sk::strategy_kind::grid_stride:
      return use(call.src, gpu.with(sk::strategy::grid_stride));
    default:
      return use(call.src, gpu);
  }
}

template <class Sample, class Functor>
plane_filter<Sample> plane_filter_of(const Functor& functor) {
  return {[=](sk::extent<2> size, const sk::borders& border) { return sk::output_extent(functor, size, border); },
          [=](const plane_call<Sample>& call) {
            return dispatch(call, [&](const auto& src, auto where) {
              return sk::plan(functor, src, call.dst, call.border, where);
            });
          },
          [=](const plane_call<Sample>& call) {
            dispatch(call, [&](const auto& src, auto where) { sk::apply(functor, src, call.dst, call.border, where); });
          }};
}

struct operation {
  plane_filter<std::uint8_t> shallow;
  plane_filter<std::uint16_t> deep;

  template <class Functor>
  static operation of(const Functor& functor) {
    return {plane_filter_of<std::uint8_t>(functor), plane_filter_of<std::uint16_t>(functor)};
  }
};

// Of a window's other pixels along an axis. One of even size has more before its centre than after, unless it is
// flipped.
inline sk::index_t before_centre(sk::index_t others, const options& chosen) {
  return (others + (chosen.op == "convolve" ? 0 : 1)) / 2;
}

operation sobel_operation(const options& chosen);
operation gaussian_operation(const options& chosen);
operation edges_operation(const options& chosen, unsigned maxval);
operation box_operation(const options& chosen);
operation median_operation(const options& chosen);
operation morphology_operation(const options& chosen);
operation weights_operation(const options& chosen, sk::extent<2> picture_size);
