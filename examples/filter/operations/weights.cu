#include "filter/operation.cuh"

namespace {

// Dividing the sum, rather than each weight, keeps whole weights exact up to the one rounding.
struct divide {
  using reach = sk::radius<0, 0>;
  double divisor;
  sk::rect sums;  // round them, border::fixed leaves the source's pixels

  template <class Window>
  __host__ __device__ double operator()(Window in) const {
    return sums.contains(in.position()) ? in(0, 0) / divisor : in(0, 0);
  }
};

operation make(const options& chosen, const picture& input) {
  const weight_table& table = chosen.weights;
  const sk::extent<2> size(table.width, table.values.size() / table.width);
  const auto sum = chosen.op == "convolve" ? sk::convolve(table.values, size) : sk::correlate(table.values, size);
  const bool fixed = chosen.border == "fixed";
  const sk::extent<2> lost = fixed ? sk::extent<2>(size.width - 1, size.height - 1) : sk::extent<2>{};
  const sk::rect sums(before_centre(lost.width, chosen), before_centre(lost.height, chosen),
                      static_cast<sk::index_t>(input.width) - lost.width,
                      static_cast<sk::index_t>(input.height) - lost.height);
  return operation::of_mean(sum | divide{chosen.divisor, sums});
}

const offer offered({"correlate", "convolve"}, make);

}  // namespace
