#include "support/field_reference.hpp"

namespace reference {
namespace {

bool crosses(mode kind, const rule& what, const six_sides& sides, triple size, triple at) {
  for (std::size_t axis = 0; axis < 3; ++axis)
    if ((sides[2 * axis].kind == kind && at[axis] < what.reach[2 * axis]) ||
        (sides[2 * axis + 1].kind == kind && at[axis] + what.reach[2 * axis + 1] >= size[axis]))
      return true;
  return false;
}

number stored(const volume& field, triple at, int channel) {
  const int channels = field.rows.channels;
  const long pixel = (at[2] * field.size[1] + at[1]) * field.size[0] + at[0];
  return field.rows.values.at(static_cast<std::size_t>(pixel * channels + (channels == 1 ? 0 : channel)));
}

}  // namespace

volume tabulate(triple first, triple size, int channels, const std::function<number(triple, int)>& of) {
  if (size[0] <= 0 || size[1] <= 0 || size[2] <= 0) return {{0, 0, 0}, {0, 0, channels, {}}};
  volume made{size, {size[0], size[1] * size[2], channels, {}}};
  for (long i = 0; i < size[0] * size[1] * size[2]; ++i)
    for (int c = 0; c < channels; ++c)
      made.rows.values.push_back(
          of({first[0] + i % size[0], first[1] + i / size[0] % size[1], first[2] + i / size[0] / size[1]}, c));
  return made;
}

number surroundings::of(std::size_t field, long dx, long dy, long dz) const {
  const volume& source = fields[field];
  triple index{at[0] + dx, at[1] + dy, at[2] + dz};
  for (std::size_t axis = 3; axis-- > 0;) {
    if (index[axis] >= 0 && index[axis] < source.size[axis]) continue;
    const side& crossed = sides[2 * axis + (index[axis] < 0 ? 0 : 1)];
    if (crossed.kind == mode::constant) return crossed.constant;
    index[axis] = walk_inside(index[axis], source.size[axis], crossed.kind);
  }
  return stored(source, index, channel);
}

volume apply(const rule& what, const std::vector<volume>& fields, const six_sides& sides) {
  const triple whole = fields[0].size;
  triple first{}, size = whole;
  for (std::size_t i = 0; i < 6; ++i) {
    if (sides[i].kind != mode::valid) continue;
    size[i / 2] -= what.reach[i];
    if (i % 2 == 0) first[i / 2] = what.reach[i];
  }
  return tabulate(first, size, fields[0].rows.channels, [&](triple at, int channel) {
    const surroundings in{fields, sides, at, channel};
    return crosses(mode::fixed, what, sides, whole, at) ? in.of(what.copied_field) : what.output(in);
  });
}

volume apply_in_turn(const std::vector<rule>& rules, const std::vector<volume>& fields, const six_sides& sides) {
  std::vector<volume> current = fields;
  for (const rule& each : rules) current = {apply(each, current, sides)};
  return current[0];
}

volume crop(const volume& whole, triple first, triple size) {
  return tabulate(first, size, whole.rows.channels, [&](triple at, int channel) { return stored(whole, at, channel); });
}

rule separable(const numbers& row, const numbers& column, const numbers& depth) {
  const auto before = [](const numbers& line) { return static_cast<long>(line.size() / 2); };
  const auto after = [](const numbers& line) { return static_cast<long>((line.size() - 1) / 2); };
  return {{before(row), after(row), before(column), after(column), before(depth), after(depth)},
          [=](const surroundings& in) {
            number sum = 0;
            long dz = -before(depth);
            for (const number behind : depth) {
              long dy = -before(column);
              for (const number down : column) {
                long dx = -before(row);
                for (const number across : row) sum += behind * down * across * in(dx++, dy, dz);
                ++dy;
              }
              ++dz;
            }
            return sum;
          }};
}

long dice::between(long low, long high) {
  return low + static_cast<long>(random_() % static_cast<unsigned>(high - low + 1));
}

triple dice::size_up_to(triple most) {
  const bool tiny = between(0, 3) == 0;
  triple size{};
  for (std::size_t axis = 0; axis < 3; ++axis)
    size[axis] = tiny ? between(1, std::min(most[axis], 14L)) : between((most[axis] + 2) / 3, most[axis]);
  if (!tiny && between(0, 1) == 0) size[0] = (size[0] + 15) / 16 * 16;
  return size;
}

volume dice::values(triple size, int channels, number low, number high) {
  return {size, random_image(size[0], size[1] * size[2], channels, low, high, 1, static_cast<unsigned>(random_()))};
}

six_sides dice::sides(bool with_valid, bool with_fixed, bool any_wrap) {
  six_sides all{};
  for (std::size_t i = 0; i < 6; ++i) {
    const bool follows = !any_wrap && i % 2 == 1;
    const auto is_allowed = [&](mode kind) {
      return (with_valid || kind != mode::valid) && (with_fixed || kind != mode::fixed) &&
             (!follows || (kind == mode::wrap) == (all[i - 1].kind == mode::wrap));
    };
    do all[i] = {static_cast<mode>(between(0, 6)), static_cast<int>(between(0, 9))};
    while (!is_allowed(all[i].kind));
  }
  return all;
}

std::string text_of(triple size, const six_sides& sides) {
  constexpr const char* names[] = {"constant", "replicate", "reflect", "reflect_101", "wrap", "valid", "fixed"};
  std::string text = std::to_string(size[0]) + "x" + std::to_string(size[1]) + "x" + std::to_string(size[2]);
  for (const side& each : sides) text += std::string(" ") + names[static_cast<int>(each.kind)];
  return text;
}

}  // namespace reference
