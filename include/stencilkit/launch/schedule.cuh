// A call that may need several launches and scratch memory. It is walked twice: a rehearsal finds every refusal and
// adds up the scratch, so that the real walk can only enqueue.
#pragma once

#include <algorithm>
#include <stencilkit/launch/checks.cuh>
#include <stencilkit/launch/host_device.cuh>
#include <stencilkit/launch/launch.cuh>
#include <stencilkit/launch/stage_planner.cuh>
#include <stencilkit/strategy/copies.cuh>
#include <stencilkit/strategy/view_sink.cuh>

namespace stencilkit::detail {

struct walk {
  footprint dst;
  bool rehearsal = true;
  char* scratch = nullptr;
  index_t scratch_bytes = 0;
  std::vector<kernel_launch>* record = nullptr;
};

// An image in scratch memory.
template <class Scalar, int Channels>
struct scratch_image {
  view_sink<Scalar, Channels> sink;
  index_t width, height;

  [[nodiscard]] auto with(const borders& border) const {
    return with_borders(memory_reader<Scalar, Channels>{sink.data, sink.pitch}, width, height, border);
  }
};

template <intent Intent, int Rank, class Executor>
struct schedule {
  static constexpr int rank = Rank;
  static constexpr bool on_host = std::is_same_v<decltype(Executor::device), host_device>;
  static constexpr bool any_grid = Executor::has_grid;
  static constexpr strategy_kind forced = Executor::forced;
  static constexpr bool automatic = forced == strategy_kind::automatic && !any_grid;
  // Tiles need their own number of threads, so a caller's grid rules them out unless they are forced too.
  static constexpr bool tiles = forced == strategy_kind::tile || (forced != strategy_kind::grid_stride && !any_grid);

  Executor where;
  walk& state;

  // For the passes after the first, which read scratch and no texture.
  [[nodiscard]] auto later() const {
    constexpr strategy_tag<forced == strategy_kind::texture ? strategy_kind::automatic : forced> kept;
    return schedule<Intent, Rank, decltype(where.with(kept))>{where.with(kept), state};
  }

  template <class Strategy, class Work, class Functor, class Sink, class... Sources>
  void launch(const decided<Work>& pass, const Functor& functor, const Sink& sink, const Sources&... sources) const {
    kernel_launch plan = pass.launch;
    if constexpr (any_grid) set_grid(plan, where.grid);
    if ((is_texture_source<Sources> || ...)) plan.strategy = strategy_kind::texture;
    enqueue<Strategy>(plan, pass.work, functor, sink, sources...);
  }

  template <class Strategy, class Functor, class... Arguments, class Work>
  void enqueue(const kernel_launch& plan, [[maybe_unused]] const Work& work, [[maybe_unused]] const Functor& functor,
               [[maybe_unused]] const Arguments&... arguments) const {
    static_assert(sizeof(Functor) <= most_functor_bytes,
                  "stencilkit: a functor is a kernel parameter, so it must be under 30 KB");
    note(plan);
    if constexpr (Intent == intent::run)
      if (!state.rehearsal) where.device.template launch<Strategy>(plan, work, functor, arguments...);
  }

  // A window that the strategies for windows can serve.
  template <class Functor, class Sink, class Source>
  void launch_window(const output_area& area, const Functor& functor, const Sink& sink, const Source& source) const {
    const auto target = [&] {
      if constexpr (on_host) return host;
      else return where;
    }();
    note(state.rehearsal ? detail::launch<intent::plan, Rank>(target, area, functor, sink, source)
                         : detail::launch<Intent, Rank>(target, area, functor, sink, source));
  }

  // A rehearsal has no scratch yet. It needs only an address that is aligned alike.
  template <class T>
  [[nodiscard]] T* take(index_t count) const {
    const std::uintptr_t start = reinterpret_cast<std::uintptr_t>(state.scratch) + state.scratch_bytes;
    state.scratch_bytes += round_up(count * index_t{sizeof(T)}, line_bytes);
    return reinterpret_cast<T*>(start);  // NOLINT(performance-no-int-to-ptr)
  }

