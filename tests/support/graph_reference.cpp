#include "support/graph_reference.hpp"

#include <algorithm>

namespace reference {
namespace {

placed_fields results_on(const std::vector<rule>& rules, const placed_fields& fields, const six_sides& sides) {
  const placed_fields met = meet(fields);
  std::vector<volume> inputs;
  for (const placed& each : met) inputs.push_back(each.values);
  placed_fields results;
  for (const rule& each : rules) {
    triple origin = met[0].origin;
    for (std::size_t axis = 0; axis < 3; ++axis)
      origin[axis] += sides[2 * axis].kind == mode::valid ? each.reach[2 * axis] : 0;
    results.push_back({apply(each, inputs, sides), origin});
  }
  return results;
}

void append(placed_fields& all, const placed_fields& more) { all.insert(all.end(), more.begin(), more.end()); }

}  // namespace

placed_fields meet(const placed_fields& fields) {
  triple first = fields[0].origin, size{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    long end = first[axis] + fields[0].values.size[axis];
    for (const placed& each : fields) {
      first[axis] = std::max(first[axis], each.origin[axis]);
      end = std::min(end, each.origin[axis] + each.values.size[axis]);
    }
    size[axis] = end - first[axis];
  }
  placed_fields cut;
  for (const auto& [values, origin] : fields)
    cut.push_back({crop(values, {first[0] - origin[0], first[1] - origin[1], first[2] - origin[2]}, size), first});
  return cut;
}

graph stage(const std::vector<rule>& results, bool takes_one) {
  return [=](const placed_fields& fields, const six_sides& sides) {
    if (!takes_one) return results_on(results, fields, sides);
    placed_fields all;
    for (const placed& each : fields) append(all, results_on(results, {each}, sides));
    return all;
  };
}

graph pick(const std::vector<std::size_t>& which) {
  return [=](const placed_fields& fields, const six_sides& /*sides*/) {
    placed_fields picked;
    for (const std::size_t index : which) picked.push_back(fields.at(index));
    return picked;
  };
}

graph fork(const std::vector<graph>& branches) {
  return [=](const placed_fields& fields, const six_sides& sides) {
    placed_fields all;
    for (const graph& branch : branches) append(all, branch(fields, sides));
    return all;
  };
}

graph then(const graph& first, const graph& second) {
  return [=](const placed_fields& fields, const six_sides& sides) { return second(first(fields, sides), sides); };
}

graph with_border(const graph& inner, const six_sides& sides) {
  return [=](const placed_fields& fields, const six_sides& /*of_call*/) { return inner(fields, sides); };
}

std::vector<volume> run(const graph& what, const std::vector<volume>& sources, const six_sides& sides) {
  placed_fields fields;
  for (const volume& each : sources) fields.push_back({each});
  std::vector<volume> outputs;
  for (const placed& each : meet(what(fields, sides))) outputs.push_back(each.values);
  return outputs;
}

}  // namespace reference
