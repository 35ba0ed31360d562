// The search for one pixel type.
#pragma once

#include <algorithm>
#include <iomanip>
#include <sstream>
#include <stencilkit/match.cuh>

#include "common/gpu.cuh"
#include "match/search.hpp"

// A program usually names its score, as in sk::best_match(sk::score::ssd, ...). Each score compiles kernels of its own,
// so this one, which offers them all, chooses among those that have the same result type inside a score of its own.
struct whole_score {
  using needs = sk::sums<sk::sum::products, sk::sum::squares>;
  bool correlation;  // negated, so that the least is best; else ssd

  template <class Sums>
  __host__ __device__ std::int64_t operator()(const Sums& of) const {
    return correlation ? -of.products : of.image_squares + of.pattern_squares - 2 * of.products;
  }
};

struct real_score {
  using needs = sk::sums<sk::sum::products, sk::sum::squares, sk::sum::values>;
  enum class kind : unsigned char { ssd_normalized, correlation_normalized, coefficient, coefficient_normalized } which;

  template <class Sums>
  __host__ __device__ __noinline__ double operator()(Sums of) const {
    if (which == kind::correlation_normalized) return -sk::score::correlation_normalized_t{}(of);
    if (which == kind::coefficient) return -sk::score::correlation_coefficient_t{}(of);
    if (which == kind::coefficient_normalized) return -sk::score::correlation_coefficient_normalized_t{}(of);
    of.squared_differences = whole_score{false}(of);
    return sk::score::ssd_normalized_t{}(of);
  }
};

// Channels that the picture lacks are 0, which adds nothing to any score.
template <class Pixel>
struct host_image {
  std::vector<Pixel> pixels;
  sk::view<const Pixel, 2> view;

  explicit host_image(const picture& from)
      : pixels(from.width * from.height), view(pixels.data(), {from.width, from.height}) {
    const auto channels = static_cast<std::size_t>(from.channels);
    for (std::size_t i = 0; i < from.samples.size(); ++i) {
      auto& sample = pixels[i / channels][static_cast<int>(i % channels)];
      sample = static_cast<std::decay_t<decltype(sample)>>(from.samples[i]);
    }
  }
};

template <class Pixel, bool Masked>
class searcher {
 public:
  explicit searcher(const search& asked)
      : asked_(asked), image_(asked.image), pattern_(asked.pattern), mask_(pattern_.pixels.size(), 1) {
    std::transform(asked.pattern.alpha.begin(), asked.pattern.alpha.end(), mask_.begin(),
                   [](auto alpha) { return alpha != 0; });
  }

  finding run() {
    using kind = real_score::kind;
    const std::string& name = asked_.score;
    if (name == "sad") run<std::int64_t>(sk::score::sad, 1);
    else if (name == "ssd" || name == "correlation")
      run<std::int64_t>(whole_score{name != "ssd"}, name == "ssd" ? 1 : -1);
    else if (name == "ssd_normalized") run<double>(real_score{kind::ssd_normalized}, 1);
    else if (name == "correlation_normalized") run<double>(real_score{kind::correlation_normalized}, -1);
    else
      run<double>(real_score{name == "correlation_coefficient" ? kind::coefficient : kind::coefficient_normalized}, -1);
    return found_;
  }

 private:
  template <class Number, class Score>
  void run(const Score& score, int sign) {
    const sk::view<const std::uint8_t, 2> mask(mask_.data(), pattern_.view.extent());
    const sk::extent<2> size(image_.view.width() - mask.width() + 1, image_.view.height() - mask.height() + 1);
    std::vector<Number> all(asked_.wants_map ? static_cast<std::size_t>(size.width * size.height) : 0);
    const sk::view<Number, 2> map(all.data(), size);
    std::vector<sk::match_result<Number>> best(
        static_cast<std::size_t>(std::min(asked_.count, size.width * size.height)));

    if (!asked_.on_gpu) {
      found_.device = "CPU";
      enqueue(score, image_.view, pattern_.view, mask, map, best.data(), best.size(),
              sk::host.with_progress(asked_.report));
    } else if constexpr (!has_kernels) {
      refuse_without_kernels();
    } else {
      found_.device = gpu_name();
      const device_image<Pixel> image(image_.view), pattern(pattern_.view);
      const device_image<std::uint8_t> device_mask(mask);
      const device_image<Number> scores(asked_.wants_map ? size : sk::extent<2>(1, 1));
      const device_image<std::uint8_t> result(sk::extent<2>(best.size() * sizeof best[0], 1));
      enqueue(score, image.view, pattern.view, device_mask.view, scores.view,
              static_cast<decltype(best.data())>(result.memory.get()), best.size(), nullptr);
      if (asked_.wants_map) copy(scores.view, map);
      sk::check(cudaMemcpy(best.data(), result.memory.get(), best.size() * sizeof best[0], cudaMemcpyDefault),
                "the search failed");
    }

    if (asked_.wants_map && best.size() == 1) {
      const auto least = std::min_element(all.begin(), all.end());
      best[0] = {(least - all.begin()) % size.width, (least - all.begin()) / size.width, *least};
    }
    for (const Number each : all) found_.map.push_back(sign * static_cast<double>(each) + 0);  // + 0 turns -0 into 0
    for (const auto& each : best) {
      if (each.x < 0) break;
      std::ostringstream text;
      text << std::setprecision(9) << sign * each.score + 0;
      found_.places.push_back({static_cast<std::size_t>(each.x), static_cast<std::size_t>(each.y), text.str(),
                               sign * static_cast<double>(each.score)});
    }
  }

  template <class Score, class Number, class Where>
  void enqueue(const Score& score, sk::view<const Pixel, 2> image, sk::view<const Pixel, 2> pixels,
               [[maybe_unused]] sk::view<const std::uint8_t, 2> mask, sk::view<Number, 2> map,
               sk::match_result<Number>* best, std::size_t count, const Where& where) {
    const auto pattern = [&] {
      if constexpr (Masked) return sk::masked(pixels, mask);
      else return pixels;
    }();
    std::ostringstream plan;
    if (asked_.wants_map) plan << sk::plan_match(score, image, pattern, map, where);
    else if (count > 1) plan << sk::plan_match(score, image, pattern, count, asked_.distance, best, where);
    else plan << sk::plan_match(score, image, pattern, best, where);

    if (asked_.wants_map) sk::match(score, image, pattern, map, where);
    if (count > 1) sk::best_matches(score, image, pattern, count, asked_.distance, best, where);
    else if (!asked_.wants_map) sk::best_match(score, image, pattern, best, where);
    found_.plan = plan.str();
  }

  const search& asked_;
  host_image<Pixel> image_, pattern_;
  std::vector<std::uint8_t> mask_;
  finding found_;
};
