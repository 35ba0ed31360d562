// An array in any layout. Every element between its own holds a guard value.
#pragma once

#include "support/fields.cuh"

namespace test {

// It lists x, y, z and the channels, from the densest axis to the sparsest.
using axis_order = std::array<int, 4>;
inline constexpr axis_order interleaved{3, 0, 1, 2}, planar{0, 1, 3, 2}, column_major{3, 1, 0, 2}, fortran{3, 2, 1, 0};

struct scattering {
  axis_order order;
  bool is_dense = true;  // along the densest axis that has several elements, and so upwards
};

inline scattering any_scattering(reference::dice& dice) {
  axis_order order = interleaved;
  for (std::size_t i = 0; i < 3; ++i)
    std::swap(order[i], order[static_cast<std::size_t>(dice.between(static_cast<long>(i), 3))]);
  return {order, dice.between(0, 1) == 0};
}

template <class Scalar>
class scattered {
 public:
  scattered(reference::dice& dice, triple size, int channels, scattering how)
      : counts_{size[0], size[1], size[2], channels}, memory_(lay_out(dice, how), 1) {
    memory_.write(flat(memory_.view().width(), 1, guard));
  }
  scattered(reference::dice& dice, const volume& values, scattering how)
      : scattered(dice, values.size, values.rows.channels, how) {
    memory_.write(spread(values));
  }

  // With one channel in the array, or several that lie side by side in T.
  template <int Rank, class T = Scalar>
  [[nodiscard]] sk::strided_view<T, Rank> view() const {
    auto* const first = reinterpret_cast<T*>(memory_.view().data() + first_);
    if constexpr (Rank == 1) return {first, counts_[0], {bytes(0)}};
    else if constexpr (Rank == 2) return {first, {counts_[0], counts_[1]}, {bytes(0), bytes(1)}};
    else return {first, {counts_[0], counts_[1], counts_[2]}, {bytes(0), bytes(1), bytes(2)}};
  }
  template <int Rank, int Count = sk::any_channels>
  [[nodiscard]] auto channels() const {
    if constexpr (Count == sk::any_channels) return view<Rank>().with_channels(counts_[3], bytes(3));
    else return view<Rank>().template with_channels<Count>(bytes(3));
  }

  [[nodiscard]] std::string differs_from(const volume& expected) const {
    return memory_.differs_from(spread(expected));
  }

 private:
  static constexpr number guard = 113;

  [[nodiscard]] long bytes(std::size_t axis) const { return steps_[axis] * long{sizeof(Scalar)}; }

  // This returns how many elements the layout spans. Half of the layouts have no padding.
  long lay_out(reference::dice& dice, scattering how) {
    const bool is_tight = dice.between(0, 1) == 0;
    long span = how.is_dense ? 1 : dice.between(1, 3);
    bool is_first = true;
    for (const int axis : how.order) {
      const auto i = static_cast<std::size_t>(axis);
      const bool is_packed = how.is_dense && (is_first || (axis != 3 && span == counts_[3] && steps_[3] == 1));
      if (!is_packed && !is_tight) span += dice.between(0, 3);
      const bool flips = !is_packed && !is_tight && dice.between(0, 2) == 0;
      steps_[i] = flips ? -span : span;
      if (flips) first_ += std::max(counts_[i] - 1, 0L) * span;
      span *= std::max(counts_[i], 1L);
      is_first = is_first && counts_[i] <= 1;
    }
    return span;
  }

  [[nodiscard]] image spread(const volume& values) const {
    image all = flat(memory_.view().width(), 1, guard);
    long index = 0;
    for (const number value : values.rows.values) {
      long place = first_, rest = index++;
      for (const std::size_t axis : {3U, 0U, 1U, 2U}) {
        place += rest % counts_[axis] * steps_[axis];
        rest /= counts_[axis];
      }
      all.values[static_cast<std::size_t>(place)] = value;
    }
    return all;
  }

  std::array<long, 4> counts_, steps_{};
  long first_ = 0;
  buffer<Scalar> memory_;
};

}  // namespace test
