// These run an inner loop on the CPU, with everything inlined so that the host compiler can vectorise it.
#pragma once

#include <stencilkit/core/geometry.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// Without `hot`, g++ 13 guesses from the checks before a loop that it is rarely run, and optimises it for size.
template <class Loop>
[[gnu::flatten, gnu::hot, gnu::noinline]] void run_flattened(const Loop loop) {
  loop();
}

#if defined(__x86_64__) && !defined(__FMA__) && !defined(__CUDA_ARCH__)
#define STENCILKIT_FMA_IS_OPTIONAL
template <class Loop>
[[gnu::target("avx2,fma"), gnu::flatten, gnu::hot, gnu::noinline]] void run_with_fma(const Loop loop) {
  loop();
}
#endif

// A plain x86-64 build calls a library for each std::fma, so a built-in's loop gets a second copy for AVX2
// and FMA. A user's code never does, because the compiler would contract it on some CPUs and not on others.
template <bool IsBuiltIn = false, class Loop>
void run_hot_loop(const Loop& loop) {
#ifdef STENCILKIT_FMA_IS_OPTIONAL
  if constexpr (IsBuiltIn)
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return run_with_fma(loop);
#endif
  run_flattened(loop);
}

// This gives result(x) to the sink, for `count` outputs from `at`.
template <class Sink, class Result>
void store_row(const Sink& shared_sink, point at, int count, const Result& result) {
  run_hot_loop([=] {
    Sink sink = shared_sink;
    for (int x = 0; x < count; ++x) sink.take(at + point(x), result(x));
  });
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
