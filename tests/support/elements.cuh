// Seeded random tables of up to three dimensions, and plain references for what is taken under them.
#pragma once

#include <numeric>

#include "support/spaced.cuh"

namespace test {

inline constexpr number gap = std::numeric_limits<number>::quiet_NaN();

struct random_element {
  triple size{};
  std::vector<int> values;  // the centre's is not 0

  random_element(reference::dice& dice, triple least, triple most, long low, long high) {
    for (std::size_t axis = 0; axis < 3; ++axis) size[axis] = dice.between(least[axis], most[axis]);
    for (long i = 0; i < size[0] * size[1] * size[2]; ++i) values.push_back(static_cast<int>(dice.between(low, high)));
    values.begin()[(size[2] / 2 * size[1] + size[1] / 2) * size[0] + size[0] / 2] = static_cast<int>(high);
  }

  [[nodiscard]] sk::extent<2> flat() const { return {size[0], size[1]}; }
  [[nodiscard]] sk::extent<3> deep() const { return {size[0], size[1], size[2]}; }
  [[nodiscard]] long count() const {
    return std::count_if(values.begin(), values.end(), [](int value) { return value != 0; });
  }

  // of(terms) gets term(neighbour, value) of each tap, unless that is NaN. A step of -1 turns the element round.
  [[nodiscard]] rule model(const std::function<number(number, int)>& term, const std::function<number(numbers&)>& of,
                           triple step = {1, 1, 1}) const {
    rule all{{}, [=, *this](const surroundings& in) {
               numbers terms;
               for (long i = 0; i < size[0] * size[1] * size[2]; ++i) {
                 const number each =
                     term(in((i % size[0] - size[0] / 2) * step[0], (i / size[0] % size[1] - size[1] / 2) * step[1],
                             (i / size[0] / size[1] - size[2] / 2) * step[2]),
                          values.begin()[i]);
                 if (!std::isnan(each)) terms.push_back(each);
               }
               return terms.empty() ? gap : of(terms);
             }};
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const std::size_t turned = step[axis] < 0 ? 1 : 0;
      all.reach[2 * axis + turned] = size[axis] / 2 * std::abs(step[axis]);
      all.reach[2 * axis + 1 - turned] = (size[axis] - 1) / 2 * std::abs(step[axis]);
    }
    return all;
  }
};

inline number under_mask(number neighbour, int value) { return value != 0 ? neighbour : gap; }

inline rule weighted(const random_element& weights, triple step = {1, 1, 1}) {
  return weights.model([](number value, int weight) { return value * weight; },
                       [](numbers& terms) { return std::accumulate(terms.begin(), terms.end(), number{0}); }, step);
}

// With gaps, the rank keeps its share of the values.
inline rule ranked(const random_element& element, long rank, triple apart = {1, 1, 1}, number mark = gap) {
  return element.model([=](number value, int on) { return value == mark ? gap : under_mask(value, on); },
                       [=, count = element.count()](numbers& values) {
                         const auto nth =
                             values.begin() + (2 * rank + 1) * (values.end() - values.begin()) / (2 * count);
                         std::nth_element(values.begin(), nth, values.end());
                         return *nth;
                       },
                       apart);
}

// This is the image whose pixel i is 37 i mod 101.
inline image thirty_sevens() {
  image made{6, 5, 1, {}};
  for (int i = 0; i < 30; ++i) made.values.push_back(37 * i % 101);
  return made;
}

// It tries the planner's choice and the host.
template <class In, class Out, int Rank, class Functor>
void expect_volume(const Functor& functor, const volume& input, const volume& answer, const scenario& each,
                   number tolerance = 0) {
  const field<In, Rank> src(input, each.where.src);
  for_each_target<places::usual>([&](const auto& where) {
    expect_field<Out, Rank>(
        answer, each.where.dst, [&](auto dst) { sk::apply(functor, src.view(), dst, each.border(), where); },
        tolerance);
  });
}

}  // namespace test
