// Template matching.
#include <stencilkit/match.cuh>

#include "matching.cuh"

namespace {

using namespace bench;

template <class T, class Score, sk::strategy_kind Kind = sk::strategy_kind::automatic>
void add_map(const matching<T>& of, Score score, sk::variant_tag<Kind> strategy = {}) {
  add(of.work, sk::name(Kind), [=](turn at, cudaStream_t stream) {
    sk::match(score, of.image(at), of.pattern(at), of.scores(at), sk::on(stream).with(strategy));
  });
}

void add_best(const matching<u8>& of) {
  add(of.work, "auto", [=](turn at, cudaStream_t stream) {
    auto* const best = reinterpret_cast<sk::match_result<float>*>(at.output);
    sk::best_match(sk::score::ssd_normalized, of.image(at), of.pattern(at), best, stream);
  });
}

// The pattern serves as its own mask, and random bytes are rarely 0.
void add_masked(const matching<u8>& of) {
  add_copy(of.work);
  add(of.work, "auto", [=](turn at, cudaStream_t stream) {
    sk::match(sk::score::ssd_normalized, of.image(at), sk::masked(of.pattern(at), of.pattern(at)), of.scores(at),
              stream);
  });
}

void add_regions() {
  const auto one = regions(1), ten = regions(10);
  add(one.work, "auto", [=](turn at, cudaStream_t stream) {
    sk::match(sk::score::ssd_normalized, one.region(at, 0), one.pattern(at), one.region_scores(at, 0), stream);
  });
  add(ten.work, "auto", [=](turn at, cudaStream_t stream) {
    sk::match_item<u8, float> items[10];
    for (int i = 0; i < 10; ++i) items[i] = {ten.region(at, i), ten.pattern(at, i), ten.region_scores(at, i)};
    sk::match(sk::score::ssd_normalized, items, stream);
  });
}

}  // namespace

void bench::add_match_rows() {
  for (const int taps : pattern_sides) {
    add_map(matching<u8>("ssd", taps), sk::score::ssd_normalized);
    add_map(matching<u8>("correlation", taps), sk::score::correlation);
  }
  add_map(matching<u8>("ssd", 32), sk::score::ssd_normalized, sk::strategy::tile);
  add_map(matching<float>("ssd", 32), sk::score::ssd_normalized);
  add_map(matching<u8>("sad", 32), sk::score::sad);
  add_copy(matching<uchar3>("coefficient", 32, "_u8x3").work);
  add_map(matching<uchar3>("coefficient", 32, "_u8x3"), sk::score::correlation_coefficient_normalized);
  add_masked(matching<u8>("masked", 32));
  add_best(matching<u8>("best", 32));
  add_regions();
}
