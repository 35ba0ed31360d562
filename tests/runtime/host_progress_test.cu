// A call on the CPU that reports its progress gives the same results as one that does not.
#include <numeric>
#include <stencilkit/reduce.cuh>
#include <thread>

#include "support/sweep.cuh"

using namespace test;

namespace {

struct progress_log {
  std::vector<double> shares;

  auto where() {
    return sk::host.with_progress([this, caller = std::this_thread::get_id()](double share) {
      REQUIRE(std::this_thread::get_id() == caller);
      shares.push_back(share);
    });
  }

  // The log is empty again afterwards.
  void require_rise_to_1() {
    REQUIRE((!shares.empty() && shares.front() > 0 && shares.back() == 1));
    CHECK(std::adjacent_find(shares.begin(), shares.end(), std::greater_equal<>{}) == shares.end());
    shares.clear();
  }
};

}  // namespace

TEST_CASE("progress rises to 1 over a call's passes, and changes no result") {
  const auto chain = sk::laplacian{} | sk::sobel_x{};
  progress_log log;
  for (unsigned seed = 0; seed < 12; ++seed) {
    std::minstd_rand dice(seed + 1);
    const long width = 1 + static_cast<long>(dice() % 40), height = 1 + static_cast<long>(dice() % 150);
    INFO(width << "x" << height);
    const image input = reference::random_image(width, height, 1, -9, 9, 1, seed);
    const buffer<int> src(input);
    const buffer<int> plain(width, height), reported(width, height);

    sk::apply(chain, src.view(), plain.view(), sk::border::wrap, sk::host);
    sk::apply(chain, src.view(), reported.view(), sk::border::wrap, log.where());
    CHECK(reported.result().values == plain.result().values);
    log.require_rise_to_1();

    long sum = 0;  // NOLINT(misc-const-correctness): reduce writes it
    sk::reduce(sk::as<int>, src.view(), &sum, sk::border::wrap, log.where());
    CHECK(sum == std::accumulate(input.values.begin(), input.values.end(), number{0}));
    log.require_rise_to_1();
  }
}

TEST_CASE("the upload of weights is no progress") {
  std::vector<float> from(1024, 1), to(from.size());
  const auto wide = sk::correlate(std::vector<float>(1000, 1), {1000, 1});
  const sk::view<float, 2> src(from.data(), {1, 1024}), dst(to.data(), {1, 1024});
  REQUIRE(sk::plan(wide, src, dst, sk::border::wrap, sk::host).launches.size() == 2);
  progress_log log, without_upload;
  sk::apply(wide, src, dst, sk::border::wrap, log.where());
  sk::apply(sk::correlate(std::vector<float>(3, 1), {3, 1}), src, dst, sk::border::wrap, without_upload.where());
  CHECK(log.shares == without_upload.shares);
  log.require_rise_to_1();
}

TEST_CASE("a report that throws stops the call") {
  std::vector<int> from(4096, 1), to(from.size());
  const auto stop = sk::host.with_progress([](double /*share*/) { throw std::runtime_error("stopped"); });
  CHECK_THROWS_AS(
      sk::apply(sk::as<int>, sk::view(from.data(), {1, 4096}), sk::view(to.data(), {1, 4096}), sk::border::wrap, stop),
      std::runtime_error);
  CHECK((to.front() == 1 && to.back() == 0));
}
