#include "filter/options.hpp"

#include <getopt.h>

#include <map>
#include <set>
#include <stdexcept>
#include <vector>

#include "common/command_line.hpp"

const char* const usage = R"(usage: filter OP [INPUT [OUTPUT]] [OPTIONS]

Filters a PNG, JPEG, TIFF, PGM or PPM picture. With no INPUT it draws one. The extension of OUTPUT picks its format.
Results are rounded, and limited to the range from 0 to the picture's maxval.
Alpha is copied. In a mean a colour counts by its alpha, and elsewhere a wholly transparent one does not count.

OP
  sobel            |Gx| + |Gy|
    --scale S      multiply it by S first
  gaussian         a blur that reaches 4 sigma each way
    --sigma S      in pixels, up to 1000
  edges            white where |Gx| + |Gy| of a 5x5 blur passes a threshold, in one pass
    --sigma S      of the blur (the default is 1.1)
    --threshold T  in sample values (the default is a quarter of the maxval)
  box              the mean of a rectangle
  median           its middle value, for up to 32768 pixels
  erode, dilate    its least or its greatest value
  opening, closing erode and then dilate, or the other way round
  top_hat          the picture less its opening
  black_hat        the closing less the picture
  gradient         dilate less erode
    --size N       its side, or WIDTHxHEIGHT, up to 8001 (the default is 3)
  correlate        the weighted sum, centred at half the size of the weights
  convolve         the same with the weights flipped
    --weights W    such as "1 2 1; 2 4 2; 1 2 1", "[[1, 2], [3, 4]]" or "0.25 1/2 0.25"
    --divisor D    divide the sum by D

OPTIONS
  --border MODE    replicate (the default), constant (0), reflect, reflect_101, wrap, valid or fixed
  --strategy NAME  on the GPU: auto (the default), grid_stride, tile or texture
  --tune           time each strategy on the GPU, print the ranking, and use the fastest
  --target NAME    auto (the default: the GPU if there is one), gpu or cpu
  --compare        run on both, check that they agree, and print both times
  --output FILE    OUTPUT, which serves with no INPUT too
  --ascii          write a PGM or PPM as text, as is done anyway if the input was
  --help
)";

namespace {

// An option that OP would ignore is more likely a mistake than not.
void require_fitting(const options& chosen, const std::set<std::string>& given) {
  const std::set<std::string> sized{"box",     "median",  "erode",     "dilate",  "opening",
                                    "closing", "top_hat", "black_hat", "gradient"};
  const std::map<std::string, std::set<std::string>> takers{
      {"--scale", {"sobel"}}, {"--sigma", {"gaussian", "edges"}},       {"--threshold", {"edges"}},
      {"--size", sized},      {"--weights", {"correlate", "convolve"}}, {"--divisor", {"correlate", "convolve"}}};
  for (const auto& [name, ops] : takers)
    if (given.count(name) != 0 && ops.count(chosen.op) == 0)
      throw std::runtime_error(name + " is not an option of " + chosen.op + "; see --help");
  for (const char* needed : {"--sigma", "--weights"})
    if (takers.at(needed).count(chosen.op) != 0 && chosen.op != "edges" && given.count(needed) == 0)
      throw std::runtime_error(chosen.op + " needs " + needed + "; see --help");
  if (chosen.tune && chosen.strategy != "auto")
    throw std::runtime_error("--tune picks the strategy, so it cannot go with --strategy " + chosen.strategy);
  if (chosen.tune && chosen.target == "cpu" && !chosen.compare)
    throw std::runtime_error("--tune is for the GPU, so it cannot go with --target cpu");
  // A larger median fits in no tile, and would take hours.
  if (const auto [width, height] = chosen.size; chosen.op == "median" && width * height > 32768)
    throw std::runtime_error("the median's --size is " + std::to_string(width) + "x" + std::to_string(height) +
                             ", which is more than 32768 pixels");
}

}  // namespace

options parse_options(int argc, char** argv) {
  const option known[] = {{"border", required_argument, nullptr, 'b'},
                          {"strategy", required_argument, nullptr, 's'},
                          {"target", required_argument, nullptr, 't'},
                          {"scale", required_argument, nullptr, 'k'},
                          {"compare", no_argument, nullptr, 'c'},
                          {"tune", no_argument, nullptr, 'u'},
                          {"ascii", no_argument, nullptr, 'a'},
                          {"sigma", required_argument, nullptr, 'g'},
                          {"size", required_argument, nullptr, 'n'},
                          {"weights", required_argument, nullptr, 'w'},
                          {"divisor", required_argument, nullptr, 'd'},
                          {"threshold", required_argument, nullptr, 'e'},
                          {"output", required_argument, nullptr, 'o'},
                          {"help", no_argument, nullptr, 'h'},
                          {}};
  options chosen;
  std::set<std::string> given;
  for (int code = 0, index = 0; (code = getopt_long(argc, argv, ":h", known, &index)) != -1;) {
    given.insert("--" + std::string(known[index].name));
    switch (code) {
      case 'b':
        chosen.border =
            one_of("--border", optarg, {"replicate", "constant", "reflect", "reflect_101", "wrap", "valid", "fixed"});
        break;
      case 's':
        chosen.strategy = one_of("--strategy", optarg, {"auto", "grid_stride", "tile", "texture"});
        break;
      case 't':
        chosen.target = one_of("--target", optarg, {"auto", "gpu", "cpu"});
        break;
      case 'k':
        chosen.scale = finite_number("--scale", optarg);
        break;
      case 'g':
        chosen.sigma = finite_number("--sigma", optarg);
        if (chosen.sigma < 0 || chosen.sigma > largest_sigma)
          throw std::runtime_error("--sigma is '" + std::string(optarg) + "', but must be from 0 to " +
                                   std::to_string(largest_sigma));
        break;
      case 'e':
        chosen.threshold = finite_number("--threshold", optarg);
        break;
      case 'n':
        chosen.size = parse_size("--size", optarg);
        break;
      case 'w':
        chosen.weights = parse_weights("--weights", optarg);
        break;
      case 'd':
        chosen.divisor = finite_number("--divisor", optarg);
        if (chosen.divisor == 0) throw std::runtime_error("--divisor must not be 0");
        break;
      case 'c':
        chosen.compare = true;
        break;
      case 'u':
        chosen.tune = true;
        break;
      case 'o':
        chosen.output = file_name("--output", optarg);
        break;
      case 'a':
        chosen.ascii = true;
        break;
      case 'h':
        chosen.help = true;
        return chosen;
      default:
        refuse_option(code, argv);
    }
  }

  const std::vector<std::string> words = remaining_words(argc, argv, 3, "OP, INPUT or OUTPUT");
  if (words.empty()) throw std::runtime_error("no OP was given; try `filter sobel`, or see --help");
  chosen.op = one_of("OP", words[0],
                     {"sobel", "gaussian", "edges", "box", "median", "erode", "dilate", "opening", "closing", "top_hat",
                      "black_hat", "gradient", "correlate", "convolve"});
  require_fitting(chosen, given);
  if (words.size() > 1) chosen.input = words[1];
  if (words.size() > 2 && given.count("--output") != 0)
    throw std::runtime_error("the output is given twice, as " + words[2] + " and as --output " + chosen.output);
  if (words.size() > 2) chosen.output = words[2];
  return chosen;
}