  template <class Scalar, int Channels>
  [[nodiscard]] scratch_image<Scalar, Channels> take_image(index_t width, index_t height) const {
    const auto pitch = round_up<index_t>(width * index_t{sizeof(Scalar) * Channels}, line_bytes);
    return {{take<Scalar>(pitch / index_t{sizeof(Scalar)} * height), pitch}, width, height};
  }

  // Host values that are too many for a functor.
  template <class Held, class Values>
  [[nodiscard]] const Held* upload(const Values& values) const {
    const auto count = static_cast<index_t>(values.size());
    const auto table = take_image<Held, 1>(count, 1).sink;
    for (index_t first = 0; first < count; first += parcel<Held>::capacity) {
      const index_t length = stencilkit::min(count - first, parcel<Held>::capacity);
      parcel<Held> part{};
      std::transform(values.begin() + first, values.begin() + first + length, part.values,
                     [](const auto& value) { return static_cast<Held>(widen(value)); });
      copy_table(length, 1, part, table.from({first}), "the weights go to scratch, where a later launch reads them");
    }
    return table.data;
  }

  // A view's values as one array of Held, which the view may be already.
  template <class Held, class T>
  [[nodiscard]] const Held* borrow(const view<const T, 2>& values, bool flipped) const {
    require_well_formed("the view of weights", values);
    if (overlap(footprint(values), state.dst)) refuse("the view of weights lies in dst, which would overwrite it");
    if (where.given_scratch && overlap(footprint(values), footprint(*where.given_scratch)))
      refuse("the view of weights lies in the scratch");
    where.device.require_reachable("the view of weights", values.data());
    const index_t row_bytes = values.width() * index_t{sizeof(Held)};
    if constexpr (std::is_same_v<Held, T>)
      if (!flipped && (values.pitch() == row_bytes || values.height() == 1)) return values.data();
    const view_sink<Held, 1> table{take_image<Held, 1>(values.width() * values.height(), 1).sink.data, row_bytes};
    copy_table(values.width(), values.height(), view_values<T>{values, flipped}, table,
               "the weights must be gathered into one array first");
    return table.data;
  }

  template <class Bound>
  void require_device_code() const {
    if constexpr (Intent == intent::run) where.device.template require_device_code<Bound>();
  }

 private:
  static constexpr index_t line_bytes = 128;

  void note(const kernel_launch& plan) const {
    if (state.record == nullptr) return;
    state.record->push_back(on_host ? host_launch(plan.reason) : plan);
  }

  template <class Values, class Sink>
  void copy_table(index_t width, index_t height, const Values& values, const Sink& table, const char* reason) const {
    const auto pass = plan_pixels({width, height, 0, 0, 0, 0}, reason);
    enqueue<table_strategy>(pass.launch, pass.work, values, table);
  }
};

// Calls passes(schedule) for a rehearsal, and then for real unless only a plan is wanted.
template <intent Intent, int Rank, class Executor, class Passes>
launch_plan carry_out(const Executor& where, const footprint& src, const footprint& dst, const Passes& passes) {
  launch_plan plan;
  walk state{dst};
  if (Intent == intent::plan) state.record = &plan.launches;
  passes(schedule<Intent, Rank, Executor>{where, state});
  plan.scratch_bytes = state.scratch_bytes;

  if constexpr (Intent == intent::run) {
    const auto run = [&](void* scratch) {
      state = {dst, false, static_cast<char*>(scratch)};
      passes(schedule<Intent, Rank, Executor>{where, state});
    };
    if (plan.scratch_bytes == 0) {
      run(nullptr);
    } else if (where.given_scratch) {
      require_scratch_fits(*where.given_scratch, plan.scratch_bytes, src, dst);
      where.device.require_reachable("the scratch", where.given_scratch->data());
      run(where.given_scratch->data());
    } else {
      run(where.device.allocate(plan.scratch_bytes).get());
    }
  }
  return plan;
}

}  // namespace stencilkit::detail
