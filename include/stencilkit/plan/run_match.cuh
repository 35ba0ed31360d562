// The launches of a list of matches. Only the kernels that can be picked for the score and the options are compiled.
#pragma once

#include <stencilkit/engines/match/per_output_kernel.cuh>
#include <stencilkit/engines/match/tensor_dot.cuh>
#include <stencilkit/plan/match_planner.cuh>
#include <stencilkit/plan/schedule.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class Scoring, bool Masked>
inline constexpr bool suits_tensor_cores = Scoring::bytes && Scoring::products && !Masked;

template <int MostRows, class Scoring, bool AnyGrid>
struct match_tile_tuning {
  static constexpr variant shape =
      tuning::match_tile(MostRows, sizeof(typename Scoring::template terms<typename Scoring::narrow>), AnyGrid);
};

template <bool AnyGrid>
struct per_output_tuning {
  static constexpr variant shape{1, 1, false, AnyGrid ? 1024 : tuning::threads, 0, 0, AnyGrid};
  static constexpr int reducing_threads = tuning::threads;
};

// Runs up to Capacity jobs, in as many launches as one would need.
template <int Capacity, bool Masked, class Schedule, class Scoring, class Job>
class match_launches {
  static constexpr strategy_kind forced = Schedule::forced;
  static constexpr bool best = keeps_best<decltype(Job::sink)>, textured = !decltype(Job::image.read)::in_memory;
  static constexpr bool tensor = suits_tensor_cores<Scoring, Masked> && !Schedule::is_cpu &&
                                 (forced == strategy_kind::automatic || forced == strategy_kind::tensor);
  static constexpr bool packs = Scoring::bytes && !Scoring::is_distance && !Schedule::is_cpu;

  using engine = std::conditional_t<tensor, tensor_dot<Scoring>,
                                    std::conditional_t<packs, byte_dot<Scoring, Masked>, scalar_dot<Scoring, Masked>>>;
  using totals = typename Scoring::template terms<typename Scoring::wide>;
  using list = job_list<Job, Capacity>;

  template <bool Tall>
  using tile_tuning = match_tile_tuning<Tall ? engine::most_rows : 1, Scoring, Schedule::any_grid>;
  using output_tuning = per_output_tuning<Schedule::any_grid>;

 public:
  const Schedule& on;
  const Scoring& scoring;
  Job* jobs;
  int count;
  index_t finishing_units[Capacity] = {};  // the blocks that give each job's scores to its sink

  void run() {
    on.template require_runnable<Scoring>();
    if constexpr (forced == strategy_kind::grid_stride ||
                  (Schedule::any_grid && forced == strategy_kind::automatic && !textured)) {
      run_outputs<false>("the caller chose it, or fixed a grid");
    } else {
      run_tiles_of_best_height();
      run_outputs<true>("the scores come from the sums in scratch");
    }
  }

 private:
  static index_t samples_of(const Job& job) {
    return index_t{job.pattern_width} * job.pattern_height * Scoring::channels;
  }
  static bool is_worth_sharing(const Job& job) {
    return samples_of(job) > index_t{tuning::most_unshared_steps} * engine::taps_at_once;
  }

  static tiling tiles_of(const Job& job, const variant& shape) {
    return {job.width, job.height, shape.tile_width, shape.tile_height};
  }
  // Of the jobs that are worth sharing, or of the others.
  [[nodiscard]] index_t count_tiles(const variant& shape, bool shared) const {
    index_t tiles = 0;
    for (int i = 0; i < count; ++i) tiles += is_worth_sharing(jobs[i]) == shared ? tiles_of(jobs[i], shape).count : 0;
    return tiles;
  }

  void finishes_in(int i, index_t units) {
    finishing_units[i] = units;
    if constexpr (best) jobs[i].sink.of_blocks = on.template take<typename decltype(Job::sink)::candidate>(units);
  }

  void run_tiles_of_best_height() {
    const int multiprocessors = on.where.device.multiprocessors();
    if constexpr (Schedule::automatic && !Schedule::is_cpu && !textured)
      if (count_tiles(tile_tuning<true>::shape, false) < multiprocessors &&
          count_tiles(tile_tuning<true>::shape, true) == 0)
        return run_tiles<false>(multiprocessors, "there are few outputs, so short tiles spread them over the device");
    run_tiles<true>(multiprocessors, tensor  ? "products of bytes, with no mask, suit tensor cores"
                                     : packs ? "bytes go four to an instruction"
                                             : "the samples or the score need an instruction for each");
  }

