// The last argument of every call: where it runs, and with which options.
#pragma once

#include <cuda/stream_ref>
#include <optional>
#include <stencilkit/launch/device.cuh>

namespace stencilkit {

/// Runs on the CPU, and returns when the result is there.
struct host_t {};
inline constexpr host_t host{};

/// A strategy is a type, so that a forced one compiles only its own kernel.
template <strategy_kind Kind>
struct strategy_tag {
  static constexpr strategy_kind kind = Kind;
};

namespace strategy {
inline constexpr strategy_tag<strategy_kind::automatic> automatic{};
inline constexpr strategy_tag<strategy_kind::grid_stride> grid_stride{};
inline constexpr strategy_tag<strategy_kind::tile> tile{};
inline constexpr strategy_tag<strategy_kind::texture> texture{};
inline constexpr strategy_tag<strategy_kind::tensor> tensor{};      ///< for `match` alone
inline constexpr strategy_tag<strategy_kind::pipeline> pipeline{};  ///< one pass, even where that is slower
}  // namespace strategy

/// A grid of the caller's choice. It changes speed, never results.
struct grid {
  index_t blocks, threads;

  constexpr grid(detail::integer block_count, detail::integer threads_per_block)
      : blocks(block_count.value), threads(threads_per_block.value) {}
};

namespace detail {
struct planned_grid {};
}  // namespace detail

/// What `on` returns. Each method gives a copy that has one more option.
template <class Device, strategy_kind Forced = strategy_kind::automatic, class Grid = detail::planned_grid>
struct executor {
  static constexpr strategy_kind forced = Forced;
  static constexpr bool has_grid = std::is_same_v<Grid, stencilkit::grid>;

  Device device;
  Grid grid;
  std::optional<view<char, 1>> given_scratch = std::nullopt;

  template <strategy_kind Kind>
  [[nodiscard]] executor<Device, Kind, Grid> with(strategy_tag<Kind> /*strategy*/) const {
    return {device, grid, given_scratch};
  }
  [[nodiscard]] executor<Device, Forced, stencilkit::grid> with(stencilkit::grid fixed) const {
    return {device, fixed, given_scratch};
  }

  /// Device memory for a call whose plan needs scratch, in place of cudaMallocAsync. It must be aligned to 16 bytes and
  /// outlive the work, and calls that may run at the same time need one each.
  [[nodiscard]] executor scratch(void* memory, detail::integer bytes) const {
    return {device, grid, view<char, 1>(static_cast<char*>(memory), bytes.value)};
  }
};

inline executor<detail::cuda_device> on(cudaStream_t stream) { return {{stream}, {}}; }
template <class StreamRef, std::enable_if_t<std::is_base_of_v<cuda::stream_ref, StreamRef>, int> = 0>
executor<detail::cuda_device> on(const StreamRef& stream) {
  return on(stream.get());
}

namespace detail {

template <class T>
inline constexpr bool is_executor = false;
template <class Device, strategy_kind Forced, class Grid>
inline constexpr bool is_executor<executor<Device, Forced, Grid>> = true;

template <class T>
inline constexpr bool is_stream = std::is_convertible_v<T, cudaStream_t> || std::is_base_of_v<cuda::stream_ref, T>;

// nvcc only warns when a __host__ __device__ function calls a host one, and then drops the code that needs the result.
// From a __device__ function it is an error, so a user's callable reaches a kernel through this.
template <class Callable>
struct on_device {
  Callable callable;

  template <class... Arguments>
  __device__ __forceinline__ auto operator()(const Arguments&... arguments) const {
#ifdef __NVCC__  // clang answers this as if the host were asking
    static_assert(std::is_invocable_v<const Callable&, const Arguments&...>,
                  "stencilkit: a generator takes one sk::point, and a difference's operation two numbers; both are "
                  "called as const");
#endif
    return callable(arguments...);
  }
};

template <class Callable, class Target>
auto callable_on(const Callable& callable, const Target& /*where*/) {
#ifdef __CUDACC_EXTENDED_LAMBDA__
  static_assert(!std::is_same_v<Target, host_t> || !__nv_is_extended_device_lambda_closure_type(Callable),
                "stencilkit: a __device__ lambda is for the GPU; the host needs a struct");
#endif
  return callable;
}
template <class Callable, strategy_kind Forced, class Grid>
on_device<Callable> callable_on(const Callable& callable, const executor<cuda_device, Forced, Grid>& /*where*/) {
  return {callable};
}

// Every form of the last argument, as host_t or an executor.
template <class Where>
auto target(const Where& where) {
  if constexpr (std::is_same_v<Where, host_t> || is_executor<Where>) {
    return where;
  } else if constexpr (std::is_integral_v<Where>) {  // a literal 0 or NULL arrives as a number
    if (where != 0) refuse("the stream is the number ", where, ", but only 0 names a stream");
    return on(nullptr);
  } else {
    static_assert(is_stream<Where>, "stencilkit: the last argument is a stream, sk::on(stream).with(...) or sk::host");
    return on(where);
  }
}

}  // namespace detail
}  // namespace stencilkit
