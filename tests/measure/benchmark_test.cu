// The rows that sk::register_benchmarks gives to Google Benchmark.
#include <stencilkit/benchmark.cuh>

#include "support/gpu.cuh"

namespace {

struct listener : benchmark::BenchmarkReporter {
  std::vector<Run> runs;

  bool ReportContext(const Context& /*context*/) override { return true; }
  void ReportRuns(const std::vector<Run>& more) override { runs.insert(runs.end(), more.begin(), more.end()); }
};

constexpr sk::variant_list variants(sk::strategy::automatic, sk::strategy::grid_stride, sk::strategy::texture);

}  // namespace

TEST_CASE("a functor gets a row for each size and each variant that can serve") {
  test::require_gpu();
  sk::register_benchmarks<float>("edges", sk::sobel{}, {{2048, 2048}, {2047, 2047, 1, 3}}, variants);
  listener heard;
  benchmark::RunSpecifiedBenchmarks(&heard, "edges");
  benchmark::ClearRegisteredBenchmarks();

  std::vector<std::string> names;
  for (auto& run : heard.runs) {
    names.push_back(run.run_name.function_name);
    CHECK(run.GetAdjustedRealTime() > 1);
    CHECK(run.counters["bytes_per_second"].value / run.counters["items_per_second"].value > 7.99);
  }
  CHECK(names == std::vector<std::string>{"edges/2048x2048/copy", "edges/2048x2048/auto", "edges/2048x2048/grid_stride",
                                          "edges/2048x2048/texture", "edges/2047x2047+1+3/copy",
                                          "edges/2047x2047+1+3/auto", "edges/2047x2047+1+3/grid_stride"});
}

TEST_CASE("an image with no pixels is refused") {
  CHECK(test::refusal([] { sk::register_benchmarks<float>("edges", sk::sobel{}, {{0, 4}}, variants); }) ==
        "an image of edges is 0x4 at offsets 0 and 0, but needs a pixel at least, and no negative offset");
}
