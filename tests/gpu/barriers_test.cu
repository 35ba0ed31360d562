// Every barrier of the kernels, and every wait for copies, is both needed and enough.
#include <catch2/catch_test_macros.hpp>
#include <filesystem>
#include <fstream>
#include <map>
#include <random>
#include <stencilkit/fft.cuh>
#include <stencilkit/match.cuh>
#include <stencilkit/reduce.cuh>
#include <stencilkit/tensor.cuh>

#include "gpu/fiber_device.cuh"

namespace sk = stencilkit;
namespace fibers = test::fibers;

namespace {

using u8 = std::uint8_t;
using bytes = std::vector<u8>;

template <int X, int Y, int Z = 0>
struct corners {
  using reach = sk::radius<X, Y, Z>;
  template <class Window>
  __host__ __device__ int operator()(Window in) const {
    return in(-X, -Y, -Z) + 2 * in(X, Y, Z) - in(X, -Y, 0);
  }
};

struct fade {
  using reach = sk::radius<1, 1>;
  template <class Window>
  __host__ __device__ int operator()(Window in) const {
    return sk::min(in(0, 0), sk::max(in(1, -1), in(-1, 1)));
  }
};

struct is_same {
  __host__ __device__ bool operator()(int before, int after) const { return before == after; }
};

struct total {
  __host__ __device__ int operator()(int a, int b) const { return a + b; }
};

template <class T, int Rank>
class noise {
 public:
  explicit noise(sk::extent<Rank> size) : size_(size), values_(size.width * size.height * size.depth) {
    std::mt19937 random(static_cast<unsigned>(values_.size()));
    for (T& value : values_)
      for (int c = 0; c < sk::detail::channels_of<T>; ++c)
        reinterpret_cast<sk::detail::scalar_of<T>*>(&value)[c] = static_cast<u8>(random());
  }

  sk::view<T, Rank> view() { return {values_.data(), size_}; }
  [[nodiscard]] bytes contents() const {
    return {reinterpret_cast<const u8*>(values_.data()), reinterpret_cast<const u8*>(values_.data() + values_.size())};
  }

