// `filter` and the tutorials.

#include "support/programs.hpp"

#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "picture/picture.hpp"
#include "support/files.hpp"

using Catch::Matchers::ContainsSubstring;
using test::finished;
using test::run;
using samples = std::vector<std::uint16_t>;

namespace {

picture filtered(const std::string& input, const std::string& output, const std::string& options = "sobel") {
  const finished result = run("filter " + options + " '" + input + "' '" + output + "'");
  INFO(result.output);
  REQUIRE(result.status == 0);
  CHECK_THAT(result.output, ContainsSubstring(test::on_gpu ? "ran on:    GPU" : "ran on:    CPU"));
  return read_picture(output);
}

}  // namespace

TEST_CASE("filter gives the published Sobel of the teapot", "[program]") {
  const test::scratch_folder folder;
  const picture expected = read_picture(test::data_file("teapot512_sobel_ref.pgm"));
  for (const std::string strategy : {"auto", "grid_stride", "tile", "texture"})
    CHECK((filtered(test::data_file("teapot512.pgm"), folder / "out.pgm", "sobel --strategy " + strategy).samples ==
           expected.samples));
}

TEST_CASE("filter keeps depth, maxval and alpha, and takes its options", "[program]") {
  const test::scratch_folder folder;
  write_picture(folder / "in.pgm", {4, 1, 1, 1023, {0, 10, 300, 300}, {}, true});
  const picture deep = filtered(folder / "in.pgm", folder / "out.pgm");
  CHECK(deep.samples == samples{40, 1023, 1023, 0});
  CHECK((deep.maxval == 1023 && deep.ascii));
  CHECK(filtered(folder / "in.pgm", folder / "out.pnm", "sobel --scale 0.25 --border wrap").samples ==
        samples{290, 300, 290, 300});
  CHECK(filtered(folder / "in.pgm", folder / "out.ppm", "sobel --border=constant").samples[2] == 20);

  picture colour{3, 3, 3, 255, samples(27), {1, 2, 3, 4, 5, 6, 7, 8, 9}, false};
  colour.samples[1] = 50;
  write_picture(folder / "in.png", colour);
  const picture centre = filtered(folder / "in.png", folder / "out.png", "sobel --border valid");
  CHECK(centre.samples == samples{0, 100, 0});
  CHECK(centre.alpha == samples{5});
}

TEST_CASE("each operation of filter, on grey and on colour", "[program]") {
  const test::scratch_folder folder;
  const auto [operation, answer] = GENERATE(table<std::string, samples>({
      {"gaussian --sigma 0.5", {1, 17, 73, 23, 31}},
      {"gaussian --sigma 0", {0, 10, 90, 13, 33}},
      {"box --size 3", {3, 33, 38, 45, 26}},
      {"box --size 2", {0, 5, 50, 52, 23}},
      {"median --size 3", {0, 10, 13, 33, 33}},
      {"median --size 5", {0, 10, 13, 33, 33}},
      {"median --size 4x7", {0, 10, 13, 33, 33}},
      {"opening", {0, 10, 13, 13, 13}},
      {"closing", {10, 10, 90, 33, 33}},
      {"top-hat", {0, 0, 77, 0, 20}},
      {"black_hat", {10, 0, 0, 20, 0}},
      {"gradient", {10, 90, 80, 77, 20}},
      {"erode", {0, 0, 10, 13, 13}},
      {"dilate --size 5", {90, 90, 90, 90, 90}},
      {"correlate --weights '1 2 1; 2 4 2; 1 2 1' --divisor 16", {2, 28, 51, 37, 28}},
      {"correlate --weights 1,0,-1", {0, 0, 0, 57, 0}},
      {"correlate --weights '0.25\t0.5\t0.25\r\n'", {2, 28, 51, 37, 28}},
      {"correlate --weights '\n\t0, 1,\n\n\t0, 1,\n\t'", {0, 20, 180, 26, 66}},
      {"correlate --weights '0,0,0,\n0,0,1'", {10, 90, 13, 33, 33}},
      {"convolve --weights 1,1,1,1 --divisor 4 --border fixed", {0, 28, 36, 13, 33}},
      {"convolve --weights '\xEF\xBB\xBF"
       "0, 0, 0\r\n1,\t0, \xE2\x88\x92"
       "1\r\n0 0 0;\r\n' --divisor 6",
       {2, 15, 0, 0, 3}},
  }));
  INFO(operation);
  const samples row{0, 10, 90, 13, 33};
  write_picture(folder / "in.pgm", {5, 1, 1, 255, row, {}, false});
  CHECK(filtered(folder / "in.pgm", folder / "out.pgm", operation).samples == answer);

  // The same in the green of a 16-bit picture, and for one strategy in turn, since starting on a GPU is slow.
  picture colour{5, 1, 3, 1000, samples(15), {}, false}, expected = colour;
  for (std::size_t x = 0; x < 5; ++x) {
    colour.samples[3 * x + 1] = row[x];
    expected.samples[3 * x + 1] = answer[x];
  }
  write_picture(folder / "in.ppm", colour);
  const std::string strategies[] = {"grid_stride", "tile", "texture"};
  const bool takes_texture = operation != "gradient" && operation.find("hat") == std::string::npos;
  const std::string& strategy = strategies[operation.size() % (takes_texture ? 3 : 2)];
  CHECK(filtered(folder / "in.ppm", folder / "out.ppm", operation + " --strategy " + strategy).samples ==
        expected.samples);
}

