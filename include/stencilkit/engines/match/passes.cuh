// These add the passes of a list of matches, in as many launches as one match would need.
#pragma once

#include <stencilkit/engines/match/host_rows.cuh>
#include <stencilkit/engines/match/per_output_kernel.cuh>
#include <stencilkit/engines/match/tile_kernel.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// Each job has an answer if its sink keeps the best score, and else writes a map.
template <int Capacity, bool Masked, class Scoring, class Job, class Answer>
struct match_problem {
  using scoring_type = Scoring;
  using job_type = Job;
  static constexpr problem_kind kind = problem_kind::match;
  static constexpr const char* unserved = "it is for apply, iterate and reduce";
  static constexpr int capacity = Capacity;
  static constexpr bool masked = Masked, has_texture = !decltype(Job::image.read)::in_memory;

  const Scoring& scoring;
  Job* jobs;
  const Answer* answers;
  int count;
};

template <int MostRows, class Scoring, bool AnyGrid>
struct match_tile_tuning {
  static constexpr match_tile_shape shape =
      match_tuning::tile(MostRows, sizeof(typename Scoring::template terms<typename Scoring::narrow>), AnyGrid);
};

template <class Planner, class Problem>
class match_passes {
  using scoring = typename Problem::scoring_type;
  using job_type = typename Problem::job_type;
  using sink_type = decltype(job_type::sink);
  using jobs_pass = proposal<job_list<job_type, Problem::capacity>>;
  static constexpr bool best = keeps_best<sink_type>;

 public:
  match_passes(const Planner& planner, const Problem& problem) : planner_(planner), problem_(problem) {}

  // Tiles add up the terms with Dot.
  template <class Dot>
  void add_by_tiles(strategy_kind strategy, const char* reason) {
    add_tiles_of_best_height<Dot>(strategy, reason);
    add_outputs<true>("the scores come from the sums in scratch");
    add_picks();
  }

  void add_by_outputs(const char* reason) {
    add_outputs<false>(reason);
    add_picks();
  }

  // Engine::add(planner, job, scoring, more...) adds the passes of the one job, of which that many blocks give scores.
  template <class Engine, class... More>
  void add_own(index_t blocks, const More&... more) {
    finish_in(0, blocks);
    Engine::add(planner_, problem_.jobs[0], problem_.scoring, more...);
    add_picks();
  }

  // On the CPU a launch costs nothing, so each job has its own.
  void add_by_rows(const char* reason) {
    for (int i = 0; i < problem_.count; ++i) {
      const job_type& job = problem_.jobs[i];
      const host_segments segments{job.width, job.height, host_match_width, host_match_height};
      const kernel_launch launch = segments.launch(1, 0, reason);
      finish_in(i, launch.blocks);
      planner_.template add_as_is<host_match_rows<Problem::masked>>(launch, host_match_work<job_type>{job, segments},
                                                                    problem_.scoring, no_sink{}, list_of());
    }
    add_picks();
  }

 private:
  static index_t samples_of(const job_type& job) {
    return index_t{job.pattern_width} * job.pattern_height * scoring::channels;
  }

  // Several blocks then share the taps of each tile.
  template <class Dot>
  static bool is_worth_sharing(const job_type& job) {
    return samples_of(job) > index_t{match_tuning::most_unshared_steps} * Dot::taps_at_once;
  }

  static tiling tiles_of(const job_type& job, const match_tile_shape& shape) {
    return {job.width, job.height, match_tile_width, shape.tile_height()};
  }

  template <class Dot>
  [[nodiscard]] index_t count_tiles(const match_tile_shape& shape, bool of_shared_jobs) const {
    index_t tiles = 0;
    for (int i = 0; i < problem_.count; ++i)
      if (is_worth_sharing<Dot>(problem_.jobs[i]) == of_shared_jobs) tiles += tiles_of(problem_.jobs[i], shape).count;
    return tiles;
  }

  // That many blocks give the job's scores to its sink.
  void finish_in(int job, index_t blocks) {
    finishing_blocks_[job] = blocks;
    if constexpr (best)
      problem_.jobs[job].sink.of_blocks = planner_.template reserve_scratch<typename sink_type::candidate>(blocks);
  }