 private:
  sk::extent<Rank> size_;
  std::vector<T> values_;
};

// A call gives the bytes of its results: with the usual emulator, whose threads take turns, or on fibers.
struct call {
  const char* name;
  bytes expected;
  std::function<bytes()> on_fibers;
};

template <class Run, class... Options>
call call_of(const char* name, const Run& run, const Options&... options) {
  const auto on = [=](auto device) {
    const sk::detail::executor<decltype(device)> plain{device, {}};
    if constexpr (sizeof...(Options) == 0) return run(plain);
    else return run(plain.with(options...));
  };
  return {name, on(test::emulated_device{}), [=] { return on(test::fiber_device{}); }};
}

template <class In, class Out = In, int Rank = 2, class Functor, class... Options>
call applying(const char* name, const Functor& functor, sk::extent<Rank> size, const Options&... options) {
  const auto run = [=](const auto& where) {
    noise<In, Rank> src(size);
    noise<Out, Rank> dst(size);
    sk::apply(functor, src.view(), dst.view(), sk::border::reflect, where);
    return dst.contents();
  };
  return call_of(name, run, options...);
}

template <class T, class Score, class... Options>
call matching(const char* name, const Score& score, sk::extent<2> size, const Options&... options) {
  const auto run = [=](const auto& where) {
    noise<T, 2> image(size), pattern({12, 5});
    noise<float, 2> scores({size.width - 11, size.height - 4});
    sk::match(score, image.view(), pattern.view(), scores.view(), where);
    return scores.contents();
  };
  return call_of(name, run, options...);
}

const std::vector<call>& all_calls() {
  namespace strategy = sk::strategy;
  constexpr auto one_block = strategy::tile.with({1, 128});
  const std::vector taps{1, 2, 3, -4, 5, 6, -7, 8, 9};
  const auto summing = [](const auto& where) {
    noise<int2, 3> src({8, 600, 2});
    noise<int2, 1> sums(2);
    sk::reduce(corners<1, 1>{}, sk::batch(src.view()), sums.view().data(), sk::border::wrap, where);
    return sums.contents();
  };
  const auto searching = [](const auto& where) {
    noise<u8, 2> image({100, 20});
    sk::match_result<double> best{};
    sk::best_match(sk::score::sad, image.view(), image.view().crop({50, 0, 8, 4}), &best, where);
    return bytes{static_cast<u8>(best.x), static_cast<u8>(best.y)};
  };
  const auto ranking = [](const auto& where) {
    noise<u8, 2> image({300, 40});
    sk::match_result<double> best[3]{};
    sk::best_matches(sk::score::sad, image.view(), image.view().crop({270, 34, 4, 2}), 3, 20, best, where);
    return bytes{static_cast<u8>(best[1].x), static_cast<u8>(best[1].y), static_cast<u8>(best[2].x)};
  };
  const auto transforming = [](const auto& where) {
    noise<float, 2> image({800, 7}), pattern({700, 6});
    noise<int, 2> scores({101, 2});
    sk::match(sk::score::ssd, image.view(), pattern.view(), scores.view(), where);
    return scores.contents();
  };
  const auto transposing = [](const auto& where) {
    noise<int, 2> src({70, 90}), dst({90, 70});
    sk::apply(corners<1, 1>{}, sk::strided_view(src.view().data(), {90, 70}, {280, 4}), dst.view(), sk::border::wrap,
              where);
    return dst.contents();
  };
  const auto weighing_channels = [](const auto& where) {
    constexpr int samples = 700, channels = 8;
    noise<u8, 1> src(samples * channels), dst(samples * channels);
    const auto recording = [](auto& all) {
      return sk::strided_view(all.view().data(), +samples, {channels}).with_channels(channels, 1);
    };
    sk::apply(sk::correlate(std::vector<float>(9, 0.125F), {9, 1}), recording(src), recording(dst), sk::border::reflect,
              where);
    return dst.contents();
  };
  const auto shifting = [](const auto& where) {
    noise<int, 2> src({380, 80}), dst({380, 80});
    const auto search = sk::over_shifts({{0, 0}, {3, 1}}, sk::pick<1> | corners<1, 1>{}, sk::argmax{});
    sk::apply(search, sk::zip(src.view(), src.view()), dst.view(), sk::border::reflect, where);
    return dst.contents();
  };
  const auto matching_blocks = [](const auto& where) {
    noise<int, 2> src({300, 70}), dst({300, 70});
    const auto stereo = sk::over_shifts(sk::rect(-2, 0, 3, 1), sk::map(total{}) | sk::box(3), sk::argmin{});
    sk::apply(stereo, sk::zip(src.view(), src.view()), dst.view(), sk::border::reflect, where);
    return dst.contents();
  };
  const auto listing = [](const auto& where) {
    noise<int, 2> src({200, 30}), dst({200, 30});
    const sk::view<int, 2> from = src.view(), to = dst.view();
    sk::apply(corners<1, 1>{}, sk::device_list(&from, 1, {60, 10}), sk::device_list(&to, 1, {60, 10}),
              sk::border::reflect, where);
    return dst.contents();
  };
  const auto settling = [](const auto& where) {
    noise<u8, 2> a({70, 40}), b({70, 40});
    sk::iterate_outcome outcome{};
    static_cast<void>(
        sk::iterate(fade{}, sk::until_unchanged(12, &outcome), a.view(), b.view(), sk::border::reflect, where));
    bytes result = a.contents();
    result.push_back(static_cast<u8>(outcome.steps));
    return result;
  };
  const auto stepping = [](const auto& where) {
    noise<u8, 2> a({70, 8}), b({70, 8});
    static_cast<void>(sk::iterate(fade{}, sk::until(is_same{}, 2), a.view(), b.view(), sk::border::reflect, where));
    return a.contents();
  };
  static const std::vector<call> calls{
      call_of("steps that skip nothing", stepping),
      call_of("steps until nothing changes", settling),
      applying<int>("a graph",
                    sk::fork(sk::pick<0>, sk::separable(corners<1, 0>{}, corners<0, 1>{})) | sk::map(total{}),
                    {150, 30}),
      call_of("shifts", shifting),
      call_of("shifts of a box", matching_blocks),
      call_of("a list with a small bound", listing),
      applying<int>("tiles", corners<2, 2>{}, {160, 40}, one_block),
      applying<int>("tiles of unaligned rows", corners<2, 2>{}, {139, 20}, strategy::tile),
      applying<int, int, 3>("tiles of slices", sk::correlate(taps, {3, 3}), {64, 40, 2}, one_block),
      applying<int>("a chain in tiles", corners<1, 1>{} | corners<2, 1>{}, {100, 40}, one_block),
      applying<int>("a fold in tiles", sk::correlate(taps, {9, 1}), {140, 40}, one_block),
      applying<int>("a march", sk::separable(taps, taps), {160, 80}),
      applying<u8>("a march of bytes", sk::box(15), {192, 70}),
      applying<int>("a narrow image", sk::separable(taps, taps), {21, 200}),
      applying<u8>("strips", sk::box(3), {300, 9}),
      applying<int, int, 3>("small images", corners<1, 1>{}, {13, 21, 9}),
      applying<u8>("chords", sk::erode(5) | sk::dilate(3), {100, 50}, strategy::tile),
      applying<u8>("a rank", sk::rank(4, 5), {40, 9}),
      applying<u8>("a rank whose lanes share a window", sk::rank(sk::disk(19), 500), {4, 2}),
      applying<u8>("histograms", sk::rank(21, 100), {128, 20}),
      applying<int, int, 3>("weights with depth", sk::correlate(taps, {3, 1, 3}), {40, 9, 2}),
      applying<u8, float>("an FFT", sk::by_fft(sk::correlate(taps, {3, 3})), {100, 9}),
      applying<u8, u8, 3>("a blur of small images", sk::box({7, 7}), {13, 21, 9}),
      applying<u8>("tensor cores", sk::on_tensor_cores(sk::gaussian(1)), {96, 20}),
      call_of("the three best matches", ranking),
      call_of("a match by FFT", transforming),
      applying<u8>("running sums", sk::box(41), {900, 6}),
      applying<int>("a scan, and long runs", sk::erode({131, 3}), {1400, 2}),
      applying<u8, float>("the totals of segments", sk::box({15001, 1}), {4000, 1}),
      applying<int>("a pipeline", corners<1, 1>{} | corners<1, 1>{}, {400, 24}),
      applying<uchar3>("a pipeline on odd rows, with no shuffle", corners<0, 1>{} | corners<0, 1>{}, {401, 50}),
      applying<int, int, 3>("a pipeline in a volume", corners<1, 1, 1>{} | corners<1, 1, 1>{}, {40, 40, 6}),
      call_of("a packed copy", transposing, strategy::grid_stride),
      call_of("a table of weights", weighing_channels),
      call_of("sums", summing, strategy::tile),
      call_of("sums by one block", summing, one_block),
      call_of("the best match, by one block", searching, sk::grid{1, 128}),
      matching<u8>("sad", sk::score::sad, {160, 50}, one_block),
      matching<uchar2>("sad of two channels", sk::score::sad, {160, 40}, strategy::tile),
      matching<u8>("a correlation coefficient", sk::score::correlation_coefficient_normalized, {160, 40}, one_block)};
  return calls;
}

const fibers::schedule schedules[] = {{false, true, {}}, {true, false, {}}, {false, false, {}}, {true, true, {}}};

// These are the lines of the headers at which a kernel body waits.
std::set<std::string> sites_in_headers() {
  std::set<std::string> sites;
  for (const char* folder : {"engines", "memory"})
    for (const auto& file :
         std::filesystem::recursive_directory_iterator(STENCILKIT_INCLUDE_DIR "/stencilkit/" + std::string(folder))) {
      std::ifstream lines(file.path());
      int number = 1;
      for (std::string line; std::getline(lines, line); ++number)
        for (const char* wait : {".sync();", ".sync_warp();", "finish_copies();"})
          if (line.find(wait) != std::string::npos) sites.insert(fibers::name_of({file.path().c_str(), number}));
    }
  return sites;
}

}  // namespace

TEST_CASE("the kernels are right in either order of their threads, and wrong without any one of their barriers") {
  std::map<const call*, std::set<std::string>> sites_of;
  for (const call& each : all_calls())
    for (const fibers::schedule& order : schedules) {
      INFO(each.name << (order.descending ? ", descending" : "") << (order.late_copies ? ", with late copies" : ""));
      fibers::use(order, sites_of[&each]);
      REQUIRE((each.on_fibers() == each.expected));
    }

  const auto is_missed = [&](const std::string& site) {
    for (fibers::schedule order : schedules)
      for (auto& [each, sites] : sites_of) {
        order.deleted = site;
        fibers::use(order, sites);
        if (sites.count(site) != 0 && each->on_fibers() != each->expected) return true;
      }
    return false;
  };
  const std::set<std::string> sites = sites_in_headers();
  REQUIRE(sites.size() > 20);
  for (const std::string& site : sites) {
    INFO("without " << site);
    CHECK(is_missed(site));
  }
}
