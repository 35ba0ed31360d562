// This engine gives a thread to each cell of a window on many fields.
//
// One cell of those has enough loads in flight to keep up with memory, and a patch of each would not fit in registers.
#pragma once

#include <stencilkit/core/complex.cuh>
#include <stencilkit/engines/common/problems.cuh>
#include <stencilkit/memory/cell_blocks.cuh>
#include <stencilkit/memory/cell_source.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

namespace cell_tuning {

inline constexpr int threads = 128;
inline constexpr int fewest_fields = 4, fewest_bytes = 20;  // of one cell of the sources
inline constexpr index_t band_bytes = index_t{12} << 20;    // of all the slices that a window spans

inline constexpr index_t most_in_small_volume = 8192;  // outputs for each multiprocessor

template <class... Sources>
inline constexpr bool is_narrow =
    greatest(Sources::reach::width..., Sources::reach::height..., Sources::reach::depth...) <= 33;

template <class... Sources>
constexpr bool has_many_fields() {
  constexpr int count = sizeof...(Sources), bytes = (Sources::pixel_bytes + ...);
  constexpr int with_neighbours = (int{!is_centre_only<typename Sources::reach>} + ...);
  constexpr int deep = (int{(Sources::reach::depth > 3)} + ...);
  return is_narrow<Sources...> &&
         (((with_neighbours > 2 || (with_neighbours > 1 && count >= fewest_fields)) && bytes >= fewest_bytes) ||
          deep > 1);
}

// Left to itself, ptxas saves registers by making some loads wait for others. This tells it how many it may use.
constexpr int resident_blocks(const window_traits& traits, bool has_int_offsets) {
  return has_int_offsets && traits.widest_pixel <= word_bytes && traits.source_registers <= 24
             ? 5
             : (has_int_offsets && traits.source_registers <= 8 ? 6 : 2);
}

}  // namespace cell_tuning

template <class Axes>
struct cell_work {
  Axes axes;
  cell_blocks blocks;
  cell_box<typename Axes::index> outputs, computed;  // the others are copied from the source: border::fixed
};

// Fields of one pixel size nearly always have one pitch. The compiler then works out each offset once for all of them.
template <class Memory, class First, class... Rest>
STENCILKIT_INLINE Memory with_shared_steps(Memory own, [[maybe_unused]] const First& first,
                                           [[maybe_unused]] const Rest&... rest) {
  if constexpr (First::pixel_bytes == Memory::pixel_bytes && First::channels == Memory::channels) {
    own.row = first.row;
    own.slice = first.slice;
  } else if constexpr (sizeof...(Rest) > 0) {
    own = with_shared_steps(own, rest...);
  }
  return own;
}

template <class Sink>
STENCILKIT_INLINE Sink& sharing_steps(Sink& sink) {
  return sink;
}
template <class... Parts>
STENCILKIT_INLINE zip_sink<Parts...> sharing_steps(zip_sink<Parts...>& sink) {
  const auto shared = [](const Parts&... each) { return list_of(with_shared_steps(each, each...)...); };
  return {unpack(sink.parts, shared), sink.in_place, sink.unread_rings};
}

// In its fast form, it shares offsets of 32 bits, and has a second copy of the functor for warps that meet no edge.
template <int ResidentBlocks>
struct cell_kernel {
  static constexpr launch_bounds bounds{cell_tuning::threads, ResidentBlocks};

  template <class Block, class Axes, class Functor, class Sink, class... Sources>
  static STENCILKIT_INLINE void run(const Block& block, const cell_work<Axes>& work, const Functor& functor, Sink& sink,
                                    const Sources&... sources) {
    if constexpr (std::is_same_v<typename Axes::index, int>) {
      decltype(auto) shared = sharing_steps(sink);
      take_cells(
          block, work, functor, shared,
          Sources{with_shared_steps(sources.memory, sources.memory...), sources.outside, sources.first_centre}...);
    } else {
      take_cells(block, work, functor, sink, sources...);
    }
  }

