// The rows that every image workload has: copy, auto and each strategy.
#pragma once

#include <memory>
#include <stencilkit/stencils.cuh>

#include "harness.cuh"

namespace bench {

// `run(turn, where)` makes one call.
template <class Run>
void add_memory_strategies(const workload& work, Run run) {
  const auto add_strategy = [&](auto strategy) {
    add(work, sk::name(strategy.kind),
        [=](int turn, cudaStream_t stream) { run(turn, sk::on(stream).with(strategy)); });
  };
  add_copy(work);
  add_strategy(sk::strategy::automatic);
  add_strategy(sk::strategy::grid_stride);
  add_strategy(sk::strategy::tile);
}

template <class T, class Functor>
void add_automatic(const workload& work, const Functor& functor, const std::string& variant = "auto") {
  add(work, variant, [=](int turn, cudaStream_t stream) {
    sk::apply(functor, work.src<T>(turn), work.dst<T>(turn),
              work.margin != 0 ? sk::border::valid : sk::border::replicate, stream);
  });
}

// The planner's choice and the copy alone, for workloads whose other strategies would only add to the build.
template <class T, class Functor>
void add_against_copy(const workload& work, const Functor& functor) {
  add_copy(work);
  add_automatic<T>(work, functor);
}

template <class T, class Functor>
void add_strategies(const workload& work, Functor functor) {
  add_memory_strategies(work, [=](int turn, const auto& where) {
    sk::apply(functor, work.src<T>(turn), work.dst<T>(turn), sk::border::replicate, where);
  });
  if (work.src_offset != 0) return;  // no texture can start there
  add_prepared(work, "texture", [=]() -> call {
    const auto textures = std::make_shared<std::vector<sk::texture<T>>>();
    for (int turn = 0; turn < work.turns(); ++turn) textures->emplace_back(work.src<T>(turn));
    return [=](int turn, cudaStream_t stream) {
      sk::apply(functor, (*textures)[turn], work.dst<T>(turn), sk::border::replicate,
                sk::on(stream).with(sk::strategy::texture));
    };
  });
}

}  // namespace bench
