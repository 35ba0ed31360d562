#include "filter/numbers.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <regex>
#include <sstream>
#include <stdexcept>

#include "common/command_line.hpp"

namespace {

bool has(const std::string& text, const char* pattern) { return std::regex_search(text, std::regex(pattern)); }

std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> parts(1);
  for (const char each : text)
    if (each == separator) parts.emplace_back();
    else parts.back() += each;
  return parts;
}

// Turns a list as Python, NumPy, C or MATLAB writes it into rows that end in semicolons.
std::string without_brackets(const std::string& what, std::string text) {
  if (!has(text, R"([\[\](){}])")) return text;
  const auto replace = [&](const char* pattern, const char* with) {
    text = std::regex_replace(text, std::regex(pattern), with);
  };
  replace(R"([({])", "[");
  replace(R"([)}])", "]");
  replace(R"((,\s*)?\])", "]");
  // In a list of lists, a line end only wraps a long row.
  if (has(text, R"(\]\s*[,;]?\s*\[)")) replace(R"(\s+)", " ");
  replace(R"(\]\s*[,;]?\s*\[)", ";");
  const auto count = [&](char bracket) { return std::count(text.begin(), text.end(), bracket); };
  const bool is_balanced = count('[') == count(']');
  replace(R"(^[\s\[]+|\][\s\]]*;?\s*$)", "");
  if (!is_balanced || has(text, R"([\[\]])")) throw std::runtime_error(what + " has brackets that do not make rows");
  // No language has decimal commas in a list that commas alone divide.
  if (!has(text, R"([\d.][ \t]+[-+.\d])")) replace(",", ", ");
  return text;
}

// Empty lines between the rows stay, and so do the tabs round a row, since they may be blank cells.
std::vector<std::string> split_rows(const std::string& what, std::string text) {
  text = std::regex_replace(text, std::regex(R"(\r+\n|\r)"), "\n");
  text = std::regex_replace(text, std::regex(R"(^[ \n]+|;\s*$|[ \n]+$)"), "");
  // A spreadsheet may put semicolons between the weights of a row, which would silently make one column of them all.
  if (has(text, R"([^;\s][ \t]*;[ \t]*[^;\s])") && has(text, R"([^;\s][ \t]*\n\s*[^;\s])"))
    throw std::runtime_error(
        what + " has rows that end in semicolons and others that end in line ends; part weights by spaces or commas");
  std::vector<std::string> rows;
  for (const std::string& part : split(std::regex_replace(text, std::regex(R"(\s*;\s*)"), ";"), ';')) {
    if (part.empty())
      throw std::runtime_error("row " + std::to_string(rows.size() + 1) + " of " + what +
                               " is blank; write 0 for no weight");
    for (const std::string& line : split(part, '\n')) rows.push_back(line);
  }
  return rows;
}

// "0,25" may be one weight or two, so commas between digits must be seen to part the weights.
void refuse_decimal_commas(const std::string& what, const std::vector<std::string>& rows) {
  const std::regex comma_in_number(R"([-+]?\d+,\d+)"), one_number(R"(([-+]?\d+(,\d+)?([eE][-+]?\d+)?)?)");
  const bool column = std::all_of(rows.begin(), rows.end(),
                                  [&](const std::string& row) { return std::regex_match(trimmed(row), one_number); });
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const std::string row = trimmed(rows[i]);
    std::smatch found;
    if (std::regex_search(row, found, comma_in_number) && (column || has(row, R"(\s|\d,0\d)")))
      throw std::runtime_error(
          "row " + std::to_string(i + 1) + " of " + what + " has '" + found.str() +
          "', which may have a decimal comma; write a decimal point, or a space after every comma");
  }
}

