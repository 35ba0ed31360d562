// A long fold that merges costs two steps and a merge for each output, by the method of van Herk, Gil and Werman.
//
//     |      group      |    next group   |      A group is as long as the window.
//            [ suffix   ][ prefix ]              One output's window ends in the next group.
#pragma once

#include <cstring>
#include <stencilkit/engines/host/rows.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// Along a row each step waits for the last, so vectorised taps are faster for longer.
template <class Fold>
bool merges_along_row(const Fold& fold) {
  return Fold::merges && fold.reach.width() > 12;
}

template <class Fold>
bool merges_down_columns(const Fold& fold) {
  return Fold::merges && fold.reach.height() > 5;
}

// This sets the sums of `count` outputs. `values` starts at the first tap of the first output.
template <class Fold>
void merge_along_row(state_of<Fold>* sums, int count, const Fold& fold, const held_pixel<Fold>* values) {
  run_hot_loop([=] {
    const int taps = fold.reach.width();
    for (int first = 0; first < count; first += taps) {
      const int outputs = stencilkit::min(taps, count - first);
      auto suffix = fold.nothing(), prefix = suffix;
      for (int i = taps - 1; i >= 0; --i) {
        fold.step(suffix, values[first + i], {});
        if (i < outputs) sums[first + i] = suffix;
      }
      for (int i = 1; i < outputs; ++i) {
        fold.step(prefix, values[first + taps - 1 + i], {});
        fold.merge(sums[first + i], prefix);
      }
    }
  });
}

// This does the same for whole rows of outputs, from the top down.
template <class Fold>
struct column_merger {
  const Fold& fold;
  int width, height;
  state_of<Fold>* rows;  // the prefix, and then a suffix for each output of a group

  // This returns the sums of row y. row_at(i) is row i of its taps.
  template <class RowAt>
  [[nodiscard]] const state_of<Fold>* sums_of_row(int y, const RowAt& row_at) const {
    const int taps = fold.reach.height(), place = y % taps;
    if (place == 0) {
      clear();
      for (int i = taps - 1; i >= 0; --i) {
        add(row_at(i));
        if (i < height - y) std::memcpy(suffix(i), rows, width * sizeof *rows);
      }
      clear();
    } else {
      add(row_at(taps - 1));
      run_hot_loop([sums = suffix(place)->of, prefix = rows->of, samples = width * Fold::channels, own = fold.fold] {
        for (int i = 0; i < samples; ++i) sums[i] = own.merge(sums[i], prefix[i]);
      });
    }
    return suffix(place);
  }

 private:
  [[nodiscard]] state_of<Fold>* suffix(int place) const { return rows + index_t{place + 1} * width; }
  void clear() const {
    for (int x = 0; x < width; ++x) rows[x] = fold.nothing();
  }
  void add(const held_pixel<Fold>* values) const {
    run_hot_loop([*this, values] { step_row(rows, values, width, fold, {}); });
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
