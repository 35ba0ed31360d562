// The last argument of every call says where it runs, and with which options.
#pragma once

#include <stencilkit/core/plain_optional.cuh>
#include <stencilkit/engines/common/variant_tag.cuh>
#include <stencilkit/runtime/call_observer.cuh>
#include <stencilkit/runtime/cuda_device.cuh>
#include <stencilkit/runtime/host_progress.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// cuda::stream_ref is recognised by its member, which spares every user its header.
template <class T, class = void>
inline constexpr bool is_stream_ref = false;
template <class T>
inline constexpr bool is_stream_ref<T, std::void_t<decltype(std::declval<const T&>().get())>> =
    std::is_same_v<decltype(std::declval<const T&>().get()), cudaStream_t>;

template <class Executor, class... Variants>
struct choosing_executor;

// What `on` returns. Each method gives a copy that has one more option.
template <class Device, strategy_kind Kind = strategy_kind::automatic, class Grid = planned_grid,
          class Shape = planned_shape>
struct executor {
  using shape = Shape;
  static constexpr strategy_kind kind = Kind;

  static constexpr bool has_grid = std::is_same_v<Grid, stencilkit::grid>;
  static constexpr bool has_shape = !std::is_same_v<Shape, planned_shape>;
  static constexpr bool is_cpu = Device::is_cpu;

  template <int Rank, stack Stack>
  using options = call_options<Device, Kind, has_grid, Shape, Rank, Stack>;

  Device device;
  Grid grid;
  plain_optional<view<char, 1>> given_scratch = std::nullopt;
  call_observer* observer = nullptr;  // if not null, a call describes itself to it and enqueues nothing

  template <strategy_kind NewKind, class NewShape, class NewGrid>
  [[nodiscard]] auto with([[maybe_unused]] const variant_tag<NewKind, NewShape, NewGrid>& chosen) const {
    const executor<Device, NewKind, Grid, NewShape> changed{device, grid, given_scratch, observer};
    if constexpr (std::is_same_v<NewGrid, stencilkit::grid>) return changed.with(chosen.grid);
    else return changed;
  }
  template <class... Variants>
  [[nodiscard]] choosing_executor<executor, Variants...> with(const variant_choice<Variants...>& choice) const {
    return {*this, choice};
  }
  [[nodiscard]] executor<Device, Kind, stencilkit::grid, Shape> with(stencilkit::grid fixed) const {
    return {device, fixed, given_scratch, observer};
  }

  // Device memory for a call whose plan needs scratch, in place of the library's. It must be aligned to 16 bytes and
  // outlive the work, and calls that may run at the same time need one each.
  [[nodiscard]] executor scratch(void* memory, integer bytes) const {
    return {device, grid, view<char, 1>(static_cast<char*>(memory), bytes.value), observer};
  }

  [[nodiscard]] cudaStream_t stream() const { return device.stream; }

  [[nodiscard]] plain_optional<stencilkit::grid> fixed_grid() const {
    if constexpr (has_grid) return grid;
    else return std::nullopt;
  }
};

// An executor whose variant is picked at run time.
template <class Executor, class... Variants>
struct choosing_executor {
  Executor base;
  variant_choice<Variants...> choice;

  [[nodiscard]] choosing_executor scratch(void* memory, integer bytes) const {
    return {base.scratch(memory, bytes), choice};
  }
};

}  // namespace detail

/// Runs on the CPU, and returns when the result is there.
struct host_t {
  /// The calling thread calls `report(share)` as the work goes on, with a double that rises to 1. If `report` throws,
  /// the call stops and its outputs are incomplete.
  template <class Report>
  [[nodiscard]] detail::executor<detail::reporting_host<Report>> with_progress(Report report) const {
    return {{{}, std::move(report)}, {}};
  }
};
inline constexpr host_t host{};

