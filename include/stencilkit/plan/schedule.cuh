// A call that may need several launches and scratch memory. It is walked twice: a rehearsal finds every refusal and
// adds up the scratch, so that the real walk can only enqueue.
#pragma once

#include <stencilkit/engines/direct/copies.cuh>
#include <stencilkit/memory/mapped_sink.cuh>
#include <stencilkit/memory/per_plane.cuh>
#include <stencilkit/plan/launch.cuh>
#include <stencilkit/plan/stage_planner.cuh>
#include <stencilkit/runtime/nvtx_range.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

struct walk {
  explicit walk(footprints outputs, bool is_rehearsal = true) : written(outputs), rehearsal(is_rehearsal) {}

  footprints written;
  bool rehearsal;
  char* scratch = nullptr;
  index_t scratch_bytes = 0, most_scratch_bytes = 0;
  launch_plan* record = nullptr;
  const void* totals = nullptr;  // that the blocks of a reduction have left
  index_t total_count = 0;
};

// An image in scratch memory, or a stack of them.
template <class Scalar, int Channels>
struct scratch_image {
  view_sink<Scalar, Channels> sink;
  index_t width, height;

  [[nodiscard]] memory_reader<Scalar, Channels> reader() const { return {sink.data, sink.pitch, sink.plane_pitch}; }
  [[nodiscard]] auto with(const borders& border) const { return with_borders(reader(), width, height, border); }
};

// Such a sink has `claim<Strategy>(schedule, plan)`, which finds room for each block's total, and
// `finishing<Strategy>`.
template <class Sink>
inline constexpr bool is_reducing = false;
template <class Sink>
inline constexpr bool reduces = is_reducing<std::decay_t<decltype(innermost(std::declval<Sink&>()))>>;

// Rank is that of one image. With a Stack, each launch is repeated for `planes` of them.
template <intent Intent, int Rank, class Executor, stack Stack = stack::none>
struct schedule {
  static constexpr int rank = Rank, view_rank = Stack == stack::slices ? 3 : Rank;
  static constexpr stack stacks = Stack;
  using shape = typename Executor::shape;
  static constexpr bool is_cpu = Executor::is_cpu, any_grid = Executor::has_grid, shaped = Executor::has_shape;
  static constexpr strategy_kind forced = Executor::forced;
  static constexpr bool automatic = forced == strategy_kind::automatic && !any_grid;
  static constexpr bool fuses = Executor::kind != strategy_kind::passes;
  static constexpr bool pipelines = fuses && !is_cpu && !any_grid && (automatic || forced == strategy_kind::pipeline);
  // Tiles need their own number of threads, so a caller's grid rules them out unless they are forced too.
  static constexpr bool tiles = forced == strategy_kind::tile || (forced != strategy_kind::grid_stride && !any_grid);

  // A reduction compiles only the kernels for large images.
  template <class Sink>
  static constexpr bool looks_at_size = automatic && !is_cpu && !reduces<Sink>;

  Executor where;
  walk& state;
  index_t planes = 1;

  // For the passes after the first, which read scratch and no texture.
  [[nodiscard]] auto later() const {
    if constexpr (forced != strategy_kind::texture) {
      return *this;
    } else {
      const auto unforced = where.with(strategy::automatic);
      return schedule<Intent, Rank, std::decay_t<decltype(unforced)>, Stack>{unforced, state, planes};
    }
  }
  [[nodiscard]] schedule over(index_t count) const { return {where, state, count}; }
  // For a launch that covers all planes by itself, or that is about none.
  [[nodiscard]] schedule<Intent, Rank, Executor> flat() const { return {where, state}; }

  // Those that one plane has to fill.
  [[nodiscard]] int multiprocessors() const {
    return static_cast<int>(ceil_div<index_t>(where.device.multiprocessors(), planes));
  }

  template <class Body, class Work, class Functor, class Sink, class... Sources>
  void launch(const decided<Work>& pass, const Functor& functor, const Sink& sink, const Sources&... sources) const {
    kernel_launch plan = pass.launch;
    if constexpr (any_grid) set_grid(plan, where.grid);
    if ((is_texture_source<Sources> || ...)) plan.strategy = strategy_kind::texture;
    enqueue<Body>(plan, pass.work, functor, sink, sources...);
  }

