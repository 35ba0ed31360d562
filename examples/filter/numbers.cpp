#include "filter/numbers.hpp"

#include <cmath>
#include <cstdlib>
#include <regex>
#include <sstream>
#include <stdexcept>

namespace {

std::vector<double> parse_row(const std::string& what, const std::string& row) {
  if (std::regex_search(row, std::regex(R"((^|,)\s*,)")))
    throw std::runtime_error(what + " has a comma with no weight before it");
  std::istringstream words(std::regex_replace(row, std::regex(","), " "));
  std::vector<double> weights;
  for (std::string word; words >> word;) weights.push_back(finite_number("a weight in " + what, word));
  return weights;
}

}  // namespace

double finite_number(const std::string& what, const std::string& text) {
  char* end = nullptr;
  const double value = std::strtod(text.c_str(), &end);
  if (end == text.c_str() || *end != '\0' || !std::isfinite(static_cast<float>(value)))
    throw std::runtime_error(what + " is '" + text + "', but must be a finite number such as 0.25");
  return value;
}

int positive_whole_number(const std::string& what, const std::string& text) {
  if (!std::regex_match(text, std::regex(R"(\+?0*[1-9]\d{0,8})")))
    throw std::runtime_error(what + " is '" + text + "', but must be a whole number from 1 to 999999999");
  return std::stoi(text);
}

weight_table parse_weights(const std::string& what, const std::string& text) {
  // Text pasted from a file or a page may have a byte order mark, no-break spaces and typographic minus signs.
  std::string plain = std::regex_replace(text, std::regex("\xEF\xBB\xBF|\xC2\xA0"), " ");
  plain = std::regex_replace(plain, std::regex("\xE2\x88\x92"), "-");
  plain = std::regex_replace(plain, std::regex(R"(^\s+|[\s;]+$)"), "");
  // A spreadsheet may put semicolons between the weights of a row, which would silently make one column of them all.
  if (std::regex_search(plain, std::regex(R"([^;\s][ \t]*;[ \t]*[^;\s])")) &&
      std::regex_search(plain, std::regex(R"([^;\s][ \t]*[\r\n]\s*[^;\s])")))
    throw std::runtime_error(
        what + " has rows that end in semicolons and others that end in line ends; part weights by spaces or commas");
  std::istringstream rows(std::regex_replace(plain, std::regex(R"(\s*;\s*|\s*[\r\n]\s*)"), ";"));

  weight_table table;
  int number = 0;
  for (std::string row; std::getline(rows, row, ';');) {
    const std::string name = "row " + std::to_string(++number) + " of " + what;
    const std::vector<double> weights = parse_row(name, row);
    if (weights.empty()) throw std::runtime_error(name + " is empty");
    if (number == 1) table.width = weights.size();
    if (weights.size() != table.width)
      throw std::runtime_error(name + " has " + std::to_string(weights.size()) +
                               (weights.size() == 1 ? " weight" : " weights") + ", but row 1 has " +
                               std::to_string(table.width));
    table.values.insert(table.values.end(), weights.begin(), weights.end());
  }
  if (table.values.empty())
    throw std::runtime_error(what + " is empty, but needs weights such as \"1 2 1; 2 4 2; 1 2 1\"");
  return table;
}