TEST_CASE("filter reads values as people type them", "[program]") {
  const auto [typed, plain] = GENERATE(table<std::string, std::string>({
      {"correlate --weights '[[1, 2], [3, -4]]'", "correlate --weights '1 2; 3 -4'"},
      {"correlate --weights '{{1,2,},\n {3,-4}};'", "correlate --weights '1 2; 3 -4'"},
      {"correlate --weights '[[ 1.  2.]\n [ 3. -4.]]'", "correlate --weights '1 2; 3 -4'"},
      {"correlate --weights '[1 2\n3 -4]'", "correlate --weights '1 2; 3 -4'"},
      {"correlate --weights '1/4 1/2 1/4'", "correlate --weights '0.25 0.5 0.25'"},
      {"box --size '1 x 3 '", "correlate --weights '1;1;1' --divisor 3"},
      {"Gaussian --sigma '3/2 ' --border 'REFLECT-101 '", "gaussian --sigma 1.5 --border reflect_101"},
  }));
  const test::scratch_folder folder;
  folder.write("in.pgm", "P2 3 3 255 1 20 3 40 5 60 7 8 9");
  CHECK(filtered(folder / "in.pgm", folder / "typed.pgm", typed).samples ==
        filtered(folder / "in.pgm", folder / "plain.pgm", plain).samples);
}

TEST_CASE("filter keeps alpha on its pixels when even weights crop the picture", "[program]") {
  const test::scratch_folder folder;
  write_picture(folder / "in.png", {3, 1, 1, 255, {1, 2, 3}, {7, 8, 9}, false});
  const picture correlated =
      filtered(folder / "in.png", folder / "out.png", "correlate --weights '0 1' --border valid");
  CHECK((correlated.samples == samples{2, 3} && correlated.alpha == samples{8, 9}));
  const picture convolved = filtered(folder / "in.png", folder / "out.png", "convolve --weights '0 1' --border valid");
  CHECK((convolved.samples == samples{1, 2} && convolved.alpha == samples{7, 8}));
}

TEST_CASE("filter draws its own picture, and compares where it can", "[program]") {
  const test::scratch_folder folder;
  const finished result = run("filter sobel --compare --output " + folder / "out.pgm");
  CHECK(result.status == 0);
  CHECK(read_picture(folder / "out.pgm").width == 3840);
  CHECK_THAT(run("filter sobel a.pgm b.pgm --output c.pgm").output, ContainsSubstring("the output is given twice"));
  CHECK_THAT(result.output,
             ContainsSubstring("plan:") && ContainsSubstring("GB/s") && ContainsSubstring("ran on:    CPU"));
  if (test::on_gpu)
    CHECK_THAT(result.output, ContainsSubstring("transfers:") && ContainsSubstring("agree on all 8294400 samples"));
  else CHECK_THAT(result.output, ContainsSubstring("No usable GPU"));
}

TEST_CASE("filter --tune ranks the strategies, and gives the same picture", "[program]") {
  const test::scratch_folder folder;
  write_picture(folder / "in.ppm", {2, 1, 3, 255, {0, 10, 20, 5, 30, 20}, {}, false});
  const finished result = run("filter sobel --tune " + folder / "in.ppm" + " " + folder / "out.ppm");
  CHECK(result.status == 0);
  CHECK(read_picture(folder / "out.ppm").samples == samples{20, 80, 0, 20, 80, 0});
  if (test::on_gpu)
    CHECK_THAT(result.output, ContainsSubstring("\ntile ") && ContainsSubstring("\ntexture ") &&
                                  ContainsSubstring("\nfastest: sk::on(stream).with(sk::strategy::"));
  else CHECK_THAT(result.output, ContainsSubstring("with nothing to tune"));
}

