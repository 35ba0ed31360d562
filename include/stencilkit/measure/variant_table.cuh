// What `list_variants` and `tune` return.
#pragma once

#include <algorithm>
#include <stencilkit/measure/measure.cuh>

STENCILKIT_BEGIN_NAMESPACE

/// What a variant asks of the GPU. With several launches, each figure is that of the worst.
struct kernel_resources {
  int registers = 0;         ///< of a thread
  index_t spill_bytes = 0;   ///< a thread's local memory: spilled registers, and arrays indexed at run time
  index_t shared_bytes = 0;  ///< of a block
  double occupancy = 0;      ///< the share of a multiprocessor's threads that these leave room for
};

struct variant_row {
  std::size_t index = 0;    ///< in the list
  std::string name;         ///< as "tile:4x8:32x4", for strategy, patch and block
  std::string code;         ///< the last argument that forces it, as C++
  bool is_planned = false;  ///< `strategy::automatic` runs the same
  launch_plan plan;
  kernel_resources resources;

  // From `tune` alone.
  measurement time;
  double difference = 0;  ///< the largest between its results and those of the list's first variant
  bool agrees = true;
};

struct refused_variant {
  std::string name, reason;
};

/// The part of a table that does not depend on its list's type.
struct variant_report {
  std::vector<variant_row> rows;  ///< from `tune`, the fastest first, and any that disagree last
  std::vector<refused_variant> refused;

  [[nodiscard]] bool all_agree() const {
    return std::all_of(rows.begin(), rows.end(), [](const variant_row& row) { return row.agrees; });
  }
};

template <class... Variants>
struct variant_table : variant_report {
  variant_list<Variants...> list;

  /// For `on(stream).with(...)`.
  [[nodiscard]] variant_choice<Variants...> choice(const variant_row& row) const { return {list, row.index}; }
  [[nodiscard]] variant_choice<Variants...> winner() const { return choice(rows.at(0)); }
};

namespace detail {

template <class... Variants>
variant_table<Variants...> table_of(variant_report report, const variant_list<Variants...>& list) {
  return {std::move(report), list};
}
template <class... Variants>
variant_choice<Variants...> choice_of(const variant_list<Variants...>& list, std::size_t index) {
  return {list, index};
}

inline std::string row_text(const variant_row& row, int name_width) {
  const kernel_resources& needs = row.resources;
  index_t blocks = 0;
  for (const kernel_launch& launch : row.plan.launches) blocks = std::max(blocks, launch.blocks);
  std::string line = formatted("%-*s %4s %8zu %9ld %9d %6ld %7ld %8.0f%%", name_width, row.name.c_str(),
                               row.is_planned ? "*" : "", row.plan.launches.size(), blocks, needs.registers,
                               needs.spill_bytes, needs.shared_bytes, 100 * needs.occupancy);
  const measurement& time = row.time;
  if (time.samples == 0) return line;
  line += formatted(" %10.2f %7.2f %7.1f %8s", time.seconds * 1e6, time.spread * 1e6, time.bytes_per_second() / 1e9,
                    percent(time.share_of_copy()).c_str());
  if (row.difference == 0) return line + "  same";
  return line + formatted(row.agrees ? "  within %.3g" : "  DISAGREES by %.3g", row.difference);
}

inline std::string table_text(const variant_report& table) {
  const bool timed = !table.rows.empty() && table.rows[0].time.samples != 0;
  int width = 7;
  for (const variant_row& row : table.rows) width = std::max(width, static_cast<int>(row.name.size()));

  std::string lines = timed ? "on " + place_of(table.rows[0].time) + "\n" : "";
  lines += formatted("%-*s auto launches    blocks registers spills  shared occupancy", width, "variant");
  lines += timed ? "         us  spread    GB/s  of copy  results\n" : "\n";
  for (const variant_row& row : table.rows) lines += row_text(row, width) + "\n";
  for (const refused_variant& each : table.refused) lines += "not " + each.name + ": " + each.reason + "\n";
  return timed ? lines + "fastest: " + table.rows[0].code + "\n" : lines;
}

}  // namespace detail

template <class Traits>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, const variant_report& table) {
  return out << detail::table_text(table);
}

STENCILKIT_END_NAMESPACE
