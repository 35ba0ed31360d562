// A filter with its parameters, ready for each type of pixel. Each family has a file, so they compile side by side.
#pragma once

#include <functional>
#include <map>
#include <stencilkit/stencils.cuh>

#include "common/gpu.cuh"
#include "filter/run.hpp"

namespace sk = stencilkit;

// One image, and where to filter it.
template <class Pixel>
struct filter_call {
  sk::view<Pixel, 2> src, dst;
  sk::borders border;
  sk::strategy_kind strategy;
  reporter report;
  const sk::texture<Pixel>* texture = nullptr;  // over src, for that strategy
  decltype(sk::on(nullptr)) gpu = sk::on(nullptr);
};

template <class Pixel>
struct pixel_filter {
  std::function<sk::extent<2>(sk::extent<2>, const sk::borders&)> output_extent;
  std::function<sk::launch_plan(const filter_call<Pixel>&)> plan_on_host;
  std::function<void(const filter_call<Pixel>&)> apply;
};

// A graph reads no texture.
enum class form : unsigned char { chain, graph };

// A strategy is a type, so the choice has to be a branch.
template <form Form, class Functor, class Pixel>
void apply_as_asked(const Functor& functor, const filter_call<Pixel>& call) {
  using kind = sk::strategy_kind;
  const auto apply = [&](const auto& src, const auto& where) { sk::apply(functor, src, call.dst, call.border, where); };
  if (call.strategy == kind::host) apply(call.src, sk::host.with_progress(call.report));
  else if constexpr (!has_kernels) refuse_without_kernels();
  else if (call.strategy == kind::tile) apply(call.src, call.gpu.with(sk::strategy::tile));
  else if (call.strategy == kind::grid_stride) apply(call.src, call.gpu.with(sk::strategy::grid_stride));
  else if (call.strategy != kind::texture) apply(call.src, call.gpu);
  else if constexpr (Form == form::graph)
    throw sk::invalid_argument("strategy::texture cannot serve: the operation is a graph");
  else apply(*call.texture, call.gpu.with(sk::strategy::texture));
}

template <class Pixel, form Form, class Functor>
pixel_filter<Pixel> pixel_filter_of(const Functor& functor) {
  return {[=](sk::extent<2> size, const sk::borders& border) { return sk::output_extent(functor, size, border); },
          [=](const filter_call<Pixel>& call) { return sk::plan(functor, call.src, call.dst, call.border, sk::host); },
          [=](const filter_call<Pixel>& call) { apply_as_asked<Form>(functor, call); }};
}

template <class Sample>
struct sample_filters {
  pixel_filter<sk::pixel<Sample, 1>> grey;
  pixel_filter<sk::pixel<Sample, 3>> rgb;

  template <form Form = form::chain, class Functor>
  static sample_filters of(const Functor& functor) {
    return {pixel_filter_of<sk::pixel<Sample, 1>, Form>(functor), pixel_filter_of<sk::pixel<Sample, 3>, Form>(functor)};
  }
};

struct operation {
  sample_filters<std::uint8_t> shallow;
  sample_filters<std::uint16_t> deep;
  sample_filters<double> weighted;  // for colour times alpha; only a filter that can be a mean has these

  template <form Form = form::chain, class Functor>
  static operation of(const Functor& functor) {
    return {sample_filters<std::uint8_t>::of<Form>(functor), sample_filters<std::uint16_t>::of<Form>(functor), {}};
  }

  template <class Functor>
  static operation of_mean(const Functor& functor) {
    operation result = of(functor);
    result.weighted = sample_filters<double>::of(functor);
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