// A blank cell is an empty string.
std::vector<std::string> split_cells(const std::string& row, char separator, const std::string& last_row) {
  std::vector<std::string> parts = split(row, separator), cells;
  // Source code ends a line with a comma. A spreadsheet writes no spaces, and as many commas in its last row.
  if (separator == ',' && parts.size() > 1 && trimmed(parts.back()).empty() &&
      (has(trimmed(row), R"(\s)") || parts.size() == split(last_row, ',').size() + 1))
    parts.pop_back();
  for (const std::string& part : parts) {
    if (trimmed(part).empty()) cells.emplace_back();
    std::istringstream words(part);
    for (std::string word; words >> word;) cells.push_back(word);
  }
  return cells;
}

std::vector<double> parse_row(const std::string& what, const std::vector<std::string>& cells) {
  std::vector<double> weights;
  for (const std::string& cell : cells) {
    if (cell.empty())
      throw std::runtime_error("cell " + std::to_string(weights.size() + 1) + " in " + what +
                               " is blank; write 0 for no weight");
    weights.push_back(finite_number("a weight in " + what, cell));
  }
  return weights;
}

}  // namespace

double finite_number(const std::string& what, const std::string& text) {
  const auto number = [](const std::string& part) {
    const std::string digits = trimmed(part);
    char* end = nullptr;
    const double value = std::strtod(digits.c_str(), &end);
    return digits.empty() || *end != '\0' || std::isinf(value) ? NAN : value;
  };
  const std::size_t slash = text.find('/');
  const double value =
      number(text.substr(0, slash)) / (slash == std::string::npos ? 1 : number(text.substr(slash + 1)));
  if (!std::isfinite(static_cast<float>(value)))
    throw std::runtime_error(what + " is '" + text + "', but must be a finite number such as 0.25");
  return value;
}

window_size parse_size(const std::string& what, const std::string& text) {
  const std::string side = R"(\s*\+?0*([1-9]\d{0,8})\s*)";
  std::smatch found;
  if (std::regex_match(text, found, std::regex(side + "(?:(?:[xX]|\xC3\x97)" + side + ")?"))) {
    const window_size size{std::stoi(found[1]), std::stoi(found[found[2].matched ? 2 : 1])};
    if (std::max(size.width, size.height) <= longest_side) return size;
  }
  throw std::runtime_error(what + " is '" + text + "', but must be a whole number from 1 to " +
                           std::to_string(longest_side) + ", or two as in 3x5");
}

weight_table parse_weights(const std::string& what, const std::string& text) {
  // Text pasted from a file or a page may have a byte order mark, no-break spaces and typographic minus signs.
  std::string plain = std::regex_replace(text, std::regex("\xEF\xBB\xBF|\xC2\xA0"), " ");
  plain = std::regex_replace(plain, std::regex("\xE2\x88\x92"), "-");
  plain = without_brackets(what, plain);
  if (trimmed(plain).empty())
    throw std::runtime_error(what + " is empty, but needs weights such as \"1 2 1; 2 4 2; 1 2 1\"");
  const std::vector<std::string> rows = split_rows(what, plain);
  refuse_decimal_commas(what, rows);
  // Where nothing else parts the weights, each tab ends a spreadsheet's cell. Otherwise tabs only align them.
  const char separator = has(plain, R"(,|[^;\s] +[^;\s])") ? ',' : '\t';

  weight_table table;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const std::string name = "row " + std::to_string(i + 1) + " of " + what;
    const std::vector<std::string> cells = split_cells(rows[i], separator, rows.back());
    // An empty line is a blank cell only in a single column.
    if (cells == std::vector<std::string>{""} && table.width > 1) continue;
    const std::vector<double> weights = parse_row(name, cells);
    if (i == 0) table.width = weights.size();
    if (weights.size() != table.width)
      throw std::runtime_error(name + " has " + std::to_string(weights.size()) +
                               (weights.size() == 1 ? " weight" : " weights") + ", but row 1 has " +
                               std::to_string(table.width));
    table.values.insert(table.values.end(), weights.begin(), weights.end());
  }
  return table;
}
