#include "filter/options.hpp"

#include <getopt.h>

#include <cmath>
#include <cstdlib>
#include <stdexcept>
#include <vector>

const char* const usage = R"(usage: filter OP [INPUT [OUTPUT]] [OPTIONS]

Filters a PGM, PPM or PNG picture. With no INPUT it draws one. The extension of OUTPUT picks its format.

OP
  sobel            |Gx| + |Gy|, limited to the picture's maxval
    --scale S      multiply it by S first

OPTIONS
  --border MODE    replicate (the default), constant (0), reflect, reflect_101, wrap, valid or fixed
  --strategy NAME  on the GPU: auto (the default), grid_stride, tile or texture
  --target NAME    auto (the default: the GPU if there is one), gpu or cpu
  --compare        run on both, check that they agree, and print both times
  --ascii          write a PGM or PPM as text, as is done anyway if the input was
  --help
)";

namespace {

std::string one_of(const std::string& what, const std::string& value, std::initializer_list<const char*> allowed) {
  std::string list;
  for (const char* name : allowed) {
    if (value == name) return value;
    list += (list.empty() ? "" : ", ") + std::string(name);
  }
  throw std::runtime_error(what + " is '" + value + "', but must be one of: " + list);
}

double finite_number(const std::string& what, const char* text) {
  char* end = nullptr;
  const double value = std::strtod(text, &end);
  if (end == text || *end != '\0' || !std::isfinite(static_cast<float>(value)))
    throw std::runtime_error(what + " is '" + text + "', but must be a finite number such as 0.25");
  return value;
}

}  // namespace

options parse_options(int argc, char** argv) {
  const option known[] = {{"border", required_argument, nullptr, 'b'}, {"strategy", required_argument, nullptr, 's'},
                          {"target", required_argument, nullptr, 't'}, {"scale", required_argument, nullptr, 'k'},
                          {"compare", no_argument, nullptr, 'c'},      {"ascii", no_argument, nullptr, 'a'},
                          {"help", no_argument, nullptr, 'h'},         {}};
  options chosen;
  for (int code = 0; (code = getopt_long(argc, argv, ":h", known, nullptr)) != -1;) {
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
      case 'c':
        chosen.compare = true;
        break;
      case 'a':
        chosen.ascii = true;
        break;
      case 'h':
        chosen.help = true;
        return chosen;
      case ':':
        throw std::runtime_error(std::string(argv[optind - 1]) + " needs a value");
      default: {
        const std::string last = argv[optind - 1];
        const bool is_long = last.rfind("--", 0) == 0;
        throw std::runtime_error("unknown option " + (is_long ? last : std::string{'-', static_cast<char>(optopt)}) +
                                 "; see --help");
      }
    }
  }

  const std::vector<std::string> words(argv + optind, argv + argc);
  if (words.empty()) throw std::runtime_error("no OP was given; try `filter sobel`, or see --help");
  for (const std::string& word : words)
    if (word.empty()) throw std::runtime_error("an argument is empty, where OP, INPUT or OUTPUT should be");
  if (words.size() > 3) throw std::runtime_error("'" + words[3] + "' is one argument too many; see --help");
  one_of("OP", words[0], {"sobel"});
  if (words.size() > 1) chosen.input = words[1];
  if (words.size() > 2) chosen.output = words[2];
  return chosen;
}
