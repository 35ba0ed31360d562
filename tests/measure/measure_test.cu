// What `measure` counts, times and leaves behind.
#include <catch2/matchers/catch_matchers_floating_point.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <sstream>
#include <stencilkit/measure.cuh>

#include "support/nvtx_spy.hpp"
#include "support/streams.cuh"

using namespace test;
using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::StartsWith;
using Catch::Matchers::WithinRel;

namespace {

struct slope {
  using reach = sk::radius<1, 0>;
  template <class Window>
  __host__ __device__ auto operator()(Window in) const {
    return in(1, 0) - in(-1, 0);
  }
};

struct mirrored {
  __host__ __device__ int operator()(int value) const { return 1 - value; }
};

auto here() {
#if STENCILKIT_TEST_ON_GPU
  return sk::on(nullptr).with(sk::strategy::grid_stride);
#else
  return sk::host;
#endif
}

sk::measure_options brief(sk::cache state = sk::cache::warm) {
  sk::measure_options options(state);
  options.samples = 3;
  return options;
}

}  // namespace

TEST_CASE("measure counts what a call moves, names its device, and leaves its result") {
  require_gpu();
  const buffer<u8> src(row_of({1, 2, 4, 8, 16}));
  const buffer<int> dst(3, 1);
  const sk::measurement time = sk::measure(slope{}, src.view(), dst.view(), sk::border::valid, here(), brief());
  CHECK(dst.result().values == numbers{3, 6, 12});
  CHECK((time.pixels == 3 && time.bytes == 5 + 3 * 4 && time.samples == 3 && time.plan.launches.size() == 1));
  CHECK((0 < time.fastest && time.fastest <= time.seconds && time.spread >= 0 && time.copy_seconds > 0));
  CHECK_THAT(time.bytes_per_second() * time.seconds, WithinRel(17.0));
  CHECK_THAT(time.pixels_per_second() * time.seconds, WithinRel(3.0));
  CHECK_THAT(time.device, ContainsSubstring(on_gpu ? "(device 0)" : "CPU ("));

  std::ostringstream text;
  text << time;
  CHECK_THAT(text.str(), ContainsSubstring("of a copy's speed, on " + time.device + ", warm cache"));
}

TEST_CASE("the share of a copy's speed keeps two digits when the work is slow") {
  sk::measurement time;
  time.bytes = 1;
  time.seconds = 1;
  for (const auto& [copy_seconds, printed] : {std::pair{0.00042, " 0.042% "}, {0.0151, " 1.5% "}, {1.02, " 102% "}}) {
    time.copy_seconds = copy_seconds;
    std::ostringstream text;
    text << time;
    CHECK_THAT(text.str(), ContainsSubstring(printed));
  }
}

TEST_CASE("measure puts back an input that the call overwrites") {
  require_gpu();
  const image input = reference::random_image(37, 5, 1, -9, 9, 1, 1);
  const buffer<int> field(input, {1, 2}), other(37, 5);
  sk::measure(sk::map(mirrored{}), field.view(), field.view(), sk::border::wrap, here(), brief(sk::cache::cold));
  CHECK(field.read().values == input.values);

  const auto steps = [&](const auto& where) {
    static_cast<void>(sk::iterate(sk::map(mirrored{}), 3, field.view(), other.view(), sk::border::wrap, where));
  };
  CHECK(sk::measure(steps, here(), brief()).pixels == 3L * 37 * 5);
  CHECK(field.read().values == input.values);

  numbers answer = input.values;
  for (number& value : answer) value = 1 - value;
  for (const int samples : {1, 2}) {  // one of them makes an even number of calls
    sk::measure_options options;
    options.samples = samples;
    sk::measure(
        [&](const auto& where) {
          sk::apply(sk::map(mirrored{}), field.view(), other.view(), sk::border::wrap, where);
          sk::apply(sk::map(mirrored{}), field.view(), field.view(), sk::border::wrap, where);
        },
        here(), options);
    CHECK(other.result().values == answer);
  }

  int calls = 0;
  const auto failing = [&](const auto& where) {
    steps(where);
    if (++calls == 3) throw sk::invalid_argument("the third call");
  };
  CHECK(refusal([&] { sk::measure(failing, here(), brief()); }) == "the third call");
  CHECK(field.read().values == input.values);
}

