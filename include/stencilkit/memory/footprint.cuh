// These find out whether two arrays share bytes, whatever their strides.
#pragma once

#include <stencilkit/core/array_ref.cuh>
#include <stencilkit/core/strided_view.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// The bytes that a view's elements occupy.
struct footprint {
  static constexpr int rank = 4;  // x, y, z and the channels

  index_t origin, element_bytes;
  index_t counts[rank], steps[rank];

  template <class T, int Rank>
  explicit footprint(const view<T, Rank>& image)
      : origin(reinterpret_cast<std::intptr_t>(image.data())),
        element_bytes(sizeof(T)),
        counts{image.width(), image.height(), image.depth(), 1},
        steps{element_bytes, image.pitch(), image.slice_pitch(), 0} {}

  template <class T, int Rank, int Channels>
  explicit footprint(const strided_view<T, Rank, Channels>& image)
      : origin(reinterpret_cast<std::intptr_t>(image.data())),
        element_bytes(sizeof(T)),
        counts{image.width(), image.height(), image.depth(), image.channels()},
        steps{image.stride(0), image.stride(1), image.stride(2), image.channel_stride()} {}

  [[nodiscard]] STENCILKIT_INLINE index_t elements() const { return counts[0] * counts[1] * counts[2] * counts[3]; }
  [[nodiscard]] bool empty() const { return counts[0] == 0 || counts[1] == 0 || counts[2] == 0 || counts[3] == 0; }

  [[nodiscard]] index_t begin() const {
    index_t lowest = origin;
    for (int i = 0; i < rank; ++i) lowest += stencilkit::min((counts[i] - 1) * steps[i], 0);
    return lowest;
  }
  [[nodiscard]] index_t end() const {
    index_t highest = origin;
    for (int i = 0; i < rank; ++i) highest += stencilkit::max((counts[i] - 1) * steps[i], 0);
    return highest + element_bytes;
  }

  // Each element of one has the place of the same element of the other.
  friend bool operator==(const footprint& a, const footprint& b) {
    bool equal = a.origin == b.origin && a.element_bytes == b.element_bytes;
    for (int i = 0; i < rank; ++i)
      equal &= a.counts[i] == b.counts[i] && (a.steps[i] == b.steps[i] || a.counts[i] == 1);
    return equal;
  }
};

// These are the sums of some multiples of each step, plus anything up to `slack`.
class sums_of_steps {
 public:
  explicit sums_of_steps(index_t slack) : slack_(slack) {}

  // The steps stay in falling order.
  void add(index_t step, index_t most) {
    if (step == 0 || most == 0) return;
    int place = 0;
    while (place < count_ && terms_[place].step > step) ++place;
    if (place == count_ || terms_[place].step != step) {
      for (int i = count_++; i > place; --i) terms_[i] = terms_[i - 1];
      terms_[place] = {step, 0};
    }
    terms_[place].most += most;
  }

  [[nodiscard]] bool include(index_t target) {
    for (; count_ > 0 && terms_[count_ - 1].step <= slack_ + 1; --count_) slack_ += terms_[count_ - 1].span();
    return include_from(0, target);
  }

 private:
  struct term {
    index_t step, most;
    [[nodiscard]] index_t span() const { return step * most; }
  };

  // The smaller steps leave few multiples of the first to try, and a common divisor rules out interleaved arrays.
  // NOLINTNEXTLINE(misc-no-recursion): once for each term
  [[nodiscard, gnu::cold, gnu::noinline]] bool include_from(int first, index_t target) const {
    if (first == count_) return target <= slack_;
    const index_t step = terms_[first].step;
    index_t rest = slack_, divisor = step;
    for (int i = first + 1; i < count_; ++i) {
      rest += terms_[i].span();
      divisor = common_divisor(divisor, terms_[i].step);
    }
    if (target % divisor > slack_) return false;
    for (index_t k = stencilkit::min(target / step, terms_[first].most); k >= 0 && target - k * step <= rest; --k)
      if (include_from(first + 1, target - k * step)) return true;
    return false;
  }

  term terms_[2 * footprint::rank] = {};
  int count_ = 0;
  index_t slack_;
};

// A shared byte lies some steps after the first of one, and some steps before the last of the other.
[[gnu::cold, gnu::noinline]] inline bool share_a_byte(const footprint& a, const footprint& b) {
  sums_of_steps distances(a.element_bytes + b.element_bytes - 2);
  for (const footprint* each : {&a, &b})
    for (int i = 0; i < footprint::rank; ++i) distances.add(stencilkit::abs(each->steps[i]), each->counts[i] - 1);
  return distances.include(b.end() - 1 - a.begin());
}

[[gnu::noinline]] inline bool overlap(const footprint& a, const footprint& b) {
  return !a.empty() && !b.empty() && b.begin() < a.end() && a.begin() < b.end() && share_a_byte(a, b);
}

inline bool overlap(array_ref<footprint> fields, const footprint& other) {
  for (const footprint& each : fields)  // NOLINT(readability-use-anyofallof): <algorithm> would slow every build
    if (overlap(each, other)) return true;
  return false;
}

// Two elements that share a byte differ along some last axis, so its first layer then meets the others.
inline bool overlaps_itself(footprint all) {
  for (int i = footprint::rank - 1; i >= 0; --i) {
    footprint others = all;
    others.origin += all.steps[i];
    --others.counts[i];
    all.counts[i] = 1;
    if (overlap(all, others)) return true;
  }
  return false;
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