  template <class Body, class Work, class Functor, class Sink, class... Sources>
  void enqueue(kernel_launch plan, const Work& work, const Functor& functor, Sink sink,
               const Sources&... sources) const {
    static_assert(sizeof(Functor) + sizeof(Sink) <= most_functor_bytes + 256,
                  "stencilkit: a functor is a kernel parameter, so it must be under 30 KB");
    if constexpr (reduces<Sink>) {
      using reducing = std::decay_t<decltype(innermost(sink))>;
      innermost(sink).template claim<Body>(*this, plan);
      enqueue_planes<typename reducing::template finishing<Body>>(plan, work, functor, sink, sources...);
    } else {
      enqueue_planes<Body>(plan, work, functor, sink, sources...);
    }
  }

  // A window that the strategies for windows can serve. A reduction needs blocks on the host too, to be repeatable.
  template <class Functor, class Sink, class... Sources>
  void launch_window(const output_area& area, [[maybe_unused]] const Functor& functor, const Sink& sink,
                     const Sources&... sources) const {
    if constexpr (is_cpu && !reduces<Sink>) {
      note(host_launch("the caller chose it"));
      if constexpr (Intent == intent::run)
        for (index_t plane = 0; plane < planes && !state.rehearsal; ++plane)
          host_kernel::run(area.width, area.height, area.computed, functor, sink.on_plane(plane),
                           sources.on_plane(step_to<Stack>(plane))...);
    } else if constexpr (shaped) {
      launch_shaped_window(*this, area, functor, sink, sources...);
    } else {
      using kernels = tuned<Rank, any_grid, Functor, Sink, Sources...>;
      if constexpr (looks_at_size<Sink>)
        enqueue_chosen<kernels, kernels::by_size>(decide_for(kernels::by_size, where, area, planes, sink, sources...),
                                                  *this, functor, sink, sources...);
      else
        enqueue_chosen<kernels, kernels::shapes>(decide_for(kernels::shapes, where, area, planes, sink, sources...),
                                                 *this, functor, sink, sources...);
    }
  }

  // A rehearsal has no scratch yet. It needs only an address that is aligned alike.
  template <class T>
  [[nodiscard]] T* take(index_t count) const {
    const std::uintptr_t start = reinterpret_cast<std::uintptr_t>(state.scratch) + state.scratch_bytes;
    state.scratch_bytes += round_up(count * index_t{sizeof(T)}, line_bytes);
    state.most_scratch_bytes = stencilkit::max(state.most_scratch_bytes, state.scratch_bytes);
    return reinterpret_cast<T*>(start);  // NOLINT(performance-no-int-to-ptr)
  }

  template <class T>
  [[nodiscard]] T* take_totals(index_t count) const {
    T* const first = take<T>(count);
    state.totals = first;
    state.total_count = count;
    return first;
  }

  // Later launches may have what earlier ones took.
  void reuse_scratch() const { state.scratch_bytes = 0; }

  template <class Scalar, int Channels>
  [[nodiscard]] scratch_image<Scalar, Channels> take_image(index_t width, index_t height) const {
    const auto pitch = round_up<index_t>(width * index_t{sizeof(Scalar) * Channels}, line_bytes);
    return {{take<Scalar>(pitch / index_t{sizeof(Scalar)} * height * planes), pitch, pitch * height}, width, height};
  }

  // Host values that are too many for a functor.
  template <class Held, class Values>
  [[nodiscard]] const Held* upload(const Values& values) const {
    const auto count = static_cast<index_t>(values.size());
    const view_sink<Held, 1> table{take<Held>(count), 0};
    for (index_t first = 0; first < count; first += weights_parameter<Held>::capacity) {
      const index_t length = stencilkit::min(count - first, weights_parameter<Held>::capacity);
      weights_parameter<Held> part{};
      for (index_t i = 0; i < length; ++i) part.values[i] = static_cast<Held>(widen(values.begin()[first + i]));
      copy_table(length, 1, part, table.from({first}), "the weights go to scratch, where a later launch reads them");
    }
    return table.data;
  }

  // A view's values as one array of Held, which the view may be already.
  template <class Held, class T>
  [[nodiscard]] const Held* borrow(const view<const T, 2>& values, bool flipped) const {
    require_well_formed("the view of weights", values);
    if (state.written.meet(footprint(values))) refuse("the view of weights lies in dst, which would overwrite it");
    if (where.given_scratch && overlap(footprint(values), footprint(*where.given_scratch)))
      refuse("the view of weights lies in the scratch");
    where.device.require_reachable("the view of weights", values.data());
    if (where.record != nullptr) where.record->inputs.emplace_back(values);
    const index_t row_bytes = values.width() * index_t{sizeof(Held)};
    if constexpr (std::is_same_v<Held, T>)
      if (!flipped && (values.pitch() == row_bytes || values.height() == 1)) return values.data();
    const view_sink<Held, 1> table{take<Held>(values.width() * values.height()), row_bytes};
    copy_table(values.width(), values.height(), view_values<T>{values, flipped}, table,
               "the weights must be gathered into one array first");
    return table.data;
  }

