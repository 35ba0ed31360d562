// The planner offers a problem to the engines, and is what they add their passes through.
#pragma once

#include <stencilkit/core/complex.cuh>
#include <stencilkit/core/plain_optional.cuh>
#include <stencilkit/core/this_file.cuh>
#include <stencilkit/core/well_formed.cuh>
#include <stencilkit/engines/direct/copies.cuh>
#include <stencilkit/plan/call_plan.cuh>
#include <stencilkit/plan/engines.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// An image in scratch memory, or a stack of them.
template <class Scalar, int Channels>
struct scratch_image {
  view_sink<Scalar, Channels> sink;
  index_t width, height;

  [[nodiscard]] memory_reader<Scalar, Channels> reader() const { return {sink.data, sink.pitch, sink.plane_pitch}; }
  [[nodiscard]] auto bordered(const borders& border = {}) const {
    return with_borders(reader(), width, height, border);
  }
};

// An engine's passes are those from here on. The plan can go back, if the engine declines.
class engine_turn {
 public:
  explicit engine_turn(call_plan& plan) : plan_(plan), passes_(plan.passes.size()), scratch_(plan.scratch.here()) {}

  // This returns whether the engine accepted, and keeps the last reason that any has given in `why_not`.
  [[gnu::noinline]] bool end(const char* engine, verdict answer, bool has_callers_shape, const char*& why_not) const {
    if (!answer.is_accepted) {
      plan_.passes.truncate(passes_);
      plan_.scratch.go_back(scratch_);
      if (answer.why_not != nullptr) why_not = answer.why_not;
    }
    for (std::size_t i = passes_; i < plan_.passes.size(); ++i) {
      pass& added = plan_.passes[i];
      if (*added.launch.engine != '\0') continue;
      added.launch.engine = engine;
      added.has_callers_shape = has_callers_shape;
    }
    return answer.is_accepted;
  }

 private:
  call_plan& plan_;
  std::size_t passes_;
  scratch_layout::mark scratch_;
};

template <class Sources>
inline constexpr bool reads_texture = false;
template <class... Sources>
inline constexpr bool reads_texture<list<Sources...>> = (is_texture_source<Sources> || ...);

template <class Options, intent Intent, class File = this_file>
struct planner : Options {
  using options = Options;
  using device_type = typename Options::device_type;

  call_plan& plan;
  plain_optional<grid> fixed_grid;
  index_t planes = 1;  // each pass covers this many slices or items

  [[nodiscard]] planner for_planes(index_t count) const { return {{}, plan, fixed_grid, count}; }
  [[nodiscard]] planner<typename Options::after_texture, Intent> after_texture() const {
    return {{}, plan, fixed_grid, planes};
  }

  template <stack Stack>
  [[nodiscard]] planner<typename Options::template stacked_as<Stack>, Intent> stacked() const {
    return {{}, plan, fixed_grid, planes};
  }

  [[nodiscard]] const device_model& device() const { return plan.device; }
  [[nodiscard]] index_t outputs_per_multiprocessor(index_t in_one_plane) const {
    return device().outputs_per_multiprocessor(in_one_plane * planes);
  }
  [[nodiscard]] int multiprocessors_per_plane() const {
    return static_cast<int>(ceil_div<index_t>(device().multiprocessors, planes));
  }

  template <class Problem>
  using shortlist_for = shortlist<Options, Problem, typename device_type::engines::template engines_for<Problem::kind>>;

  // The first engine that accepts the problem adds its passes. If Required, the call throws when none does.
  template <bool Required = false, class Problem, class... Engines>
  [[nodiscard]] verdict offer_to(type_list<Engines...> /*engines*/, [[maybe_unused]] const Problem& problem) const {
    const char* why_not = shortlist_for<Problem>::why_not;
    [[maybe_unused]] const engine_turn turn(plan);
    if ((turn.end(Engines::name, Engines::propose(*this, problem), Options::has_shape, why_not) || ...))
      return verdict::accepted();
    if constexpr (Required && !shortlist_for<Problem>::is_certain) refuse_with(why_not, Problem::unserved);
    return verdict::declined(why_not);
  }

  template <class Problem>
  [[nodiscard]] verdict offer(const Problem& problem) const {
    return offer_to(typename shortlist_for<Problem>::engines{}, problem);
  }
  template <class Problem>
  void serve(const Problem& problem) const {
    static_cast<void>(offer_to<true>(typename shortlist_for<Problem>::engines{}, problem));
  }

  [[noreturn]] static void refuse_with(const char* why_not, const char* otherwise) {
    if constexpr (Options::has_shape)
      refuse("this patch or block of strategy::", name(Options::forced), " cannot serve: ",
             why_not != nullptr ? why_not
                                : "they are for a window, for a fold in tiles that neither merges nor is separable, "
                                  "and for a chain in a pipeline");
    else refuse("strategy::", name(Options::forced), " cannot serve: ", why_not != nullptr ? why_not : otherwise);
  }