 private:
  template <class Block, class Axes, class Functor, class Sink, class Source, class... Others>
  static STENCILKIT_INLINE void take_cells(const Block& block, const cell_work<Axes>& work, const Functor& functor,
                                           Sink& sink, const Source& source, const Others&... others) {
    block.each_thread([&](int thread) {
      const auto cell = work.blocks.template cell_of<typename Axes::index>(static_cast<int>(block.index()), thread);
      const point at = cell.as_point(), centre = at + source.first_centre;
      const auto compute = [&](auto is_inside) {
        constexpr bool inside = decltype(is_inside)::value;
        sink.take(at, evaluate(functor, 0, 0, source.template around<inside>(work.axes, centre),
                               others.template around<inside>(work.axes, centre)...));
      };
      using index = typename Axes::index;
      constexpr bool is_fast = std::is_same_v<index, int>;
      if (!work.computed.contains(cell)) {
        if (work.outputs.contains(cell)) copy_centre(at, sink, source, others...);
      } else if (is_fast && throughout_warp(work.axes.is_clear_of_edges(cell_index<index>::of(centre)))) {
        compute(std::bool_constant<is_fast>{});
      } else {
        compute(std::false_type{});
      }
    });
  }
};

struct cell_engine {
  static constexpr const char* name = "cells";

  template <class Options>
  static constexpr bool is_allowed =
      Options::allows(strategy_kind::grid_stride) && !Options::has_shape && !Options::any_grid && !Options::is_cpu;

  template <class Options, class Problem>
  static constexpr fit fits() {
    using sources = std::remove_reference_t<decltype(Problem::sources)>;
    return suits(static_cast<sources*>(nullptr)) ? fit::always() : fit::never();
  }

  template <class Planner, class Problem>
  static verdict propose(const Planner& planner, const Problem& problem) {
    if (has_fast_form(problem)) add<int>(planner, problem);
    else add<index_t>(planner, problem);
    return verdict::accepted();
  }

 protected:
  template <class Problem>
  static bool has_fast_form(const Problem& problem) {
    const output_area& area = problem.area;
    const auto are_alike = [](const auto&... each) { return share_steps(each.memory...); };
    return sources_fit(problem.sources, area) && unpack(as_cell_sources<index_t>(problem.sources), are_alike) &&
           sink_fits(problem.sink, {area.width, area.height, area.depth});
  }

  template <class... Sources>
  static bool sources_fit(const list<Sources...>& sources, const output_area& area) {
    const auto fits = [&](const auto& source) {
      const auto all = volume_of(source, source.first_centre.z + area.depth);
      return has_int_offsets(steps_of(all.read), {all.x.size, all.y.size, all.z.size}, sizeof *all.read.data);
    };
    return unpack(sources, [&](const Sources&... each) { return (fits(each) && ...); });
  }

  template <class Index, class Reach, bool Is3d, int Threads = cell_tuning::threads, class... Sources>
  static proposal<cell_work<cell_axes<Index, Reach>>> lay_out(const list<Sources...>& sources, const output_area& area,
                                                              const char* reason) {
    const extent<3> size(area.width, area.height, Is3d ? area.depth : 1);
    const cell_blocks blocks(size, Threads, cell_tuning::band_bytes / (Sources::pixel_bytes + ...) / Reach::depth);
    variant shape{1, 1, false, Threads};
    shape.block_height = blocks.rows();
    const auto first = volume_of(sources.first, 1);
    const borders modes =
        borders{}.x(first.x.low, first.x.high).y(first.y.low, first.y.high).z(first.z.low, first.z.high);
    return {launch_of(strategy_kind::grid_stride, shape, blocks.count(), reason),
            {{{first.x.size, first.y.size, first.z.size}, modes},
             blocks,
             cell_box<Index>::of({0, 0, 0, size.width, size.height, size.depth}),
             cell_box<Index>::of(Is3d ? area.computed : cuboid(area.computed.face()))}};
  }

  template <class Index, class... Sources>
  static auto as_cell_sources(const list<Sources...>& sources) {
    return unpack(sources, [](const Sources&... each) { return list_of(as_cell_source<Index>(each)...); });
  }

  template <class Index, class Planner, class Problem>
  static void add(const Planner& planner, const Problem& problem,
                  const char* reason = "the fields are so many that each cell gets a thread") {
    constexpr bool is_3d = Problem::kind == problem_kind::window_3d;
    const auto pass = lay_out<Index, typename std::decay_t<decltype(problem.functor)>::reach, is_3d>(
        problem.sources, problem.area, Planner::reason_or(reason));
    constexpr window_traits traits = Problem::traits;
    using body = cell_kernel<cell_tuning::resident_blocks(traits, std::is_same_v<Index, int>)>;
    planner.template add<body, is_3d ? stack::none : Planner::stacks>(
        pass, problem.functor, as_cell_sink<Index>(problem.sink), as_cell_sources<Index>(problem.sources));
  }

  template <class Source>
  static constexpr bool is_plain(const Source* /*source*/) {
    return false;
  }
  template <template <class, class, bool> class Source, class Scalar, int Channels, class Reach>
  static constexpr bool is_plain(const Source<memory_reader<Scalar, Channels>, Reach, false>* /*source*/) {
    return true;
  }

