// To allocate scratch and clear a counter in it would take longer than a small reduction does. So the first streams to
// run one each keep a few kilobytes of this file's static memory. The order of a stream keeps its launches apart.
#pragma once

#include <stencilkit/core/this_file.cuh>
#include <stencilkit/plan/call_plan.cuh>
#include <stencilkit/runtime/driver_function.cuh>
#include <stencilkit/runtime/relaxed_capture.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

inline constexpr int streams_with_scratch = 32;

// NOLINTNEXTLINE(bugprone-dynamic-static-initializers): CUDA zeroes it in each context
[[maybe_unused]] static __device__ uint4 stream_scratch[streams_with_scratch][most_kept_scratch / sizeof(uint4)];

// Its first word is 0, and each launch leaves it so. It is null for a later stream, and in a capture, since a graph may
// run on any stream.
template <class File = this_file>
void* kept_scratch(cudaStream_t stream) {
  cudaStreamCaptureStatus capture{};
  own_call().check(cudaStreamIsCapturing(stream, &capture), "cannot query the stream");
  if (capture != cudaStreamCaptureStatusNone) return nullptr;

  // No two streams share a number, nor two contexts.
  using number = unsigned long long;
  // NOLINTNEXTLINE(bugprone-dynamic-static-initializers): C++ makes it thread-safe
  static auto* const context_id = driver_function<int(void*, number*), File>("cuCtxGetId");
  static number owners[streams_with_scratch] = {};
  number id = 0, context = 0;
  own_call().check(cudaStreamGetId(stream, &id), "cannot query the stream");
  if (context_id(nullptr, &context) != 0) return nullptr;

  thread_local number known_context = 0;
  thread_local void* memory = nullptr;
  if (memory == nullptr || context != known_context) {
    const relaxed_capture relaxed;
    own_call().check(cudaGetSymbolAddress(&memory, stream_scratch), "cannot load the kernel");
    known_context = context;
  }
  for (int slot = 0; slot < streams_with_scratch; ++slot) {
    number owner = __atomic_load_n(&owners[slot], __ATOMIC_RELAXED);
    if (owner == id + 1 || (owner == 0 && (__atomic_compare_exchange_n(&owners[slot], &owner, id + 1, false,
                                                                       __ATOMIC_RELAXED, __ATOMIC_RELAXED) ||
                                           owner == id + 1)))
      return static_cast<char*>(memory) + slot * most_kept_scratch;
  }
  return nullptr;
}

template <class Planner>
void may_keep_scratch([[maybe_unused]] const Planner& planner) {
  if constexpr (Planner::device_type::is_cuda) planner.plan.kept_scratch = kept_scratch<>;
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