  template <bool Tall>
  void run_tiles(int multiprocessors, const char* reason) {
    constexpr variant shape = tile_tuning<Tall>::shape;
    using storage = match_storage<engine, Scoring, shape.tile_height>;
    const index_t shared_limit = on.where.device.shared_limit();
    const index_t resident = index_t{multiprocessors} * tuning::match_blocks_per_multiprocessor;
    const auto sharers = static_cast<int>(resident / clamp<index_t>(count_tiles(shape, true), 1, resident));
    decided<list> pass{{tensor ? strategy_kind::tensor : strategy_kind::tile, shape, 0, 0, 0, 0, reason}, {}};
    for (int i = 0; i < count; ++i) {
      Job& job = jobs[i];
      const tiling tiles = tiles_of(job, shape);
      const match_bands bands = cut_into_bands<storage>(job.pattern_width, job.pattern_height, Scoring::channels,
                                                        is_worth_sharing(job) ? sharers : 1, shared_limit);
      job.tiles_across = static_cast<unsigned>(tiles.across);
      job.tiles = static_cast<unsigned>(tiles.count);
      job.bands = bands;
      job.parts = ceil_div(bands.count, bands.per_part);
      job.leaves_totals = job.parts > 1 || samples_of(job) > most_narrow_samples;
      if (job.leaves_totals) job.totals = on.template take<totals>(job.parts * (job.width * job.height + 1));
      else finishes_in(i, tiles.count);
      pass.work.add(job, tiles.count * job.parts);
      pass.launch.shared_bytes = stencilkit::max(pass.launch.shared_bytes, storage::bytes_for(bands.height));
    }
    set_grid(pass.launch, {pass.work.units, shape.threads});
    launch<match_tile_kernel<engine, tile_tuning<Tall>>>(pass);
  }

  template <bool FromTotals>
  void run_outputs(const char* reason) {
    const index_t threads = grid_of(on.where.grid).value_or(grid(1, tuning::threads)).threads;
    if (best && threads != tuning::threads)
      refuse("the grid has ", threads, " threads in a block, but best_match needs ", tuning::threads);
    decided<list> pass{{strategy_kind::grid_stride, output_tuning::shape, 0, 0, best ? reduction_bytes : 0, 0, reason},
                       {}};
    set_grid(pass.launch, {1, threads});
    for (int i = 0; i < count; ++i) {
      if (FromTotals && !jobs[i].leaves_totals) continue;
      finishes_in(i, ceil_div(jobs[i].width * jobs[i].height, threads));
      pass.work.add(jobs[i], finishing_units[i]);
      pass.launch.single_pixels += jobs[i].width * jobs[i].height;
    }
    if (pass.work.count == 0) return;
    set_grid(pass.launch, {pass.work.units, threads});
    launch<per_output_kernel<output_tuning, FromTotals>>(pass);
  }

  template <class Body>
  void launch(decided<list>& pass) const {
    if constexpr (Schedule::any_grid) set_grid(pass.launch, on.where.grid);
    if (textured && pass.launch.strategy == strategy_kind::tile) pass.launch.strategy = strategy_kind::texture;
    on.template enqueue<Body>(pass.launch, pass.work, scoring, no_sink{});
  }
};

// For a sink that keeps the best, answer_of(i) says where that of job i goes.
template <int Capacity, bool Masked, class Schedule, class Scoring, class Job, class Answer>
void run_matches(const Schedule& on, const Scoring& scoring, Job* jobs, int count,
                 [[maybe_unused]] const Answer& answer_of) {
  match_launches<Capacity, Masked, Schedule, Scoring, Job> launches{on, scoring, jobs, count};
  launches.run();
  using sink = decltype(Job::sink);
  if constexpr (keeps_best<sink>) {
    job_list<pick_job<typename sink::candidate, decltype(answer_of(0)->score)>, Capacity> picks;
    for (int i = 0; i < count; ++i)
      picks.add({jobs[i].sink.of_blocks, launches.finishing_units[i], jobs[i].width, answer_of(i)}, 1);
    constexpr variant shape = pick_kernel::shape;
    on.template enqueue<pick_kernel>(
        {strategy_kind::grid_stride, shape, count, shape.threads,
         reduction_bytes_for<typename sink::candidate>(shape.threads), 0, "the best of the blocks' best"},
        picks, better{}, no_sink{});
  }
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
