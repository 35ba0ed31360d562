// The plans of the everyday calls on models of other cards. They are committed, and STENCILKIT_RECORD=1 writes them
// anew.
#include <sstream>

#include "support/plans.cuh"

using namespace test;

namespace {

struct card {
  const char* name;
  int multiprocessors, most_warps;
  sk::index_t shared_per_block, reserved;  // a multiprocessor has their sum, and each block takes the second too

  // Registers hold eight warps of any kernel, so they are left out.
  [[nodiscard]] sk::index_t resident_warps(const sk::kernel_launch& launch) const {
    const sk::index_t blocks = (shared_per_block + reserved) / std::max<sk::index_t>(launch.shared_bytes + reserved, 1);
    return std::min<sk::index_t>(std::min<sk::index_t>(blocks, 16) * (launch.threads / 32), most_warps);
  }
};

const card cards[] = {{"A100", 108, 64, 163L * 1024, 1024},
                      {"RTX 4090", 128, 48, 99L * 1024, 1024},
                      {"Orin", 16, 48, 163L * 1024, 1024},
                      {"T4", 40, 32, 64L * 1024, 0}};

template <class T, class Functor>
void add_plans(std::ostream& log, const std::string& call, const Functor& functor) {
  for (const card& each : cards)
    for (const sk::extent<2> size : {sk::extent<2>(1920, 1080), {4001, 3001}, {8192, 8192}}) {
      const sk::detail::executor<emulated_device> where{{each.shared_per_block, each.multiprocessors, 1}, {}};
      const sk::borders border = sk::border::reflect_101;
      const sk::launch_plan plan = sk::plan(functor, buffer_at<T>(1, size),
                                            buffer_at<T>(2, sk::output_extent(functor, size, border)), border, where);
      const std::string name = call + ", " + sk::detail::size_text(size) + ", " + each.name;
      INFO(name << ": " << plan);
      for (const sk::kernel_launch& launch : plan.launches) CHECK(each.resident_warps(launch) >= 8);
      if (size.width == 4001) continue;
      log << name << "\n ";
      for (const sk::kernel_launch& launch : plan.launches)
        log << ' ' << launch.engine << ": " << launch.blocks << " blocks of " << launch.threads << " threads in "
            << launch.shared_bytes << " shared bytes;";
      log << '\n';
    }
}

template <class T>
void add_calls(std::ostream& log, const std::string& type) {
  for (const int radius : {4, 8, 12})
    add_plans<T>(log, "a Gaussian of " + std::to_string(2 * radius + 1) + " taps, " + type, sk::gaussian(radius / 4.0));
  add_plans<T>(log, "5x5 weights, " + type, sk::correlate(std::vector(25, 1.0F), {5, 5}));
  add_plans<T>(log, "box(15), " + type, sk::box(15));
  add_plans<T>(log, "pyramid_down, " + type, sk::pyramid_down{});
  add_plans<T>(log, "erode(5), " + type, sk::erode(5));
  add_plans<T>(log, "erode under a disk of 11, " + type, sk::erode(sk::disk(5)));
  add_plans<T>(log, "opening(3), " + type, sk::opening(3));
  add_plans<T>(log, "median(7), " + type, sk::median(7));
  add_plans<T>(log, "gaussian<5> | sobel, " + type, sk::gaussian<5>(1.1) | sk::sobel{});
}

}  // namespace

TEST_CASE("the plans on other cards keep eight warps resident, and are the recorded ones") {
  std::ostringstream log;
  add_calls<u8>(log, "u8");
  add_calls<uchar3>(log, "uchar3");
  add_calls<u16>(log, "u16");
  add_calls<float>(log, "float");
  add_calls<float3>(log, "float3");
  add_calls<double>(log, "double");
  expect_recorded(log.str(), STENCILKIT_TESTS_DIR "/plan/card_plans.txt");
}