  template <class Bound>
  void require_runnable() const {
    if constexpr (Intent == intent::run) where.device.template require_runnable<Bound>();
  }

  void note_shape(const variant& fitted) const {
    if (where.record != nullptr) where.record->shapes.push_back(fitted);
  }

  // The first reason is the one for the whole chain.
  void note_split(const char* reason) const {
    if (state.record != nullptr && state.record->split == nullptr) state.record->split = reason;
  }

 private:
  static constexpr index_t line_bytes = 128;

  void note(const kernel_launch& plan) const {
    if (state.record != nullptr) state.record->launches.push_back(is_cpu ? host_launch(plan.reason) : plan);
  }

  template <class Body, class Work, class... Arguments>
  void enqueue_planes(kernel_launch plan, const Work& work, const Arguments&... arguments) const {
    if constexpr (Stack == stack::none) {
      submit<Body>(plan, work, arguments...);
    } else {
      const stacked_work<Work> all{work, planes, static_cast<unsigned>(plan.blocks)};
      if (!any_grid && plan.blocks > limits<int>::max() / planes)
        refuse(planes, " slices or items of ", plan.blocks, " blocks each are more than one launch can have");
      if (!any_grid) plan.blocks *= planes;
      plan.single_pixels *= planes;
      submit<per_plane_kernel<Body, Stack, any_grid>>(plan, all, arguments...);
    }
  }

  template <class Body, class... Arguments>
  void submit(kernel_launch plan, [[maybe_unused]] const Arguments&... arguments) const {
    if constexpr (Intent == intent::run) {
      if constexpr (std::is_base_of_v<cuda_device, decltype(Executor::device)>)
        plan.kernel = cuda_device::kernel_of<Body, Arguments...>();
      if (!state.rehearsal) where.device.template launch<Body>(plan, arguments...);
    }
    note(plan);
  }

  template <class Values, class Sink>
  void copy_table(index_t width, index_t height, const Values& values, const Sink& table, const char* reason) const {
    const auto pass = plan_pixels({width, height, 0, 0, 0, 0}, reason);
    flat().template enqueue<table_copy_kernel>(pass.launch, pass.work, values, table);
  }
};

// Where a call describes itself, or null.
template <intent Intent, class Executor>
call_record* record_of(const Executor& where) {
  return Intent == intent::run ? where.record : nullptr;
}

// For passes(schedule) that make one launch, and take no scratch.
template <intent Intent, int Rank, stack Stack = stack::none, class Executor, class Passes>
launch_plan carry_out_at_once(const Executor& where, const Passes& passes) {
  launch_plan plan;
  walk state({}, Intent == intent::plan || where.record != nullptr);
  if (state.rehearsal) state.record = &plan;
  passes(schedule<Intent, stencilkit::min(Rank, 2), Executor, Stack>{where, state});
  if (call_record* const notes = record_of<Intent>(where)) notes->add(plan);
  return plan;
}

// Calls passes(schedule) for a rehearsal, and then for real unless only a plan is wanted.
template <intent Intent, int Rank, stack Stack = stack::none, class Executor, class Passes>
launch_plan carry_out(const Executor& where, footprints src, footprints dst, const Passes& passes) {
  using column_state = schedule<Intent, stencilkit::min(Rank, 2), Executor, Stack>;
  launch_plan plan;
  walk state(dst);
  if (Intent == intent::plan || where.record != nullptr) state.record = &plan;
  passes(column_state{where, state});
  plan.scratch_bytes = state.most_scratch_bytes;

  if constexpr (Intent == intent::run) {
    const auto run = [&](void* scratch) {
      state = walk(dst, false);
      state.scratch = static_cast<char*>(scratch);
      passes(column_state{where, state});
    };
    const bool given = plan.scratch_bytes != 0 && where.given_scratch;
    if (given) {
      require_scratch_fits(*where.given_scratch, plan.scratch_bytes, src, dst);
      where.device.require_reachable("the scratch", where.given_scratch->data());
    }
    if (where.record != nullptr) where.record->add(plan);
    else if (given) run(where.given_scratch->data());
    else if (plan.scratch_bytes == 0) run(nullptr);
    else run(where.device.allocate(plan.scratch_bytes).get());
  }
  return plan;
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
