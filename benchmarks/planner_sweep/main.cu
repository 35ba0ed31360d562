// Holds the planner's choice against every usual variant, over functors, types, sizes and alignments.
#include "planner_sweep/sweep.cuh"

namespace {

// It lasts as long as the process.
char* allocate() {
  constexpr std::size_t largest = sizeof(double) * 16384 * 16384;
  char* memory = nullptr;
  sk::check(cudaMalloc(&memory, largest), "cannot allocate the buffers");
  return memory;
}

// What the map shows of a variant.
std::string family_of(const sk::launch_plan& plan) {
  const sk::kernel_launch& launch = plan.launches.back();
  if (launch.strategy == sk::strategy_kind::texture || plan.launches[0].strategy == sk::strategy_kind::texture)
    return "texture";
  if (plan.split != nullptr) return "passes";
  if (launch.strategy != sk::strategy_kind::grid_stride || launch.variant.in_registers) return name(launch.strategy);
  return launch.variant.patch_height > 1 ? "columns" : "pixels";
}

}  // namespace

char* sweep::input() {
  static char* const memory = allocate();
  return memory;
}
char* sweep::output() {
  static char* const memory = allocate();
  return memory;
}

void sweep::report(benchmark::State& state, const sk::variant_report& table) {
  double planned = 0;
  for (const sk::variant_row& row : table.rows) {
    if (!row.agrees) throw std::runtime_error(row.name + " disagrees by " + std::to_string(row.difference));
    const std::string counter = family_of(row.plan) + " " + row.name;
    state.counters[counter] = row.time.seconds * 1e6;
    if (!row.is_planned) continue;
    planned = row.time.seconds;
    state.SetLabel(counter);
  }
  for ([[maybe_unused]] auto iteration : state) state.SetIterationTime(planned);
}

BENCHMARK_MAIN();