 private:
  template <class... Sources>
  static constexpr bool suits(const list<Sources...>* /*sources*/) {
    if constexpr (sizeof...(Sources) == 1) return false;
    else return (is_plain(static_cast<const Sources*>(nullptr)) && ...) && cell_tuning::has_many_fields<Sources...>();
  }

  template <class Reader, class Reach>
  static bordered_volume<Reader> volume_of(const image_source<Reader, Reach, false>& source, index_t planes) {
    return with_depth(source.image, planes, {});
  }
  template <class Reader, class Reach>
  static bordered_volume<Reader> volume_of(const volume_source<Reader, Reach, false>& source, index_t /*planes*/) {
    return source.volume;
  }

  template <class Index, class Source>
  static auto as_cell_source(const Source& source) {
    using memory = cell_memory<typename Source::scalar, Source::channels, Index>;
    const auto all = volume_of(source, 1);
    return cell_source<memory, typename Source::reach>{memory::of(steps_of(all.read)),
                                                       {all.x.low_constant, all.x.high_constant, all.y.low_constant,
                                                        all.y.high_constant, all.z.low_constant, all.z.high_constant},
                                                       source.first_centre};
  }

  // A sink of one field has few addresses to work out, so it stays as it is.
  template <class Sink>
  static bool sink_fits(const Sink& /*sink*/, extent<3> /*size*/) {
    return true;
  }
  template <class... Parts>
  static bool sink_fits(const zip_sink<Parts...>& sink, extent<3> size) {
    return unpack(sink.parts, [&](const Parts&... each) {
      return (has_int_offsets(steps_of(each), size, sizeof(typename Parts::scalar)) && ...) &&
             share_steps(cell_memory<typename Parts::scalar, Parts::channels, index_t>::of(steps_of(each))...);
    });
  }
  template <class... Memories>
  static bool share_steps(const Memories&... all) {
    const auto shares = [&](const auto& own) {
      const auto shared = with_shared_steps(own, all...);
      return shared.row == own.row && shared.slice == own.slice;
    };
    return (shares(all) && ...);
  }
  template <class Index, class Sink>
  static Sink as_cell_sink(const Sink& sink) {
    return sink;
  }
  template <class Index, class... Parts>
  static auto as_cell_sink(const zip_sink<Parts...>& sink) {
    const auto parts = [](const Parts&... each) {
      return list_of(cell_memory<typename Parts::scalar, Parts::channels, Index>::of(steps_of(each))...);
    };
    return zip_sink<cell_memory<typename Parts::scalar, Parts::channels, Index>...>{unpack(sink.parts, parts),
                                                                                    sink.in_place, sink.unread_rings};
  }
};

// A thread that marches along z holds several outputs and their columns. That leaves a heavy window too few threads,
// and so does a small volume. After the engines that march, this takes what they have declined.
template <bool AfterMarches>
struct deep_cell_engine : cell_engine {
  template <class Options>
  static constexpr bool is_allowed = Options::automatic && !Options::is_cpu;

  template <class Options, class Problem>
  static constexpr fit fits() {
    using sources = std::remove_reference_t<decltype(Problem::sources)>;
    using functor = std::decay_t<decltype(Problem::functor)>;
    constexpr window_traits traits = Problem::traits;
    if (AfterMarches && traits.word_pixels > 1) return fit::never();
    return !is_built_in<functor> && is_deep(static_cast<sources*>(nullptr)) ? fit::maybe() : fit::never();
  }

  template <class Planner, class Functor, class Sink, class... Sources>
  static verdict propose(const Planner& planner, const window_3d_problem<Functor, Sink, Sources...>& problem) {
    using call = window_call<Functor, pixel<typename Sources::scalar, Sources::channels>...>;
    const output_area& area = problem.area;
    const bool is_small =
        planner.outputs_per_multiprocessor(area.width * area.height * area.depth) <= cell_tuning::most_in_small_volume;
    if (!has_fast_form(problem) || !(AfterMarches || is_small || planner.template is_heavy<call>()))
      return verdict::declined();
    add<int>(planner, problem,
             is_small ? "the volume is so small that each cell gets a thread"
                      : "the window is so heavy that each cell gets a thread");
    return verdict::accepted();
  }

 private:
  template <class... Sources>
  static constexpr bool is_deep(const list<Sources...>* /*sources*/) {
    return (is_plain(static_cast<const Sources*>(nullptr)) && ...) && ((Sources::reach::depth > 3) || ...) &&
           cell_tuning::is_narrow<Sources...>;
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
