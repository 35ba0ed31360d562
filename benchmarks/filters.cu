#include "strategies.cuh"

void bench::add_filter_rows() {
  add_strategies<float>("filter3_f32", sk::correlate<3, 3>(filter_weights(3).data()));
  add_strategies<float>("filter5_f32", sk::correlate<5, 5>(filter_weights(5).data()));
  add_strategies<float>("filter7_f32", sk::correlate<7, 7>(filter_weights(7).data()));
  add_automatic<u8>("filter7_u8", sk::correlate<7, 7>(filter_weights(7).data()));
}
