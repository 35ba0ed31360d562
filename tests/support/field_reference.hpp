// The oracle for several fields in up to three dimensions, and seeded random cases for it.
#pragma once

#include <array>
#include <random>

#include "support/reference.hpp"

namespace reference {

using triple = std::array<long, 3>;  // x, y, z

struct volume {
  triple size;
  image rows;  // the slices, one below another
};

// Low and high along x, then y, then z.
using six_sides = std::array<side, 6>;

// What a rule sees of one output.
struct surroundings {
  const std::vector<volume>& fields;
  const six_sides& sides;
  triple at;
  int channel;

  [[nodiscard]] number of(std::size_t field, long dx = 0, long dy = 0, long dz = 0) const;
  number operator()(long dx, long dy = 0, long dz = 0) const { return of(0, dx, dy, dz); }
  [[nodiscard]] number place() const { return static_cast<number>(at[0] + 2 * at[1] + 3 * at[2]); }
};

struct rule {
  std::array<long, 6> reach;  // in the order of six_sides
  std::function<number(const surroundings&)> output;
  std::size_t copied_field = 0;  // for the fixed border
};

// It is empty if the valid border leaves nothing.
volume apply(const rule& what, const std::vector<volume>& fields, const six_sides& sides);
// The first rule has all the fields.
volume apply_in_turn(const std::vector<rule>& rules, const std::vector<volume>& fields, const six_sides& sides);
// The values of(at, channel) from `first` on.
volume tabulate(triple first, triple size, int channels, const std::function<number(triple, int)>& of);
volume crop(const volume& whole, triple first, triple size);

// A window of weights that are a product of three lists, each anchored at its size / 2.
rule separable(const numbers& row, const numbers& column, const numbers& depth);

class dice {
 public:
  explicit dice(unsigned seed) : random_(seed) {}

  long between(long low, long high);
  // Half of the widths are multiples of 16, and a quarter of the sizes are tiny.
  triple size_up_to(triple most);
  volume values(triple size, int channels, number low, number high);
  // Either both sides of an axis wrap or neither does, unless `any_wrap`.
  six_sides sides(bool with_valid, bool with_fixed, bool any_wrap);

 private:
  std::mt19937 random_;
};

std::string text_of(triple size, const six_sides& sides);

}  // namespace reference