  template <class Dot>
  void add_tiles_of_best_height(strategy_kind strategy, const char* reason) {
    using tall = match_tile_tuning<Dot::most_rows, scoring, Planner::any_grid>;
    if constexpr (Planner::automatic && !Problem::has_texture)
      if (count_tiles<Dot>(tall::shape, false) < planner_.device().multiprocessors &&
          count_tiles<Dot>(tall::shape, true) == 0)
        return add_tiles<Dot, match_tile_tuning<1, scoring, false>>(
            strategy, "there are few outputs, so short tiles spread them over the device");
    add_tiles<Dot, tall>(strategy, reason);
  }

  template <class Dot, class Tuning>
  void add_tiles(strategy_kind strategy, const char* reason) {
    using storage = match_storage<Dot, scoring, Tuning::shape.tile_height()>;
    using totals = typename scoring::template terms<typename scoring::wide>;
    const device_model& device = planner_.device();
    const index_t resident = index_t{device.multiprocessors} * match_tuning::blocks_per_multiprocessor;
    const auto sharers =
        static_cast<int>(resident / clamp<index_t>(count_tiles<Dot>(Tuning::shape, true), 1, resident));
    jobs_pass pass{{strategy, Tuning::shape.described(), 0, 0, 0, 0, reason}, {}};
    for (int i = 0; i < problem_.count; ++i) {
      job_type& job = problem_.jobs[i];
      const tiling tiles = tiles_of(job, Tuning::shape);
      job.bands =
          match_tuning::cut_into_bands<storage>(job.pattern_width, job.pattern_height, scoring::channels,
                                                is_worth_sharing<Dot>(job) ? sharers : 1, device.shared_per_block);
      job.tiles_across = static_cast<unsigned>(tiles.across);
      job.tiles = static_cast<unsigned>(tiles.count);
      job.parts = ceil_div(job.bands.count, job.bands.per_part);
      job.leaves_totals = job.parts > 1 || samples_of(job) > most_narrow_samples;
      if (job.leaves_totals)
        job.totals = planner_.template reserve_scratch<totals>(job.parts * (job.width * job.height + 1));
      else finish_in(i, tiles.count);
      pass.work.add(job, tiles.count * job.parts);
      pass.launch.shared_bytes = stencilkit::max(pass.launch.shared_bytes, storage::bytes_for(job.bands.height));
    }
    set_grid(pass.launch, {pass.work.units, match_tile_width});
    planner_.template add<match_tile_kernel<Dot, Tuning>>(pass, problem_.scoring, no_sink{}, list_of());
  }

  template <bool FromTotals>
  void add_outputs(const char* reason) {
    using body = per_output_kernel<Planner::any_grid, FromTotals>;
    const index_t threads = planner_.fixed_grid.value_or(grid(1, usual_threads)).threads;
    if (best && threads != usual_threads)
      refuse("the grid has ", threads, " threads in a block, but best_match needs ", usual_threads);
    constexpr variant shape{1, 1, false, body::bounds.threads, 0, 0, Planner::any_grid};
    jobs_pass pass{{strategy_kind::grid_stride, shape, 0, 0, best ? reduction_bytes : 0, 0, reason}, {}};
    set_grid(pass.launch, {1, threads});
    for (int i = 0; i < problem_.count; ++i) {
      const job_type& job = problem_.jobs[i];
      if (FromTotals && !job.leaves_totals) continue;
      finish_in(i, ceil_div(job.width * job.height, threads));
      pass.work.add(job, finishing_blocks_[i]);
      pass.launch.single_pixels += job.width * job.height;
    }
    if (pass.work.count == 0) return;
    set_grid(pass.launch, {pass.work.units, threads});
    planner_.template add<body>(pass, problem_.scoring, no_sink{}, list_of());
  }

  void add_picks() const {
    if constexpr (best) {
      using candidate = typename sink_type::candidate;
      job_list<pick_job<candidate, decltype(problem_.answers[0]->score)>, Problem::capacity> picks;
      for (int i = 0; i < problem_.count; ++i)
        picks.add({problem_.jobs[i].sink.of_blocks, finishing_blocks_[i], problem_.jobs[i].width, problem_.answers[i]},
                  1);
      kernel_launch launch = launch_of(strategy_kind::grid_stride, {1, 1, false, pick_kernel::bounds.threads},
                                       problem_.count, "the best of the blocks' best");
      launch.shared_bytes = reduction_bytes_for<candidate>(launch.threads);
      planner_.template add_as_is<pick_kernel>(launch, picks, better{}, no_sink{}, list_of());
    }
  }

  const Planner& planner_;
  const Problem& problem_;
  index_t finishing_blocks_[Problem::capacity] = {};
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
