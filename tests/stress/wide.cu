#include <stencilkit/fft.cuh>
#include <stencilkit/tensor.cuh>

#include "stress/trial.cuh"
#include "support/elements.cuh"

namespace test {
namespace {

std::string rank_in_volume(trial& each) {
  const volume input = each.source<u16>({40, 10, 5}, {}, harshness::range_ends);
  const random_element element(each.dice, {1, 1, 1}, {9, 4, 3}, each.dice.between(0, 1), 1);
  const long rank = each.dice.between(0, element.count() - 1);
  return try_field<u16, u16, 3>(each, sk::rank(sk::mask(element.values, element.deep()), rank), input,
                                reference::apply(ranked(element, rank), {input}, each.sides));
}

std::string opened(trial& each) {
  const volume input = each.source<u8>({90, 24, 1}, {}, harshness::range_ends);
  const random_element element(each.dice, {1, 1, 1}, {7, 6, 1}, 0, 1);
  const std::vector<rule> rules{element.model(under_mask, reference::least),
                                element.model(under_mask, reference::greatest, {-1, -1, -1})};
  return try_field<u8, u8, 2>(each, sk::opening(sk::mask(element.values, element.flat())), input,
                              reference::apply_in_turn(rules, {input}, each.sides));
}

std::string weights_in_volume(trial& each) {
  const volume input = each.source<short>({50, 12, 5}, {}, harshness::range_ends);
  const random_element weights(each.dice, {1, 1, 1}, {5, 3, 4}, -9, 9);
  return try_field<short, int, 3>(each, sk::correlate(weights.values, weights.deep()), input,
                                  reference::apply(weighted(weights), {input}, each.sides));
}

// The sums are whole, and an FFT's error on bytes is far below a half.
std::string transformed(trial& each) {
  const volume input = each.source<u8>({60, 12, 1}, {}, harshness::range_ends);
  const random_element weights(each.dice, {4, 3, 1}, {9, 6, 1}, -4, 4);
  return try_field<u8, int, 2>(each, sk::by_fft(sk::correlate(weights.values, weights.flat())), input,
                               reference::apply(weighted(weights), {input}, each.sides));
}

std::string on_tensor_cores(trial& each) {
  const volume input = each.source<u8>({70, 16, 1}, {}, harshness::range_ends);
  const int across = each.between(1, 20), down = each.between(1, 2);
  const rule blur = reference::separable(reference::gaussian(across / 3.0L, across).values,
                                         reference::gaussian(down / 3.0L, down).values, {1});
  return try_field<u8, u8, 2>(each, sk::on_tensor_cores(sk::gaussian({across / 3.0, down / 3.0}, {across, down})),
                              input, reference::apply(blur, {input}, each.sides), 1);
}

}  // namespace

std::vector<job> wide_jobs() {
  return {{"a rank under a mask, in a volume of uint16", 1, rank_in_volume},
          {"an opening of bytes under a mask", 1, opened},
          {"dense weights in a volume of int16", 1, weights_in_volume},
          {"correlate by FFT", 1, transformed},
          {"a Gaussian on tensor cores", 1, on_tensor_cores}};
}

}  // namespace test
