// Graphs as their stages run one at a time, on whole images.
#pragma once

#include "support/field_reference.hpp"

namespace reference {

struct placed {
  volume values;
  triple origin{};  // the valid border has cut this much off its front
};

using placed_fields = std::vector<placed>;
using graph = std::function<placed_fields(const placed_fields&, const six_sides&)>;

// The fields, each cut to the part that all of them cover.
placed_fields meet(const placed_fields& fields);

// It gives a result for each rule. If it takes one field, it runs on each of several.
graph stage(const std::vector<rule>& results, bool takes_one = true);
graph pick(const std::vector<std::size_t>& which);
graph fork(const std::vector<graph>& branches);
graph then(const graph& first, const graph& second);
graph with_border(const graph& inner, const six_sides& sides);

std::vector<volume> run(const graph& what, const std::vector<volume>& sources, const six_sides& sides);

}  // namespace reference