TEST_CASE("cpu_vs_gpu times the product wherever it can", "[program]") {
  const finished result = run("cpu_vs_gpu");
  CHECK(result.status == 0);
  CHECK_THAT(result.output, ContainsSubstring("CPU (1 thread)\n"));
  if (test::on_gpu) CHECK_THAT(result.output, ContainsSubstring("(device 0), agrees\ncuBLAS "));
  else CHECK_THAT(result.output, ContainsSubstring("runs on the CPU alone"));
}

#if STENCILKIT_TEST_ON_GPU
TEST_CASE("variants ranks the usual ones and its own", "[program]") {
  const finished result = run("variants");
  CHECK(result.status == 0);
  CHECK_THAT(result.output, ContainsSubstring("of a copy's speed") && ContainsSubstring("\ngrid_stride:8x2:16x16 ") &&
                                ContainsSubstring("\ngrid_stride:grid1024x256 ") && ContainsSubstring("\nfastest: "));
}

TEST_CASE("the tutorials print their answers", "[program]") {
  CHECK(run("counts_from_offsets").output == "counts: 2 6 3 2 2 1\n");
  CHECK_THAT(run("custom_stencil").output, ContainsSubstring("\n -40  10   0   0   0   0   0  10\n"));
  CHECK_THAT(run("blur_rgba_doubles").output, ContainsSubstring("1000x600 gives 992x592") &&
                                                  ContainsSubstring("blocks of 97 threads") &&
                                                  ContainsSubstring("pixels that differ: 0\n"));
  CHECK(run("bilateral").output == "before: ripple 8, edge 130\nafter:  ripple 0, edge 130\n");
  CHECK_THAT(run("match_regions").output,
             Catch::Matchers::Matches("((one stream|ten streams|one batch): +[0-9.]+ us on the GPU, +[0-9.]+ us to "
                                      "enqueue, 10 of 10 patterns found\n){3}"));
}
#else
TEST_CASE("filter names the cause of bad input, and leaves no file", "[program]") {
  const test::scratch_folder folder;
  const auto [contents, arguments, cause] = GENERATE(table<std::string, std::string, std::string>({
      {"", "out.pgm", "the file is empty"},
      {"GIF89a", "out.pgm", "not a PNG, JPEG, TIFF, PGM or PPM file"},
      {"P5 10000 10000 255 abc", "out.pgm", "the header claims 10000x10000 pixels, but only 3 bytes follow it"},
      {"P5 30000 30000 255 abc", "out.pgm", "is 30000x30000, but the limit is 268435456 pixels, as in 16384x16384"},
      {"P6 1 1 255 abc", "out.pgm", "the picture has colour, which .pgm lacks"},
      {"P5 1 1 255 a", "out.gif", "must be .png, .jpg, .tif, .pgm, .ppm or .pnm"},
      {"P5 1 1 255 a", "missing/out.pgm", "No such file or directory"},
      {"P5 1 1 255 a", "out.pgm --border valid", "the filter does not fit in a picture of 1x1"},
      {"P5 1 1 255 a", "out.pgm --border mirror", "reflect_101, wrap, valid, fixed"},
      {"P5 1 1 255 a", "out.pgm --scale 1,5", "--scale is '1,5', but must be a finite number such as 0.25"},
      {"P5 1 1 255 a", "out.pgm --scale", "--scale needs a value"},
      {"P5 1 1 255 a", "out.pgm ''", "an argument is empty, where OP, INPUT or OUTPUT should be"},
      {"P5 1 1 255 a", "out.pgm --fast", "unknown option --fast; see --help"},
  }));
  folder.write("in", contents);
  const finished result = run("filter sobel " + folder / "in" + " " + folder / arguments);
  CHECK(result.status == 1);
  CHECK_THAT(result.output, ContainsSubstring(cause + "\n"));
  CHECK(folder.count() == 1);
}

