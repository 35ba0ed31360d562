// These engines take many time steps in one launch. They serve small fields, where a launch costs more than a step, and
// `until`, where only the device knows when to stop.
#pragma once

#include <stencilkit/engines/resident/cell_steps.cuh>
#include <stencilkit/engines/resident/kernel.cuh>
#include <stencilkit/engines/resident/tile_steps.cuh>
#include <stencilkit/engines/resident/tuning.cuh>
#include <stencilkit/memory/cell_blocks.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// This is what the two engines share.
struct resident_engine {
  static constexpr const char* name = "resident";
  static constexpr const char* too_long = "a field spans over 2^31 samples";

  template <class Options>
  static constexpr bool is_allowed = Options::automatic && Options::may_fuse && !Options::has_shape;

 protected:
  template <class Problem>
  static bool has_int_offsets_for(const Problem& problem) {
    const auto fits = [&](const auto& reader) {
      return has_int_offsets(steps_of(reader), problem.size, sizeof(typename std::decay_t<decltype(reader)>::scalar));
    };
    return unpack(problem.fields, [&](const auto&... each) { return ((fits(each.from) && fits(each.to)) && ...); });
  }

  // A warp takes neighbours along x, which is slow unless they are neighbours in memory.
  template <class Problem>
  static bool has_packed_rows(const Problem& problem) {
    const auto is_packed = [](const strided_memory& memory, index_t bytes) { return memory.steps[0] <= bytes; };
    return unpack(problem.fields, [&](const auto&... each) {
      return (is_packed(steps_of(each.from), sizeof(typename std::decay_t<decltype(each)>::value)) && ...);
    });
  }

  template <class Problem>
  static index_t cells_of(const Problem& problem) {
    return problem.size.width * problem.size.height * problem.size.depth;
  }

  // `shape` gives the tiles and the steps of a round.
  template <class Steps, int Buffers, class Planner, class Problem>
  static verdict add(const Planner& planner, const Problem& problem, kernel_launch launch) {
    using rule = typename Problem::rule_type;
    using stages = typename Problem::stages_type;
    const extent<3> size = problem.size;
    variant& shape = launch.variant;
    resident_work<stages, Planner::stacks == stack::items> work{{size, problem.border}};
    int stage = 0;
    unpack(problem.stages, [&](const auto&... each) {
      ((work.computed[stage++] = computed_by<typename std::decay_t<decltype(each)>::reach>(size, problem.border)), ...);
    });
    work.tile = {shape.tile_width, shape.tile_height, 1};
    const auto across = ceil_div<index_t>(size.width, work.tile.x), down = ceil_div<index_t>(size.height, work.tile.y);
    work.across = fast_divisor(static_cast<int>(stencilkit::max(across, 1)));
    work.down = fast_divisor(static_cast<int>(stencilkit::max(down, 1)));
    work.tiles = static_cast<int>(across * down * size.depth);
    work.steps_in_round = shape.steps;
    work.steps = rule::has_test ? problem.rule.at_most
                                : stencilkit::min(problem.rule.at_most, resident_tuning::most_steps_in_launch);

    const auto rounds = ceil_div<index_t>(stencilkit::min(work.steps, limits<int>::max()), work.steps_in_round);
    problem.planned = {work.steps, rule::has_test || rounds % 2 == 0};
    shape.steps = static_cast<int>(stencilkit::min(work.steps, limits<int>::max()));
    shape.threads = launch.threads = Steps::threads;
    launch.is_cooperative = rule::has_test || rounds > 1 || Buffers > 2;
    launch.blocks = launch.is_cooperative && !planner.device().cooperates ? 1 : stencilkit::max(work.tiles, 1);
    launch.is_cooperative &= launch.blocks > 1;

    const auto fields = unpack(
        problem.fields, [&](const auto&... each) { return list_of(as_resident<Buffers>(planner, size, each)...); });
    planner.template add_as_is<resident_kernel<Steps>>(launch, work, problem.stages,
                                                       watch_for(planner, problem.rule, work), fields);
    return verdict::accepted();
  }

 private:
  template <class Reach>
  static cell_box<int> computed_by(extent<3> size, const borders& border) {
    const image_part all = image_part{size.width, size.height, {}, size.depth}.whole();
    return cell_box<int>::of(without_fixed_ring(all, border, margins_of<Reach>()).asked);
  }

