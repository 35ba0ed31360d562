// Fields of one to three dimensions for tests, and seeded random cases of size, border and layout.
#pragma once

#include "support/field_reference.hpp"
#include "support/sweep.cuh"

namespace test {

using reference::rule;
using reference::surroundings;
using reference::triple;
using reference::volume;

inline sk::borders borders_from(const reference::six_sides& sides) {
  const sk::borders depth = borders_from(reference::border{sides[4], sides[5], sides[4], sides[5]});
  return borders_from(reference::border{sides[0], sides[1], sides[2], sides[3]}).z(depth.left, depth.right);
}

template <class T, int Rank>
class field {
 public:
  field(triple size, layout where = {}) : size_(size), rows_(size[0], size[1] * size[2], where) {}
  explicit field(const volume& values, layout where = {}) : size_(values.size), rows_(values.rows, where) {}

  [[nodiscard]] sk::view<T, Rank> view() const {
    return {rows_.view().data(), sk::detail::extent_of<Rank>(size_[0], size_[1], size_[2]), rows_.view().pitch()};
  }

  [[nodiscard]] std::string differs_from(const volume& expected, number tolerance = 0) const {
    return rows_.differs_from(expected.rows, tolerance);
  }
  void write(const volume& values) const { rows_.write(values.rows); }
  [[nodiscard]] bool guards_intact() const { return rows_.guards_intact(); }
  [[nodiscard]] volume read() const { return {size_, rows_.read()}; }

 private:
  triple size_;
  buffer<T> rows_;
};

struct scenario {
  reference::dice dice;
  triple size;
  reference::six_sides sides;
  layouts where;

  [[nodiscard]] sk::borders border() const { return borders_from(sides); }
  volume values(number low, number high, int channels = 1) { return dice.values(size, channels, low, high); }
};

struct allowed {
  bool valid = true, fixed = true, any_wrap = true, flips = true;
};

// The GPU has time for more of them.
template <class Visit>
void for_each_scenario(int count, triple most, allowed kinds, const Visit& visit) {
  require_gpu();
  for (int seed = 0; seed < count * (on_gpu ? 3 : 1); ++seed) {
    scenario each{reference::dice(static_cast<unsigned>(seed)), {}, {}, {}};
    each.size = each.dice.size_up_to(most);
    each.sides = each.dice.sides(kinds.valid, kinds.fixed, kinds.any_wrap && seed % 4 == 0);
    if (seed % 2 == 1) each.where = every_layout[each.dice.between(1, 6)];
    if (!kinds.flips) each.where.src.flipped = each.where.dst.flipped = false;
    INFO("seed " << seed << ": " << reference::text_of(each.size, each.sides));
    visit(each);
  }
}

// Checks that call(dst) gives `answer`, or takes only an empty dst if there is none.
template <class T, int Rank, class Call>
void expect_field(const volume& answer, layout where, const Call& call, number tolerance = 0) {
  const field<T, Rank> dst(answer.size, where);
  if (answer.rows.values.empty()) {
    call(dst.view());
    const field<T, Rank> one_output(triple{1, 1, 1});
    CHECK(refusal([&] { call(one_output.view()); }).rfind("border::valid leaves no output", 0) == 0);
  } else {
    call(dst.view());
    CHECK(dst.differs_from(answer, tolerance) == "");
  }
}

// The number that `surroundings::place` gives.
template <class Window>
__host__ __device__ int place_of(const Window& in) {
  const sk::point at = in.position();
  return static_cast<int>(at.x + 2 * at.y + 3 * (at.z + at.item));
}

inline bool is_one_pass(const sk::launch_plan& plan) {
  return plan.launches.size() == 1 && plan.scratch_bytes == 0 && plan.split == nullptr;
}

}  // namespace test
