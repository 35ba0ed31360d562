#include "strategies.cuh"

namespace {

using namespace bench;

template <int Size>
void add_filter(const workload& work) {
  add_strategies<float>(work, sk::correlate<Size, Size>(filter_weights(Size).data()));
}

}  // namespace

void bench::add_filter_rows() {
  add_filter<3>(filter3_f32());
  add_filter<5>(filter5_f32());
  add_filter<7>(filter7_f32());
  add_against_copy<u8>(square<u8>("filter7"), sk::correlate<7, 7>(filter_weights(7).data()));
}
