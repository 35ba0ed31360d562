// The graph kernel gives what the engines for single stages give, on other pixel types, shifts and layouts.
#include "support/graphs.cuh"

namespace {

using namespace test;

struct minus {
  template <class First, class Second>
  __host__ __device__ auto operator()(First a, Second b) const {
    return a - b;
  }
};

template <class In, class Out, class Graph, class Source>
void check_fused(const Graph& graph, const Source& source_of) {
  for_each_scenario(5, {400, 80, 1}, {}, [&](scenario& each) {
    const field<In, 2> pixels(each.values(0, 200, channels_of<In>), each.where.src);
    const auto src = source_of(pixels.view());
    const sk::extent<2> size = sk::output_extent(graph, src, each.border());
    std::vector<volume> results;
    fused_and_apart([&](const auto& where) {
      const field<Out, 2> dst(triple{size.width, size.height, 1}, each.where.dst);
      sk::apply(graph, src, dst.view(), each.border(), where);
      results.push_back(dst.read());
      CHECK(dst.differs_from(results[0]) == "");
    });
  });
}

}  // namespace

TEST_CASE("a graph takes halves and colour") {
  const auto alone = [](const auto& image) { return sk::zip(image); };
  check_fused<__half, __half>(
      sk::fork(sk::pick<0>, sk::sobel_x{} | sk::as<__half> | sk::median<3>{}) | sk::map(minus{}), alone);
  check_fused<uchar4, uchar4>(sk::fork(skew{}, sk::laplacian{}) | sk::map(minus{}), alone);
}

TEST_CASE("a graph takes shifted and transposed sources") {
  check_fused<u8, int>(sk::fork(exchange{}, sk::pick<1>) | sk::map(mix{}) | skew{}, [](const auto& image) {
    const auto columns = sk::strided_view(image.data(), {image.height(), image.width()}, {image.pitch(), 1});
    return sk::zip(sk::shifted(columns, {3, -2}), sk::shifted(columns, {-7, 1}));
  });
}
