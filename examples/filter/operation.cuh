// A filter with its parameters, ready for either depth of sample. Each family has a file, so they compile side by side.
#pragma once

#include <functional>
#include <map>
#include <stencilkit/stencils.cuh>

#include "common/gpu.cuh"
#include "filter/options.hpp"
#include "picture/picture.hpp"

namespace sk = stencilkit;

// One colour plane, and where to filter it.
template <class Sample>
struct plane_call {
  sk::view<Sample, 2> src, dst;
  sk::borders border;
  sk::strategy_kind strategy;
  const sk::texture<Sample>* texture = nullptr;  // over src, for that strategy
  decltype(sk::on(nullptr)) gpu = sk::on(nullptr);
};

template <class Sample>
struct plane_filter {
  std::function<sk::extent<2>(sk::extent<2>, const sk::borders&)> output_extent;
  std::function<sk::launch_plan(const plane_call<Sample>&)> plan_on_host;
  std::function<void(const plane_call<Sample>&)> apply;
};

// A strategy is a type, so the choice has to be a branch.
template <class Functor, class Sample>
void apply_as_asked(const Functor& functor, const plane_call<Sample>& call) {
  using kind = sk::strategy_kind;
  const auto apply = [&](const auto& src, const auto& where) { sk::apply(functor, src, call.dst, call.border, where); };
  if (call.strategy == kind::host) apply(call.src, sk::host);
  else if constexpr (!has_kernels) refuse_without_kernels();
  else if (call.strategy == kind::texture) apply(*call.texture, call.gpu.with(sk::strategy::texture));
  else if (call.strategy == kind::tile) apply(call.src, call.gpu.with(sk::strategy::tile));
  else if (call.strategy == kind::grid_stride) apply(call.src, call.gpu.with(sk::strategy::grid_stride));
  else apply(call.src, call.gpu);
}

template <class Sample, class Functor>
plane_filter<Sample> plane_filter_of(const Functor& functor) {
  return {[=](sk::extent<2> size, const sk::borders& border) { return sk::output_extent(functor, size, border); },
          [=](const plane_call<Sample>& call) { return sk::plan(functor, call.src, call.dst, call.border, sk::host); },
          [=](const plane_call<Sample>& call) { apply_as_asked(functor, call); }};
}

struct operation {
  plane_filter<std::uint8_t> shallow;
  plane_filter<std::uint16_t> deep;
  plane_filter<double> weighted;  // for colour times alpha; only a filter that can be a mean has it

  template <class Functor>
  static operation of(const Functor& functor) {
    return {plane_filter_of<std::uint8_t>(functor), plane_filter_of<std::uint16_t>(functor), {}};
  }

  template <class Functor>
  static operation of_mean(const Functor& functor) {
    operation result = of(functor);
    result.weighted = plane_filter_of<double>(functor);
    return result;
  }
};

// Of a window's other pixels along an axis. One of even size has more before its centre than after, unless it is
// flipped.
inline sk::index_t before_centre(sk::index_t others, const options& chosen) {
  return (others + (chosen.op == "convolve" ? 0 : 1)) / 2;
}

// Each family's file adds its operations as the program starts, so that a program may link only the family it needs.
using operation_maker = operation (*)(const options& chosen, const picture& input);

inline std::map<std::string, operation_maker>& operations() {
  static std::map<std::string, operation_maker> by_name;
  return by_name;
}

struct offer {
  offer(std::initializer_list<const char*> names, operation_maker make) noexcept {
    for (const char* name : names) operations()[name] = make;
  }
};
