// The example programs, run as a user runs them: on the GPU in one test program, and on the CPU in the other.
#include <sys/wait.h>

#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fstream>

#include "picture/picture.hpp"
#include "support/files.hpp"
#include "support/gpu.cuh"

using Catch::Matchers::ContainsSubstring;
using samples = std::vector<std::uint16_t>;

namespace {

struct finished {
  int status;
  std::string output;  // standard output and error
};

finished run(const std::string& command) {
  test::require_gpu();
  const std::string devices = test::on_gpu ? "" : "CUDA_VISIBLE_DEVICES= ";
  // NOLINTNEXTLINE(bugprone-command-processor): a shell is how users run them
  FILE* pipe = popen((devices + "'" STENCILKIT_EXAMPLES_DIR "'/" + command + " 2>&1").c_str(), "r");
  std::string output;
  for (int byte = 0; (byte = std::fgetc(pipe)) != EOF;) output += static_cast<char>(byte);
  const int status = pclose(pipe);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, output};
}

picture filtered(const std::string& input, const std::string& output, const std::string& options = "") {
  const finished result = run("filter sobel '" + input + "' '" + output + "' " + options);
  INFO(result.output);
  REQUIRE(result.status == 0);
  CHECK_THAT(result.output, ContainsSubstring(test::on_gpu ? "ran on:    GPU" : "ran on:    CPU"));
  return read_picture(output);
}

}  // namespace

TEST_CASE("filter gives the published Sobel of the teapot") {
  const test::scratch_folder folder;
  const picture expected = read_picture(test::data_file("teapot512_sobel_ref.pgm"));
  for (const std::string strategy : {"auto", "grid_stride", "tile", "texture"})
    CHECK((filtered(test::data_file("teapot512.pgm"), folder / "out.pgm", "--strategy " + strategy).samples ==
           expected.samples));
}

TEST_CASE("filter keeps depth, maxval and alpha, and takes its options") {
  const test::scratch_folder folder;
  write_picture(folder / "in.pgm", {4, 1, 1, 1023, {0, 10, 300, 300}, {}, true});
  const picture deep = filtered(folder / "in.pgm", folder / "out.pgm");
  CHECK(deep.samples == samples{40, 1023, 1023, 0});
  CHECK((deep.maxval == 1023 && deep.ascii));
  CHECK(filtered(folder / "in.pgm", folder / "out.png", "--scale 0.25 --border wrap").samples ==
        samples{290, 300, 290, 300});
  CHECK(filtered(folder / "in.pgm", folder / "out.ppm", "--border=constant").samples[2] == 20);

  picture colour{3, 3, 3, 255, samples(27), {1, 2, 3, 4, 5, 6, 7, 8, 9}, false};
  colour.samples[1] = 50;
  write_picture(folder / "in.png", colour);
  const picture centre = filtered(folder / "in.png", folder / "out.png", "--border valid");
  CHECK(centre.samples == samples{0, 100, 0});
  CHECK(centre.alpha == samples{5});
}

TEST_CASE("filter draws its own picture, and compares where it can") {
  const finished result = run("filter sobel --compare");
  CHECK(result.status == 0);
  CHECK_THAT(result.output,
             ContainsSubstring("plan:") && ContainsSubstring("GB/s") && ContainsSubstring("ran on:    CPU"));
  if (test::on_gpu)
    CHECK_THAT(result.output, ContainsSubstring("transfers:") && ContainsSubstring("agree on all 8294400 samples"));
  else CHECK_THAT(result.output, ContainsSubstring("No usable GPU"));
}

#if STENCILKIT_TEST_ON_GPU
TEST_CASE("the tutorials print their answers") {
  CHECK(run("counts_from_offsets").output == "counts: 2 6 3 2 2 1\n");
  CHECK_THAT(run("custom_stencil").output, ContainsSubstring("\n -40  10   0   0   0   0   0  10\n"));
}
#else
TEST_CASE("filter names the cause of bad input, and leaves no file") {
  const test::scratch_folder folder;
  const auto [contents, arguments, cause] = GENERATE(table<std::string, std::string, std::string>({
      {"", "out.pgm", "the file is empty"},
      {"GIF89a", "out.pgm", "not a PGM, PPM or PNG file"},
      {"P5 100000 100000 255 abc", "out.pgm", "the header claims 100000x100000 pixels, but only 3 bytes follow it"},
      {"P6 1 1 255 abc", "out.pgm", "the picture has colour, which only .ppm and .png keep"},
      {"P5 1 1 255 a", "out.jpg", "must be .pgm, .ppm, .pnm or .png"},
      {"P5 1 1 255 a", "missing/out.pgm", "No such file or directory"},
      {"P5 1 1 255 a", "out.pgm --border valid", "--border valid leaves nothing of a 1x1 picture"},
      {"P5 1 1 255 a", "out.pgm --border mirror", "reflect_101, wrap, valid, fixed"},
      {"P5 1 1 255 a", "out.pgm --scale 1,5", "--scale is '1,5', but must be a finite number such as 0.25"},
      {"P5 1 1 255 a", "out.pgm --scale", "--scale needs a value"},
      {"P5 1 1 255 a", "out.pgm ''", "an argument is empty, where OP, INPUT or OUTPUT should be"},
      {"P5 1 1 255 a", "out.pgm --fast", "unknown option --fast; see --help"},
  }));
  std::ofstream(folder / "in") << contents;
  const finished result = run("filter sobel " + folder / "in" + " " + folder / arguments);
  CHECK(result.status == 1);
  CHECK_THAT(result.output, ContainsSubstring(cause + "\n"));
  CHECK(std::distance(std::filesystem::directory_iterator(folder.path), {}) == 1);
}

TEST_CASE("filter --target gpu fails without one") {
  const finished result = run("filter sobel --target gpu");
  CHECK(result.status == 1);
  CHECK_THAT(result.output, ContainsSubstring("filter: no usable GPU: "));
}
#endif
