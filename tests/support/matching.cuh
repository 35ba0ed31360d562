// A score against the reference, in every place that it compiles kernels for anyway.
#pragma once

#include <cmath>
#include <stencilkit/match.cuh>

#include "support/match_reference.hpp"
#include "support/sweep.cuh"

namespace test {

inline constexpr number not_a_number = std::numeric_limits<number>::quiet_NaN();
inline reference::border valid_sides() { return every_border()[5]; }

// As wide as an H100, so that the emulator too gets short tiles and shared taps.
inline auto wide_device() {
  auto where = device();
#if !STENCILKIT_TEST_ON_GPU
  where.device.multiprocessors = 132;
#endif
  return where;
}

// Calls visit(where). The planner gives small problems short tiles; forcing its strategy gives them the tall ones.
template <sk::strategy_kind Tall, class Visit>
void for_each_match_target(const Visit& visit) {
  require_gpu();
  const auto named = [&](const char* place, const auto& where) {
    INFO("on " << place);
    visit(where);
  };
  named("auto", wide_device());
  named(sk::name(Tall), device().with(sk::variant_tag<Tall>{}));
  if constexpr (!on_gpu) named("the host", sk::host);
}

inline constexpr auto by_tensor = sk::strategy_kind::tensor, by_tile = sk::strategy_kind::tile;

struct match_case {
  image input, pattern, mask = {};
  reference::border sides = valid_sides();
  bool full = false;
  layouts where = {};
};

// The buffers of one case.
template <class In, class Out, bool Masked = false>
struct match_buffers {
  const match_case& asked;
  buffer<In> input{asked.input, asked.where.src}, pixels{asked.pattern, asked.where.dst};
  buffer<u8> mask{Masked ? asked.mask : flat(1, 1, 1), asked.where.src};

  explicit match_buffers(const match_case& one) : asked(one) {}

  [[nodiscard]] auto pattern() const {
    if constexpr (Masked) return sk::masked(pixels.view(), mask.view());
    else return pixels.view();
  }

  template <class Score, class Source, class Where>
  [[nodiscard]] image scores(const Score& score, const Source& source, const image& shape, const Where& where) const {
    const buffer<Out> map(shape.width, shape.height, asked.where.dst);
    const sk::borders sides = borders_from(asked.sides);
    if (asked.full) sk::match(score, source, pattern(), map.view(), sk::border::full(sides), where);
    else sk::match(score, source, pattern(), map.view(), sides, where);
    return map.result();
  }
};

// The tolerance is relative to the answer, or to 1 if that is more.
inline std::string first_mismatch(image found, const image& answer, number tolerance) {
  for (std::size_t i = 0; i < std::min(found.values.size(), answer.values.size()); ++i)
    if (std::fabs(found.values[i] - answer.values[i]) <= tolerance * std::max(std::fabs(answer.values[i]), number{1}))
      found.values[i] = answer.values[i];
  return reference::first_difference(found, answer);
}

template <class In, class Out, sk::strategy_kind Tall, bool Masked = false, class Score>
void expect_scores(const Score& score, const match_case& asked, const image& answer, number tolerance = 0) {
  require_gpu();
  const match_buffers<In, Out, Masked> buffers{asked};
  for_each_match_target<Tall>([&](const auto& where) {
    CHECK(first_mismatch(buffers.scores(score, buffers.input.view(), answer, where), answer, tolerance) == "");
  });
}

template <class Out>
image reference_scores(reference::score model, const match_case& asked) {
  return stored_as<Out>(reference::match(model, asked.input, asked.pattern, asked.mask, asked.sides, asked.full));
}

// Calls visit(case) for awkward sizes, borders and layouts, in pairs.
template <class In, bool Masked = false, class Visit>
void for_each_match_case(const Visit& visit, values range = values::of<scalar_of<In>>()) {
  struct shape {
    long width, height, pattern_width, pattern_height;
    int border;  // of every_border(), or 10 more for the full output
  };
  const shape shapes[] = {{1, 1, 1, 1, 5},      {5, 4, 5, 4, 5},     {9, 7, 2, 3, 7},     {9, 7, 4, 2, 12},
                          {11, 6, 3, 6, 8},     {6, 5, 6, 5, 17},    {270, 4, 1, 2, 3},   {150, 45, 17, 9, 5},
                          {160, 13, 18, 11, 5}, {40, 37, 33, 35, 5}, {140, 3, 131, 2, 5}, {5, 150, 3, 141, 5},
                          {131, 35, 3, 2, 4},   {20, 6, 7, 4, 11}};
  unsigned turn = 0;
  for (const shape& each : shapes) {
    const auto random = [&](long width, long height) {
      return reference::random_image(width, height, channels_of<In>, range.low, range.high, range.step,
                                     turn + static_cast<unsigned>(width));
    };
    match_case asked{random(each.width, each.height),
                     random(each.pattern_width, each.pattern_height),
                     {},
                     every_border()[each.border % 10],
                     each.border >= 10,
                     every_layout[turn % std::size(every_layout)]};
    if (Masked) asked.mask = reference::random_image(each.pattern_width, each.pattern_height, 1, 0, 200, 100, turn);
    INFO("case " << turn << ": " << each.pattern_width << "x" << each.pattern_height << " on " << each.width << "x"
                 << each.height);
    visit(asked);
    ++turn;
  }
}

template <class In, class Out, sk::strategy_kind Tall, bool Masked = false, class Score>
void sweep_match(const Score& score, reference::score model, number tolerance = 0) {
  require_gpu();
  for_each_match_case<In, Masked>([&](const match_case& asked) {
    expect_scores<In, Out, Tall, Masked>(score, asked, reference_scores<Out>(model, asked), tolerance);
  });
}

// A match_result between guards.
template <class T>
struct result_buffer {
  buffer<std::int64_t> words{3, 1};

  [[nodiscard]] sk::match_result<T>* pointer() const {
    return reinterpret_cast<sk::match_result<T>*>(words.view().data());
  }

  // x, y and the score.
  [[nodiscard]] numbers read() const {
    numbers values = words.result().values;
    const auto bits = static_cast<std::int64_t>(values[2]);
    T score{};
    std::memcpy(&score, &bits, sizeof score);
    values[2] = static_cast<number>(score);
    return values;
  }
};

// The words of some match_result<double> become their x, y and score.
inline image as_results(image words) {
  for (std::size_t i = 2; i < words.values.size(); i += 3)
    words.values[i] = sk::detail::bit_copy<double>(static_cast<std::int64_t>(words.values[i]));
  return words;
}

// x, y and the score of the first of the least.
inline numbers first_least(const image& scores) {
  const long place = std::min_element(scores.values.begin(), scores.values.end()) - scores.values.begin(),
             row = place / scores.width;
  return {static_cast<number>(place % scores.width), static_cast<number>(row), scores.values[place]};
}

}  // namespace test
