#include "stress/trial.cuh"

namespace test {
namespace {

namespace by = sk::strategy;

// Mostly small. One in four is long on one axis, for the kernels and the scratch that such sizes get.
reference::table any_shape(trial& each, int longest) {
  int sides[] = {each.between(1, 7), each.between(1, 7)};
  if (each.between(0, 3) == 0) {
    const int axis = each.between(0, 1);
    sides[axis] = each.between(8, longest);
    sides[1 - axis] = each.between(1, 2);
  }
  const int anchor_x = each.between(0, sides[0] - 1);
  return reference::ones(sides[0], sides[1], anchor_x, each.between(0, sides[1] - 1));
}

std::string weighted(trial& each) {
  const reference::table shape = any_shape(each, 40);
  const random_table<float> table(shape.width, shape.height, 0.125, shape.anchor_x, shape.anchor_y);
  return try_apply<float, float>(each, sk::correlate(table.weights, table.size(), table.anchor()),
                                 {reference::correlate(table.model)}, {100, 36, 1}, by::automatic, by::grid_stride);
}

std::string separable(trial& each) {
  const reference::table shape = any_shape(each, 140);
  const random_table<float> row(shape.width, 1, 0.5, shape.anchor_x, 0), column(shape.height, 1, 1, shape.anchor_y, 0);
  return try_apply<short2, short2, harshness::gaps>(
      each, sk::separable(row.weights, column.weights, sk::anchor{shape.anchor_x, shape.anchor_y}),
      {reference::correlate(reference::outer_product(row.model, column.model))}, {70, 30, 1}, by::automatic);
}

std::string mean(trial& each) {
  const reference::table shape = any_shape(each, 70);
  return try_apply<u16, u16>(each, sk::box({shape.width, shape.height}, sk::anchor{shape.anchor_x, shape.anchor_y}),
                             {reference::mean(shape)}, {100, 36, 1}, by::automatic);
}

std::string mean_of_floats(trial& each) {
  const reference::table shape = any_shape(each, 70);
  return try_apply<float, float>(each, sk::box({shape.width, shape.height}, sk::anchor{shape.anchor_x, shape.anchor_y}),
                                 {reference::mean(shape)}, {100, 36, 1}, by::automatic);
}

std::string eroded(trial& each) {
  const reference::table shape = any_shape(each, 90);

  return try_apply<__nv_bfloat16, __nv_bfloat16>(
      each, sk::erode({shape.width, shape.height}, sk::anchor{shape.anchor_x, shape.anchor_y}),
      {reference::gather(shape, reference::least)}, {100, 36, 1}, by::automatic);
}

std::string dilated_under_mask(trial& each) {
  reference::table shape = any_shape(each, 40);
  std::vector<u8> mask;
  for (number& value : shape.values) value = mask.emplace_back(mask.empty() || each.between(0, 3) != 0);
  return try_apply<uchar3, uchar3>(
      each, sk::dilate(mask, {shape.width, shape.height}, sk::anchor{shape.anchor_x, shape.anchor_y}),
      {reference::gather(shape, reference::greatest)}, {150, 36, 1}, by::automatic);
}

std::string median(trial& each) {
  const reference::table shape = any_shape(each, 90);
  return try_apply<float, float>(each,
                                 sk::median({shape.width, shape.height}, sk::anchor{shape.anchor_x, shape.anchor_y}),
                                 {reference::gather(shape, reference::median)}, {100, 36, 1}, by::automatic);
}

}  // namespace

std::vector<job> fold_jobs() {
  return {
      {"correlate on floats", 2, weighted}, {"separable on two channels of int16", 1, separable},
      {"box on uint16", 1, mean},           {"box on floats", 1, mean_of_floats},
      {"erode on bfloat16", 1, eroded},     {"dilate under a mask, on three channels of bytes", 1, dilated_under_mask},
      {"a median of floats", 1, median}};
}

}  // namespace test