  template <int Buffers, class Planner, class Reader, class Stored>
  static auto as_resident(const Planner& planner, extent<3> size, const stepped_field<Reader, Stored>& own) {
    using scalar = typename Reader::scalar;
    using memory = cell_memory<scalar, Reader::channels, int, declared_channels<Reader> != 0>;
    resident_field<memory, Stored, Buffers> field{{memory::of(steps_of(own.from))},
                                                  side_constants<pixel_in<memory>>::of(*own.border)};
    if constexpr (!std::is_void_v<Stored>) {
      field.buffers[1] = memory::of(steps_of(own.to));
      const auto row = static_cast<int>(size.width) * Reader::channels, slice = row * static_cast<int>(size.height);
      for (int i = 2; i < Buffers; ++i)
        field.buffers[i] = {planner.template reserve_scratch<scalar>(slice * size.depth), Reader::channels, row, slice,
                            1};
    }
    return field;
  }

  template <class Planner, class Work>
  static no_watch watch_for(const Planner& /*planner*/, fixed_steps /*rule*/, const Work& /*work*/) {
    return {};
  }
  template <class Planner, class Rule, class Work>
  static watched_rule<Rule> watch_for(const Planner& planner, const Rule& rule, const Work& work) {
    // Round a wrapped edge, the last tile may be too narrow to count.
    const auto spread = [&](const auto& axis, int radius, int tile) {
      const bool wraps = axis.low == border_mode::wrap || axis.high == border_mode::wrap;
      return ceil_div(radius * work.steps_in_round, tile) + (wraps && radius > 0 && axis.size % tile != 0 ? 1 : 0);
    };
    const index_t listed = Rule::skips_rest ? work.tiles : 0;
    using radii = typename Work::radii;
    return {rule,
            {planner.template reserve_scratch<round_report>(3),
             planner.template reserve_scratch<unsigned long long>(listed),
             planner.template reserve_scratch<int>(2 * listed)},
            {spread(work.axes.x, radii::x, work.tile.x), spread(work.axes.y, radii::y, work.tile.y),
             spread(work.axes.z, radii::z, 1)}};
  }
};

struct resident_tile_engine : resident_engine {
  template <class Options, class Problem>
  static constexpr fit fits() {
    constexpr resident_tuning::step_cost cost = cost_of<Options::rank>(static_cast<const Problem*>(nullptr));
    const bool has_room =
        cost.row_bytes <= cost.columns * resident_tuning::most_bytes_in_tile_cell &&
        cost.row_bytes * (Options::rank == 1 ? 1 : round_up(2 * cost.radius_y + 1, resident_tuning::row_step)) <=
            default_shared_limit - int{sizeof(block_notes)} &&
        cost.radius_x * 8 <= cost.columns && cost.radius_y <= 8;
    const bool is_wanted = Problem::rule_type::has_test || !Options::is_cpu;
    return is_wanted && has_room && step_reach<typename Problem::stages_type>::z == 0 ? fit::maybe() : fit::never();
  }