TEST_CASE("measure refuses what the call would, and bad options") {
  require_gpu();
  const buffer<u8> src(8, 2);
  const buffer<int> dst(8, 2);
  CHECK_THAT(refusal([&] { sk::measure(slope{}, src.view(), dst.view(), sk::border::valid, here()); }),
             StartsWith("dst is 8x2, but border::valid"));
  sk::measure_options options;
  options.samples = -1;
  CHECK(refusal([&] { sk::measure(slope{}, src.view(), dst.view(), sk::border::wrap, here(), options); }) ==
        "the options have -1 samples, 0 pixels and 0 bytes, but none may be negative");
}

#if STENCILKIT_TEST_ON_GPU
namespace {

__global__ void spin(unsigned long long nanoseconds) {
  const auto now = [] {
    unsigned long long time = 0;  // NOLINT(misc-const-correctness): the asm writes it
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
    return time;
  };
  for (const unsigned long long start = now(); now() - start < nanoseconds;) continue;
}

}  // namespace

TEST_CASE("measure times the work, and not its launch", "[timing]") {
  require_gpu();
  const stream own;
  const auto slow_to_launch = [](cudaStream_t on) {
    const auto until = std::chrono::steady_clock::now() + std::chrono::milliseconds(1);
    while (std::chrono::steady_clock::now() < until) continue;
    spin<<<1, 1, 0, on>>>(200'000);
  };
  for (const sk::cache state : {sk::cache::cold, sk::cache::warm}) {
    const sk::measurement time = sk::measure(slow_to_launch, own.handle, state);
    CHECK_THAT(time.fastest, WithinRel(200e-6, 0.05));
    CHECK(time.enqueue_seconds >= 1e-3);
  }
}

TEST_CASE("an image that fits in the cache is faster warm than cold", "[timing]") {
  require_gpu();
  const buffer<u8> src(flat(1024, 1024, 1));
  const buffer<int> dst(1024, 1024);
  const auto seconds = [&](sk::cache state) {
    return sk::measure(slope{}, src.view(), dst.view(), sk::border::wrap, here(), state).fastest;
  };
  CHECK(seconds(sk::cache::warm) < 0.9 * seconds(sk::cache::cold));
}

TEST_CASE("measure and tune refuse a capturing stream, and leave the capture whole") {
  require_gpu();
  const stream captured;
  const buffer<u8> src(row_of({1, 2, 4}));
  const buffer<int> dst(1, 1);
  const auto where = sk::on(captured.handle).with(sk::strategy::grid_stride);
  const auto call = [&](const auto& on) { sk::apply(slope{}, src.view(), dst.view(), sk::border::valid, on); };
  const sk::variant_list one(sk::strategy::grid_stride);

  sk::check(cudaStreamBeginCapture(captured.handle, cudaStreamCaptureModeGlobal));
  const std::string why = "the stream is capturing a graph, but measure and tune must run the work and wait for it";
  CHECK(refusal([&] { sk::measure(call, where); }) == why);
  CHECK(refusal([&] { sk::tune(call, where, one); }) == why);
  CHECK(sk::list_variants(call, where, one).rows.size() == 1);
  call(where);
  with_graph(captured.handle, [](const auto& launch) { launch(); });
  CHECK(dst.result().values == numbers{3});
}
#else
TEST_CASE("measure times the CPU's work") {
  const auto nap = [](const auto& /*where*/) { std::this_thread::sleep_for(std::chrono::milliseconds(2)); };
  const double seconds = sk::measure(nap, sk::host, brief()).fastest;
  CHECK((seconds >= 2e-3 && seconds < 0.2));
}

TEST_CASE("calls are NVTX ranges, which close when they throw") {
  const buffer<u8> src(flat(3, 1, 1));
  const buffer<int> dst(1, 1);
  const auto apply = [&](sk::border_mode border) { sk::apply(slope{}, src.view(), dst.view(), border, sk::host); };
  CHECK(nvtx_ranges_of([&] { apply(sk::border::valid); }) == "stencilkit::apply()");
  CHECK(nvtx_ranges_of([&] { refusal([&] { apply(sk::border::wrap); }); }) == "stencilkit::apply()");
  CHECK_THAT(
      nvtx_ranges_of([&] { sk::measure(slope{}, src.view(), dst.view(), sk::border::valid, sk::host, brief()); }),
      StartsWith("stencilkit::measure(stencilkit::apply()stencilkit::apply()"));
}
#endif