TEST_CASE("filter names a bad parameter of an operation", "[program]") {
  const auto [arguments, cause] = GENERATE(table<std::string, std::string>({
      {"gaussian", "gaussian needs --sigma; see --help"},
      {"gaussian --sigma -1", "--sigma is '-1', but must be from 0 to 1000"},
      {"gaussian --sigma 1e8", "--sigma is '1e8', but must be from 0 to 1000"},
      {"gaussian --sigma 1/0", "--sigma is '1/0', but must be a finite number such as 0.25"},
      {"box --size 3x9000", "--size is '3x9000', but must be a whole number from 1 to 8001, or two as in 3x5"},
      {"correlate --weights '[[1, 2], [3, 4]'", "--weights has brackets that do not make rows"},
      {"correlate --weights '[1, [2, 3]]'", "--weights has brackets that do not make rows"},
      {"correlate --weights '[]'", "--weights is empty, but needs weights such as \"1 2 1; 2 4 2; 1 2 1\""},
      {"gaussian --sigma nan", "--sigma is 'nan', but must be a finite number such as 0.25"},
      {"gaussian --sigma 1 --size 5", "--size is not an option of gaussian; see --help"},
      {"sobel --tune --strategy tile", "--tune picks the strategy, so it cannot go with --strategy tile"},
      {"sobel --tune --target cpu", "--tune is for the GPU, so it cannot go with --target cpu"},
      {"box --size 2.5", "--size is '2.5', but must be a whole number from 1 to 8001, or two as in 3x5"},
      {"erode --size 0", "--size is '0', but must be a whole number from 1 to 8001, or two as in 3x5"},
      {"median --size 182", "the median's --size is 182x182, which is more than 32768 pixels"},
      {"convolve", "convolve needs --weights; see --help"},
      {"correlate --weights '1 2 1; 2 4; 1 2 1'", "row 2 of --weights has 2 weights, but row 1 has 3"},
      {"correlate --weights '1;2\n3;4'",
       "--weights has rows that end in semicolons and others that end in line ends; part weights by spaces or commas"},
      {"correlate --weights '1;;1'", "row 2 of --weights is blank; write 0 for no weight"},
      {"correlate --weights '1;2;;'", "row 3 of --weights is blank; write 0 for no weight"},
      {"edges --threshold 0,5", "--threshold is '0,5', but must be a finite number such as 0.25"},
      {"gaussian --sigma ''", "--sigma is '', but must be a finite number such as 0.25"},
      {"correlate --weights 1 --divisor 1,5", "--divisor is '1,5', but must be a finite number such as 0.25"},
      {"box --output ''", "--output is empty, but needs the name of a file"},
      {"correlate --weights '1; x'", "a weight in row 2 of --weights is 'x', but must be a finite number such as 0.25"},
      {"correlate --weights ' '", "--weights is empty, but needs weights such as \"1 2 1; 2 4 2; 1 2 1\""},
      {"correlate --weights 1 --divisor 0", "--divisor must not be 0"},
  }));
  const finished result = run("filter " + arguments);
  CHECK(result.status == 1);
  CHECK(result.output == "filter: " + cause + "\n");
}

TEST_CASE("filter refuses weights that may have decimal commas", "[program]") {
  const auto [weights, place] = GENERATE(table<std::string, std::string>({
      {"0,25 0,5 0,25", "row 1 of --weights has '0,25'"},
      {"0,25, 0,5, 0,25", "row 1 of --weights has '0,25'"},
      {"1\t1\n1\t-1,5", "row 2 of --weights has '-1,5'"},
      {"[0,25 0,5 0,25]", "row 1 of --weights has '0,25'"},
      {"0,25;0,5;0,25", "row 1 of --weights has '0,25'"},
      {"1\r\n2,5E-01\r\n", "row 2 of --weights has '2,5'"},
      {"0,05,0,9,0,05", "row 1 of --weights has '0,05'"},
  }));
  const finished result = run("filter correlate --weights '" + weights + "'");
  CHECK(result.status == 1);
  CHECK(result.output ==
        "filter: " + place + ", which may have a decimal comma; write a decimal point, or a space after every comma\n");
}

TEST_CASE("filter names a blank cell among the weights", "[program]") {
  const auto [weights, place] = GENERATE(table<std::string, std::string>({
      {"1\t\t\r\n\t1\t\r\n\t\t1\r\n", "cell 2 in row 1"},
      {"\t1\n1\t", "cell 1 in row 1"},
      {"1\t2\n3\t", "cell 2 in row 2"},
      {"1\t2\n\t\n3\t4", "cell 1 in row 2"},
      {"1\n\n1", "cell 1 in row 2"},
      {"1,,1", "cell 2 in row 1"},
      {"1,2,\n3,4,", "cell 3 in row 1"},
  }));
  const finished result = run("filter correlate --weights '" + weights + "'");
  CHECK(result.status == 1);
  CHECK(result.output == "filter: " + place + " of --weights is blank; write 0 for no weight\n");
}

TEST_CASE("filter --target gpu fails without one", "[program]") {
  const finished result = run("filter sobel --target gpu");
  CHECK(result.status == 1);
  CHECK_THAT(result.output, ContainsSubstring("filter: no usable GPU: "));
}
#endif
