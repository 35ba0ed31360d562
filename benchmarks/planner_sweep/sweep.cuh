// One row for each functor, size and alignment. Its time is the planner's choice, and its counters are the variants.
#pragma once

#include <benchmark/benchmark.h>

#include <stencilkit/stencilkit.cuh>

#include "weights.hpp"

namespace sk = stencilkit;

namespace sweep {

inline constexpr sk::index_t sides[] = {64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384};

// Either is large enough for any case, and holds random samples of a type once it is filled.
char* input();
char* output();

struct random_samples {
  __device__ int operator()(sk::point at) const {
    auto bits = static_cast<std::uint64_t>(at.x + 1) * 0xD6E8FEB86659FD93U;
    bits = (bits ^ bits >> 32) * 0xD6E8FEB86659FD93U;
    return static_cast<int>(bits >> 56);
  }
};

// An unaligned case is a pixel smaller, so its pitch is odd, and its images start 1 and 3 samples in.
template <class In, class Out>
struct images {
  sk::view<In, 2> src;
  sk::view<Out, 2> dst;
  std::optional<sk::texture<In>> texture;

  images(sk::index_t side, bool aligned) {
    using scalar = sk::detail::scalar_of<In>;
    const sk::extent<2> size(side - (aligned ? 0 : 1), side - (aligned ? 0 : 1));
    src = {reinterpret_cast<In*>(input()) + (aligned ? 0 : 1), size};
    dst = {reinterpret_cast<Out*>(output()) + (aligned ? 0 : 3), size};
    const auto samples = side * side * sk::detail::channels_of<In>;
    sk::generate(random_samples{}, sk::view(reinterpret_cast<scalar*>(input()), samples), nullptr);
    if (aligned) texture.emplace(src);
  }
};

void report(benchmark::State& state, const sk::variant_report& table);

// `call(images, where)` makes one call.
template <class In, class Out, class Call>
void add_call(const std::string& name, const Call& call) {
  for (const sk::index_t side : sides)
    for (const bool aligned : {true, false}) {
      const auto run = [=](benchmark::State& state) {
        try {
          const images<In, Out> of(side, aligned);
          sk::tune_options options;
          if (side <= 2048) options.samples = 75;  // these differ by little more than the events' resolution
          report(state, sk::tune([&](const auto& where) { call(of, where); }, nullptr, sk::usual_variants, options));
        } catch (const std::exception& error) {
          state.SkipWithError(error.what());
        }
      };
      const std::string row = "planner/" + name + "/" + std::to_string(side) + (aligned ? "/aligned" : "/unaligned");
      benchmark::RegisterBenchmark(row.c_str(), run)->UseManualTime()->Iterations(1)->Unit(benchmark::kMicrosecond);
    }
}

template <class T, class Functor>
void add(const std::string& name, const Functor& functor) {
  add_call<T, T>(name, [=](const images<T, T>& of, const auto& where) {
    if constexpr (std::decay_t<decltype(where)>::kind != sk::strategy_kind::texture)
      sk::apply(functor, of.src, of.dst, sk::border::replicate, where);
    else if (of.texture) sk::apply(functor, *of.texture, of.dst, sk::border::replicate, where);
    else throw sk::invalid_argument("no texture can start there");
  });
}

}  // namespace sweep
