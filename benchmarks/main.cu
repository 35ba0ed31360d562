#include <benchmark/benchmark.h>

#include "harness.cuh"

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 1;
  bench::add_sobel_rows();
  bench::add_filter_rows();
  bench::add_blur_rows();
  bench::add_fold_rows();
  bench::add_unweighted_rows();
  bench::add_plain_window_rows();
  bench::add_difference_rows();
  bench::add_match_rows();
  bench::add_composing_rows();
  bench::add_shape_rows();
  bench::add_layout_rows();
  bench::add_graph_rows();
  bench::add_solver_rows();
  bench::add_wide_rows();
  bench::add_cliff_rows();
#ifdef STENCILKIT_WITH_NPP
  bench::add_npp_rows();
  bench::add_npp_match_rows();
#endif
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
}
