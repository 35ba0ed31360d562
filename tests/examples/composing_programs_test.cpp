// `filter edges`, and the tutorials on composing, signals, rasters and solvers.
#include <algorithm>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cmath>

#include "picture/picture.hpp"
#include "support/files.hpp"
#include "support/programs.hpp"

using Catch::Matchers::ContainsSubstring;
using test::run;
using samples = std::vector<std::uint16_t>;

TEST_CASE("filter edges marks a step in white", "[program]") {
  const test::scratch_folder folder;
  picture step{16, 16, 1, 1000, samples(256), {}, false};
  for (std::size_t i = 0; i < 256; ++i) step.samples[i] = i % 16 < 8 ? 0 : 100;
  write_picture(folder / "in.pgm", step);
  const auto row_with = [&](const std::string& options) {
    const test::finished result = run("filter edges " + options + " " + folder / "in.pgm" + " " + folder / "out.pgm");
    INFO(result.output);
    REQUIRE(result.status == 0);
    if (STENCILKIT_TEST_ON_GPU != 0) CHECK_THAT(result.output, !ContainsSubstring("not fused"));
    const samples all = read_picture(folder / "out.pgm").samples;
    return samples(all.begin() + 85, all.begin() + 91);
  };
  // With sigma 1.1, |Gx| is 28, 126 and 246 towards the step. With sigma 0 it is 400 beside it.
  CHECK(row_with("--threshold 100") == samples{0, 1000, 1000, 1000, 1000, 0});
  CHECK(row_with("--threshold 130 --strategy tile") == samples{0, 0, 1000, 1000, 0, 0});
  CHECK(row_with("--threshold 1 --sigma 0") == samples{0, 0, 1000, 1000, 0, 0});
  CHECK(row_with("") == samples{0, 0, 0, 0, 0, 0});
}

#if STENCILKIT_TEST_ON_GPU
namespace {

double number_after(const std::string& words, const std::string& output) {
  INFO(output);
  const std::size_t place = output.find(words);
  REQUIRE(place != std::string::npos);
  return std::stod(output.substr(place + words.size()));
}

}  // namespace

TEST_CASE("unsharp_mask overshoots on both sides of a step", "[program]") {
  CHECK(run("unsharp_mask").output == "100 100 100 100 96 78 172 154 150 150 150 150\n");
}

TEST_CASE("harris_corners finds those of a rectangle in one pass", "[program]") {
  CHECK_THAT(run("harris_corners").output, Catch::Matchers::StartsWith("stages 1 to 6 as tile: ") &&
                                               !ContainsSubstring("; then") &&
                                               ContainsSubstring("corners: (20, 10) (50, 10) (20, 30) (50, 30)\n"));
}

TEST_CASE("guided_filter removes noise, and keeps the guide's edge", "[program]") {
  CHECK(number_after("largest error, from 0.2: ", run("guided_filter").output) < 0.02);
}

TEST_CASE("pyramid_blend keeps each picture far from the seam, and spreads the step between them", "[program]") {
  const std::string output = run("pyramid_blend").output;
  CHECK(std::fabs(number_after("far left: ", output) - 40) < 1e-3);
  CHECK(std::fabs(number_after("far right: ", output) - 200) < 1e-3);
  CHECK(std::fabs(number_after("step at the seam: ", output)) < 10);
}

TEST_CASE("heat follows its analytic solution, and saves a picture", "[program]") {
  const test::scratch_folder folder;
  const std::string output = run("heat " + folder / "heat.png").output;
  CHECK(std::fabs(number_after("amplitude after 2000 steps: ", output) - 0.455) < 1e-3);
  CHECK(number_after("largest error: ", output) < 1e-4);
  CHECK(read_picture(folder / "heat.png").samples[127UL * 256] == 69);
  CHECK_THAT(run("heat " + folder / "heat.gif").output,
             ContainsSubstring("must be .png, .jpg, .tif, .pgm, .ppm or .pnm"));
}

TEST_CASE("decimate keeps a slow tone, removes a fast one, and its chunks equal the whole", "[program]") {
  const std::string output = run("decimate").output;
  CHECK_THAT(output, ContainsSubstring("10000 outputs of 64 channels, and 0 samples differ from the whole's"));
  CHECK(number_after("largest distance from the slow tone: ", output) < 20);
}

TEST_CASE("hillshade lights a plane evenly to its edges, fills small holes, and leaves a large one black",
          "[program]") {
  const test::scratch_folder folder;
  CHECK(run("hillshade " + folder / "shade.png").status == 0);
  const picture shade = read_picture(folder / "shade.png");
  const auto at = [&](std::size_t x, std::size_t y) { return shade.samples[y * 384 + x]; };
  // The plane rises by 0.1 to the east, and 255 * (0.05 + sqrt(0.5)) / sqrt(1.01) is 192.1.
  CHECK(samples{at(0, 0), at(383, 0), at(10, 255), at(21, 20), at(383, 255)} == samples(5, 192));
  CHECK(at(170, 106) > 220);
  CHECK(at(214, 150) < 140);
  CHECK(at(320, 60) == 0);
}

TEST_CASE("poisson lowers its residual", "[program]") {
  const std::string output = run("poisson").output;
  CHECK(number_after("after 0 sweeps: ", output) == 31);
  CHECK(number_after("after 1500 sweeps: ", output) < number_after("after 500 sweeps: ", output) / 50);
}

TEST_CASE("life takes a glider round the torus", "[program]") {
  CHECK(run("life").output == "276 generations\nlaunches: 1\nalive: (6, 5) (7, 6) (5, 7) (6, 7) (7, 7)\n");
}

TEST_CASE("wave carries a plane wave", "[program]") {
  CHECK(number_after("after 200 steps: ", run("wave").output) < 2e-3);
}

TEST_CASE("lattice_boltzmann settles to Poiseuille's flow, and saves a picture of a cylinder in it", "[program]") {
  const test::scratch_folder folder;
  CHECK(number_after("as a share of its peak: ", run("lattice_boltzmann " + folder / "flow.png").output) < 0.005);
  const samples flow = read_picture(folder / "flow.png").samples;
  CHECK(flow[30 * 384 + 96] == 0);
  CHECK(flow[30 * 384 + 115] < flow[30 * 384 + 300] / 2);
}

TEST_CASE("fdtd carries a pulse at the speed of light, and saves a picture of its focus", "[program]") {
  const test::scratch_folder folder;
  CHECK(number_after("whose peak is 1: ", run("fdtd " + folder / "pulse.png").output) < 0.01);
  const samples pulse = read_picture(folder / "pulse.png").samples;
  const auto brightest = [&](std::ptrdiff_t y) {
    return *std::max_element(pulse.begin() + y * 512, pulse.begin() + y * 512 + 400);
  };
  CHECK(brightest(128) > brightest(0) + 20);
}

TEST_CASE("multigrid gains a digit with each cycle, and reaches the exact solution", "[program]") {
  const test::scratch_folder folder;
  const std::string output = run("multigrid " + folder / "solution.png").output;
  CHECK(number_after("after cycle 6: ", output) < number_after("after cycle 1: ", output) * 1e-5);
  CHECK(number_after("from the exact solution: ", output) < 3e-5);
  CHECK(read_picture(folder / "solution.png").samples[256 * 513 + 128] == 0);
}
#endif