/// A stream, to which `.with(variant)`, `.with(grid)` and `.scratch(memory, bytes)` add options.
inline detail::executor<detail::cuda_device> on(cudaStream_t stream) { return {{stream}, {}}; }
template <class StreamRef, std::enable_if_t<detail::is_stream_ref<StreamRef>, int> = 0>
detail::executor<detail::cuda_device> on(const StreamRef& stream) {
  return on(stream.get());
}

namespace detail {

template <class T>
inline constexpr bool is_executor = false;
template <class Device, strategy_kind Kind, class Grid, class Shape>
inline constexpr bool is_executor<executor<Device, Kind, Grid, Shape>> = true;

template <class Where>
inline constexpr bool is_host = std::is_same_v<Where, host_t>;
template <class Device, strategy_kind Kind, class Grid, class Shape>
inline constexpr bool is_host<executor<Device, Kind, Grid, Shape>> = Device::is_cpu;

template <class T>
inline constexpr bool is_stream = std::is_convertible_v<T, cudaStream_t> || is_stream_ref<T>;

template <class Where>
auto executor_of([[maybe_unused]] const Where& where) {
  if constexpr (is_executor<Where>) {
    return where;
  } else if constexpr (std::is_same_v<Where, host_t>) {
    return executor<host_device>{};
  } else if constexpr (std::is_integral_v<Where>) {  // a literal 0 or NULL arrives as a number
    if (where != 0) refuse("the stream is the number ", where, ", but only 0 names a stream");
    return on(nullptr);
  } else {
    static_assert(is_stream<Where>, "stencilkit: the last argument is a stream, sk::on(stream).with(...) or sk::host");
    return on(where);
  }
}

// This returns use(executor), for every form of the last argument.
template <class Where, class Use>
auto with_executor(const Where& where, const Use& use) {
  return use(executor_of(where));
}
template <std::size_t Index = 0, class Executor, class... Variants, class Use>
auto with_executor(const choosing_executor<Executor, Variants...>& where, const Use& use) {
  if constexpr (Index + 1 < sizeof...(Variants))
    if (where.choice.index != Index) return with_executor<Index + 1>(where, use);
  if (where.choice.index != Index)
    refuse("the choice is variant ", where.choice.index, ", but its list has ", sizeof...(Variants));
  return use(where.base.with(std::get<Index>(where.choice.list.all)));
}

// A user's callable. On the GPU it is called from device code alone, so that nvcc checks it: see probe.cuh.
template <class Callable>
struct on_device {
  Callable callable;

  template <class... Arguments>
  __device__ __forceinline__ auto operator()([[maybe_unused]] const Arguments&... arguments) const {
#ifdef __NVCC__  // clang answers this as if the host were asking
    static_assert(std::is_invocable_v<const Callable&, const Arguments&...>,
                  "stencilkit: a generator takes one sk::point, and a difference's operation two numbers; both are "
                  "called as const");
#endif
    return from_device::call(places_of<Arguments...>{}, callable, arguments...);
  }
};
template <class Callable>
struct on_host {
  Callable callable;

  template <class... Arguments>
  STENCILKIT_INLINE auto operator()(const Arguments&... arguments) const {
    return call_narrowing(places_of<Arguments...>{}, callable, arguments...);
  }
};

#ifdef __CUDACC_EXTENDED_LAMBDA__
template <class Callable>
inline constexpr bool is_device_lambda = __nv_is_extended_device_lambda_closure_type(Callable);
#else
template <class Callable>
inline constexpr bool is_device_lambda = false;
#endif

template <class Callable, class Executor>
auto callable_on(const Callable& callable, const Executor& /*where*/) {
  static_assert(!Executor::is_cpu || !is_device_lambda<Callable>,
                "stencilkit: a __device__ lambda is for the GPU; the host needs a struct");
  if constexpr (decltype(Executor::device)::is_cuda) return on_device<Callable>{callable};
  else return on_host<Callable>{callable};
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