  // This adds a pass on the caller's grid, if there is one. Unless Stack is none, Body runs on each of the planes.
  template <class Body, stack Stack = Options::stacks, class Work, class Functor, class Sink, class Sources>
  void add(const proposal<Work>& proposed, const Functor& functor, Sink sink, const Sources& sources) const {
    kernel_launch launch = proposed.launch;  // NOLINT(misc-const-correctness): only some options change it
    if constexpr (Options::any_grid) set_grid(launch, *fixed_grid);
    if constexpr (reads_texture<Sources>) launch.strategy = strategy_kind::texture;
    if constexpr (reduces<Sink>) innermost(sink).template reserve_totals<Body>(*this, launch);
    using body = std::conditional_t<reduces<Sink>, reducing_kernel<Body>, Body>;

    if constexpr (Stack == stack::none) {
      add_as_is<body>(launch, proposed.work, functor, sink, sources);
    } else {
      const stacked_work<Work> work{proposed.work, planes, static_cast<unsigned>(launch.blocks)};
      if (!Options::any_grid && launch.blocks > limits<int>::max() / planes)
        refuse(planes, " slices or items of ", launch.blocks, " blocks each are more than one launch can have");
      if (!Options::any_grid) launch.blocks *= planes;
      launch.single_pixels *= planes;
      add_as_is<per_plane_kernel<body, Stack, Options::any_grid>>(launch, work, functor, sink, sources);
    }
  }

  template <class Body, class Work, class Functor, class Sink, class Sources>
  void add_as_is(const kernel_launch& launch, [[maybe_unused]] const Work& work,
                 [[maybe_unused]] const Functor& functor, [[maybe_unused]] const Sink& sink,
                 [[maybe_unused]] const Sources& sources) const {
    static_assert(sizeof(Functor) + sizeof(Sink) <= most_functor_bytes + 256 || Options::is_cpu,
                  "stencilkit: a functor is a kernel parameter, so it must be under 30 KB");
    if constexpr (Intent == intent::run)
      plan.passes.push_back({launch,
                             device_type::template entry<Body, Work, Functor, Sink, Sources>(),
                             {plan.keep(work), plan.keep(functor), plan.keep(sink), plan.keep(sources)}});
    else plan.passes.push_back({launch});
  }

  template <class T>
  [[nodiscard]] T* reserve_scratch(index_t count) const {
    return static_cast<T*>(plan.scratch.reserve(count * index_t{sizeof(T)}));
  }

  template <class Scalar, int Channels>
  [[nodiscard]] scratch_image<Scalar, Channels> reserve_image(index_t width, index_t height) const {
    const index_t pitch = scratch_pitch(width * index_t{sizeof(Scalar) * Channels});
    auto* const first = reserve_scratch<Scalar>(pitch / index_t{sizeof(Scalar)} * height * planes);
    return {{first, pitch, pitch * height}, width, height};
  }

  // A stage calls the rest as it is bound. This one takes host values that are too many for a functor.
  template <class Held, class Values>
  [[nodiscard]] const Held* upload(const Values& values) const {
    const auto count = static_cast<index_t>(values.size());
    const view_sink<Held, 1> table{reserve_scratch<Held>(count), 0};
    for (index_t first = 0; first < count; first += weights_parameter<Held>::capacity) {
      const index_t length = stencilkit::min(count - first, weights_parameter<Held>::capacity);
      weights_parameter<Held> part{};
      for (index_t i = 0; i < length; ++i) part.values[i] = static_cast<Held>(widen(values.begin()[first + i]));
      add_table_copy(*this, {length, 1}, part, table.from({first}),
                     "the weights go to scratch, where a later launch reads them");
    }
    return table.data;
  }

  // This gives a view's values as one array of Held, which the view may be already.
  template <class Held, class T>
  [[nodiscard]] const Held* borrow(const view<const T, 2>& values, bool flipped) const {
    require_well_formed("the view of weights", values);
    plan.weight_views.push_back(footprint(values));
    const index_t row_bytes = values.width() * index_t{sizeof(Held)};
    if constexpr (std::is_same_v<Held, T>)
      if (!flipped && (values.pitch() == row_bytes || values.height() == 1)) return values.data();
    const view_sink<Held, 1> table{reserve_scratch<Held>(values.width() * values.height()), row_bytes};
    add_table_copy(*this, values.extent(), view_values<T>{values, flipped}, table,
                   "the weights must be gathered into one array first");
    return table.data;
  }

  // A plan learns only these two things from the compiled code. The device asks CUDA once for each functor.
  template <class Body, class Work, class Functor, class Sink, class Sources>
  [[nodiscard]] static index_t local_bytes() {
    if constexpr (device_type::is_cuda && !is_built_in<Functor> && !reduces<Sink>)
      return device_type::template local_bytes<Body, Work, Functor, Sink, Sources>();
    else return 0;
  }
  template <class Call>
  [[nodiscard]] static bool is_heavy() {
    if constexpr (device_type::is_cuda && !is_built_in<decltype(Call::functor)>)
      return device_type::is_heavy(static_cast<const Call*>(nullptr));
    else return false;
  }

  template <class Bound>
  void require_runnable() const {
    if constexpr (Intent == intent::run && device_type::is_cuda)
      plan.probes.push_back(device_type::template require_runnable<Bound>);
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