  template <class Planner, class Problem>
  static verdict propose(const Planner& planner, const Problem& problem) {
    constexpr bool has_test = Problem::rule_type::has_test;
    constexpr resident_tuning::step_cost cost = cost_of<Planner::rank>(static_cast<const Problem*>(nullptr));
    constexpr index_t reserved = has_test ? sizeof(block_notes) : 0;
    if (!has_test && (problem.rule.at_most < 2 || problem.is_heavy || !has_packed_rows(problem)))
      return verdict::declined();
    if (!has_int_offsets_for(problem)) return verdict::declined(too_long);
    // One step reads the far edge as it loads its halo.
    const bool has_one_side = wraps_on_one_side(problem.border);
    if (has_one_side && (cost.stages > 1 || !has_test)) return verdict::declined(needs_far_edge);

    const extent<3> size(stencilkit::max(problem.size.width, 1), stencilkit::max(problem.size.height, 1),
                         problem.size.depth);
    const auto best =
        resident_tuning::fastest_tile(cost, size, has_one_side ? 1 : stencilkit::max(problem.rule.at_most, 1),
                                      planner.device().shared_per_block - reserved, planner.device());
    if (!has_test && problem.suits_pipeline &&
        best.nanoseconds * static_cast<double>(planner.device().size_factor) > resident_tuning::pipeline_nanoseconds)
      return verdict::declined();
    if (!has_test &&
        best.nanoseconds > resident_tuning::single_step_nanoseconds(cost, cells_of(problem), planner.device()))
      return verdict::declined("single steps are faster than tiles that are mostly halo");

    using steps = tile_steps<Planner::rank, resident_tuning::tile_threads(cost, Planner::rank),
                             resident_tuning::rows_in_run(cost, Planner::rank)>;
    kernel_launch launch{strategy_kind::tile, {1, steps::run}};
    launch.variant.tile_width = best.width;
    launch.variant.tile_height = best.height;
    launch.variant.steps = best.steps;
    launch.variant.block_height = steps::thread_rows;
    launch.shared_bytes = reserved + index_t{best.height + 2 * best.steps * cost.radius_y} * cost.row_bytes;
    launch.reason = "each tile takes several steps in shared memory, between barriers across the grid";
    return add<steps, 2>(planner, problem, launch);
  }

 private:
  template <int Rank, bool IsJoined, class Rule, class... Stages, class... Fields>
  static constexpr resident_tuning::step_cost cost_of(
      const steps_problem<IsJoined, Rule, list<Stages...>, Fields...>* /*problem*/) {
    using problem = steps_problem<IsJoined, Rule, list<Stages...>, Fields...>;
    using radii = step_reach<list<Stages...>>;
    constexpr int columns = tile_columns(Rank), stages = sizeof...(Stages);
    return {radii::x,
            radii::y,
            stages,
            (words_of<Stages, Fields...>(typename Stages::places{}) + ...),
            2 * problem::changing_bytes + problem::given_bytes,
            columns * (tile_buffers(Rule::has_test, stages) * problem::changing_bytes + problem::given_bytes),
            columns,
            Rule::skips_rest};
  }

  // The rows of a run share most of their taps, so a cell loads about one row of each window.
  template <class Stage, class... Fields, int... Place>
  static constexpr int words_of(std::integer_sequence<int, Place...> /*places*/) {
    constexpr int words[] = {greatest(Fields::reader::channels, int{sizeof(typename Fields::value)} / word_bytes)...};
    constexpr bool changes[] = {Fields::changes...};
    return ((words[Place] * (Stage::template reach_in<Place>::width + Stage::template reach_in<Place>::height / 2 +
                             int{changes[Place]})) +
            ...);
  }
};

struct resident_cell_engine : resident_engine {
  // Tiles serve what they can, but for the one case that a test leaves to this engine.
  template <class Options, class Problem>
  static constexpr fit fits() {
    constexpr bool has_test = Problem::rule_type::has_test;
    constexpr bool has_tiles = resident_tile_engine::fits<Options, Problem>().is_possible;
    if (has_test) return !has_tiles || Problem::stages_type::size > 1 ? fit::maybe() : fit::never();
    return !has_tiles && !Options::is_cpu ? fit::maybe() : fit::never();
  }

  template <class Planner, class Problem>
  static verdict propose(const Planner& planner, const Problem& problem) {
    constexpr bool has_test = Problem::rule_type::has_test;
    const bool is_small =
        planner.device().outputs_per_multiprocessor(cells_of(problem)) <= resident_tuning::most_cells_from_memory;
    if (!has_test && (problem.rule.at_most < 3 || !is_small || !has_packed_rows(problem))) return verdict::declined();
    if (!has_int_offsets_for(problem)) return verdict::declined(too_long);

    const cell_blocks blocks(problem.size, cell_steps::threads);
    kernel_launch launch{strategy_kind::grid_stride, {}};
    launch.variant.tile_width = blocks.columns();
    launch.variant.tile_height = launch.variant.block_height = blocks.rows();
    launch.shared_bytes = has_test ? sizeof(block_notes) : 0;
    launch.reason = "each cell has a thread, and a barrier across the grid follows each step";
    return add<cell_steps, 1 + Problem::stages_type::size>(planner, problem, launch);
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
