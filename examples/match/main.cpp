// match: finds a pattern in a picture file. See --help.
#include <getopt.h>

#include <cstdio>
#include <regex>
#include <stdexcept>

#include "common/command_line.hpp"
#include "common/progress.hpp"
#include "common/target.hpp"
#include "match/grey.hpp"
#include "match/pictures.hpp"
#include "picture/output.hpp"

namespace {

const char* const usage = R"(usage: match IMAGE PATTERN [OPTIONS]

Finds PATTERN in IMAGE, which are PNG, JPEG, TIFF, PGM or PPM pictures.
The last line is X Y SCORE of the best place's top-left corner.
Pixels of PATTERN that are wholly transparent do not count. If one picture is grey, the other is turned grey too.

OPTIONS
  --score NAME   the least is best:     ssd (the default), ssd_normalized, sad
                 the greatest is best:  correlation, correlation_normalized,
                                        correlation_coefficient, correlation_coefficient_normalized
  --best K       print up to K places, the best first, in place of that one line
  --distance D   the least between two of them, along x or y (the default is the longer side of PATTERN)
  --map FILE     save the scores as a grey picture, from black for the least to white for the greatest
  --mark FILE    save IMAGE with each match outlined
  --target NAME  auto (the default: the GPU if there is one), gpu or cpu
  --help
)";

struct options {
  std::string image, pattern, map, mark;
  std::string score = "ssd", target = "auto";
  long count = 1, distance = 0;  // a distance of 0 is not given
  bool help = false;
};

long whole_number(const std::string& option, const std::string& text) {
  std::smatch found;
  if (std::regex_match(text, found, std::regex(R"(\s*\+?0*([1-9]\d{0,5})\s*)"))) return std::stol(found[1]);
  throw std::runtime_error(option + " is '" + text + "', but must be a whole number from 1 to 999999");
}

options parse_options(int argc, char** argv) {
  const option known[] = {{"score", required_argument, nullptr, 's'}, {"map", required_argument, nullptr, 'p'},
                          {"mark", required_argument, nullptr, 'k'},  {"target", required_argument, nullptr, 't'},
                          {"best", required_argument, nullptr, 'b'},  {"distance", required_argument, nullptr, 'd'},
                          {"help", no_argument, nullptr, 'h'},        {}};
  options chosen;
  for (int code = 0; !chosen.help && (code = getopt_long(argc, argv, ":h", known, nullptr)) != -1;) {
    if (code == 's')
      chosen.score = one_of("--score", optarg,
                            {"ssd", "ssd_normalized", "sad", "correlation", "correlation_normalized",
                             "correlation_coefficient", "correlation_coefficient_normalized"});
    else if (code == 'b') chosen.count = whole_number("--best", optarg);
    else if (code == 'd') chosen.distance = whole_number("--distance", optarg);
    else if (code == 'p') chosen.map = file_name("--map", optarg);
    else if (code == 'k') chosen.mark = file_name("--mark", optarg);
    else if (code == 't') chosen.target = one_of("--target", optarg, {"auto", "gpu", "cpu"});
    else if (code == 'h') chosen.help = true;
    else refuse_option(code, argv);
  }
  if (chosen.help) return chosen;
  if (chosen.distance != 0 && chosen.count == 1) throw std::runtime_error("--distance needs a --best of 2 or more");

  const std::vector<std::string> words = remaining_words(argc, argv, 2, "IMAGE or PATTERN");
  if (words.size() < 2) throw std::runtime_error("it needs an IMAGE and a PATTERN; see --help");
  chosen.image = words[0];
  chosen.pattern = words[1];
  return chosen;
}

// Neither output can stand in for another file of the call.
void require_distinct(const options& chosen) {
  const auto require = [](const char* option, const std::string& output, const char* name, const std::string& other) {
    if (!output.empty() && !other.empty() && file_behind(output) == file_behind(other))
      throw std::runtime_error(std::string(option) + " is " + output + ", which would overwrite " + name);
  };
  for (const auto& [option, output] : {std::pair{"--map", chosen.map}, {"--mark", chosen.mark}}) {
    require(option, output, "IMAGE", chosen.image);
    require(option, output, "PATTERN", chosen.pattern);
  }
  require("--mark", chosen.mark, "the --map", chosen.map);
}

finding run(const search& asked) {
  if (asked.image.is_16_bit() || !asked.pattern.alpha.empty()) return search_any(asked);
  return asked.image.channels == 1 ? search_grey_bytes(asked) : search_colour_bytes(asked);
}

picture read(const std::string& path) {
  return with_progress("reading", [&] { return read_picture(path); });
}

void give_same_channels(picture& image, picture& pattern, bool on_gpu) {
  // Editors often save a grey picture as colour, so its pixels tell more than its format does.
  if (looks_grey(image, false) != looks_grey(pattern, true)) {
    const char* how = with_progress("trying formulas for grey", [&] {
      return convert_to_fit(image, pattern, [&](const picture& whole, const picture& part) {
        return run({whole, part, "ssd", false, on_gpu, [](double /*share*/) {}}).places[0].value;
      });
    });
    std::printf("compared %s\n", how);
  } else if (image.channels != pattern.channels) {
    set_channels(image, 1);
    set_channels(pattern, 1);
  }
}

void match(const options& chosen) {
  const picture original = read(chosen.image);
  picture image = original, pattern = read(chosen.pattern);
  require_comparable(image, pattern);
  require_distinct(chosen);
  if (!chosen.map.empty()) require_writable(chosen.map, {image.width, image.height, 1, 65535, {}, {}, false});
  if (!chosen.mark.empty()) require_writable(chosen.mark, original);

  const bool on_gpu = runs_on_gpu(chosen.target);
  give_same_channels(image, pattern, on_gpu);
  const long distance =
      chosen.distance != 0 ? chosen.distance : static_cast<long>(std::max(pattern.width, pattern.height));
  const finding found = with_progress("matching", [&](const auto& report) {
    return run({image, pattern, chosen.score, !chosen.map.empty(), on_gpu, report, chosen.count, distance});
  });
  std::printf("ran on: %s\nplan:   %s\n", found.device.c_str(), found.plan.c_str());

  score_picture scores{};
  picture marked;
  std::vector<picture_file> outputs;
  if (!chosen.map.empty()) {
    scores = draw_scores(found.map, image.width - pattern.width + 1);
    scores.image.display.resolution = original.display.resolution;
    outputs.push_back({chosen.map, scores.image});
  }
  if (!chosen.mark.empty()) {
    marked = original;
    for (const place& each : found.places)
      marked = outlined(std::move(marked), pattern, each.x, each.y, !keeps_colour(chosen.mark));
    outputs.push_back({chosen.mark, marked});
  }
  flush_standard_output();
  with_progress("writing", [&] { write_pictures(outputs); });
  if (!chosen.map.empty())
    std::printf("wrote:  %s, where black is %.15g and white is %.15g\n", chosen.map.c_str(), scores.least,
                scores.greatest);
  if (!chosen.mark.empty()) std::printf("wrote:  %s\n", chosen.mark.c_str());
  for (const place& each : found.places) std::printf("%zu %zu %s\n", each.x, each.y, each.score.c_str());
}

}  // namespace

int main(int argc, char** argv) try {
  const options chosen = parse_options(argc, argv);
  if (chosen.help) std::fputs(usage, stdout);
  else match(chosen);
  flush_standard_output();
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "match: %s\n", error.what());
  return 1;
}
