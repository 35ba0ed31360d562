// How long a call's work takes, and how that compares with a copy.
#pragma once

#include <algorithm>
#include <stencilkit/calls/apply.cuh>
#include <stencilkit/measure/snapshot.cuh>

STENCILKIT_BEGIN_NAMESPACE

enum class cache : unsigned char {
  cold,  ///< it is flushed before each call, as other work would
  warm   ///< calls follow each other on the same buffers
};

struct measure_options {
  stencilkit::cache cache;
  int samples = 0;                ///< 0 takes from 5 to 25, as the work is long or short
  index_t pixels = 0, bytes = 0;  ///< if not 0, these count in place of what the library's calls report

  measure_options(stencilkit::cache state = stencilkit::cache::cold) : cache(state) {}
};

/// Times are in seconds, for one call.
struct measurement {
  std::string device;
  stencilkit::cache cache = stencilkit::cache::cold;
  int samples = 0;
  double seconds = 0;  ///< the median
  double spread = 0;   ///< from the first quartile to the third
  double fastest = 0;
  double enqueue_seconds = 0;     ///< what the host spends to enqueue it, which `seconds` leaves out
  double copy_seconds = 0;        ///< of a copy that moves as many bytes, timed in the same way
  index_t pixels = 0, bytes = 0;  ///< the outputs, and the least that must be read and written for them
  launch_plan plan;

  [[nodiscard]] double pixels_per_second() const { return per_second(static_cast<double>(pixels)); }
  [[nodiscard]] double bytes_per_second() const { return per_second(static_cast<double>(bytes)); }
  /// 1 is the speed of a copy.
  [[nodiscard]] double share_of_copy() const { return per_second(copy_seconds); }

 private:
  [[nodiscard]] double per_second(double amount) const { return seconds > 0 ? amount / seconds : 0; }
};

namespace detail {

template <class... Values>
std::string formatted(const char* format, Values... values) {
  std::string line(static_cast<std::size_t>(std::snprintf(nullptr, 0, format, values...)), ' ');
  std::snprintf(line.data(), line.size() + 1, format, values...);
  return line;
}

// Slow work keeps two digits, where a whole number would be 0.
inline std::string percent(double share) { return formatted(share < 0.1 ? "%.2g%%" : "%.0f%%", 100 * share); }

inline std::string place_of(const measurement& time) {
  return time.device + (time.cache == cache::cold ? ", cold cache" : ", warm cache");
}

// Work of the caller's own may take the stream alone.
template <class Call, class Executor>
void invoke_on(const Call& call, const Executor& where) {
  if constexpr (std::is_invocable_v<const Call&, const Executor&>) static_cast<void>(call(where));
  else static_cast<void>(call(where.stream()));
}

template <class Call, class Executor>
call_record record_call([[maybe_unused]] const Call& call, [[maybe_unused]] const Executor& where) {
  call_record notes;
  if constexpr (std::is_invocable_v<const Call&, const Executor&>)
    static_cast<void>(call(Executor{where.device, where.grid, where.given_scratch, &notes}));
  return notes;
}

template <class Device>
class meter {
 public:
  stopwatch<Device> clock;

  meter(const Device& device, const measure_options& options) : clock(device), device_(device), options_(options) {
    if (options.samples < 0 || options.pixels < 0 || options.bytes < 0)
      refuse("the options have ", options.samples, " samples, ", options.pixels, " pixels and ", options.bytes,
             " bytes, but none may be negative");
  }

  // The copy is timed once, for the first call.
  template <class Run>
  measurement measure(const Run& run, const call_record& call) {
    measurement result = time(run);
    result.pixels = options_.pixels != 0 ? options_.pixels : call.pixels;
    result.bytes = options_.bytes != 0 ? options_.bytes : call.bytes;
    result.plan = call.plan;
    if (device_name_.empty()) {
      device_name_ = clock.device_name();
      copy_seconds_ = time_copy(ceil_div<index_t>(result.bytes, 2));
    }
    result.device = device_name_;
    result.copy_seconds = copy_seconds_;
    return result;
  }

 private:
  // A batch of short calls shares the cost of its timing. Its launches must all fit in the stream's queue.
  static constexpr double batch_seconds = 500e-6, total_seconds = 0.1;
  static constexpr index_t most_copied_bytes = index_t{256} << 20;  // beyond it, time is in proportion

  template <class Run>
  measurement time(const Run& run) {
    const estimate first = clock.warm_up(run);
    const bool cold = options_.cache == cache::cold;
    const double each = std::max({first.run, first.enqueue, 1e-6});
    const int calls = cold ? 1 : static_cast<int>(clamp(batch_seconds / each, 1.0, 64.0));
    const int samples =
        options_.samples != 0 ? options_.samples : static_cast<int>(clamp(total_seconds / each, 5.0, 25.0));
    const std::vector<double> seconds = clock.time(run, first, {samples, calls, cold, !cold && calls > 1});

    measurement result;
    result.cache = options_.cache;
    result.samples = samples;
    result.seconds = quantile(seconds, 0.5);
    result.spread = quantile(seconds, 0.75) - quantile(seconds, 0.25);
    result.fastest = seconds.front();
    result.enqueue_seconds = first.enqueue;
    return result;
  }

  double time_copy(index_t bytes) {
    if (bytes == 0) return 0;
    const index_t copied = std::min(bytes, most_copied_bytes);
    const auto from = device_.allocate(copied), to = device_.allocate(copied);
    clock.clear(from.get(), copied);
    return time([&] { clock.copy(to.get(), from.get(), copied); }).seconds * static_cast<double>(bytes) /
           static_cast<double>(copied);
  }

  Device device_;
  measure_options options_;
  std::string device_name_;
  double copy_seconds_ = 0;
};

template <class Functor, class Src, class Dst, class Border>
static auto applying(const Functor& functor, const Src& src, const Dst& dst, const Border& border) {
  static_assert(is_border<Border>,
                "stencilkit: the fourth argument is no border. To time a call other than apply, pass a lambda: "
                "[&](const auto& where) { sk::match(..., where); }");
  return [&]([[maybe_unused]] const auto& where) {
    if constexpr (is_border<Border>) stencilkit::apply(functor, src, dst, border, where);
  };
}

}  // namespace detail

/// Times `call(where)`, which passes `where` on to any of the library's calls: `match`, `iterate`, or several in a row.
/// Other work can use `where.stream()`, or take a cudaStream_t.
///
/// It makes the call many times and waits, so it refuses a stream that is capturing. Afterwards an output holds its
/// result, but a buffer that the library's calls both read and write is as it was before.
template <class Call, class Where>
measurement measure(const Call& call, const Where& where, const measure_options& options = {}) {
  const detail::nvtx_range range("stencilkit::measure");
  return detail::with_executor(where, [&](const auto& on) {
    detail::meter meter(on.device, options);
    const detail::call_record notes = detail::record_call(call, on);
    measurement result;
    const detail::preserved_inputs inputs(on.device, notes);
    inputs.restore_after(meter.clock, [&] {
      result = meter.measure([&] { detail::invoke_on(call, on); }, notes);
      if (inputs.empty()) return;
      inputs.restore();  // the outputs so far come from inputs that earlier calls changed
      detail::invoke_on(call, on);
    });
    return result;
  });
}

/// Times `apply` with these arguments.
template <class Functor, class Src, class Dst, class Border, class Where>
static measurement measure(const Functor& functor, const Src& src, const Dst& dst, const Border& border,
                           const Where& where, const measure_options& options = {}) {
  return stencilkit::measure(detail::applying(functor, src, dst, border), where, options);
}

// This overload only names the mistake.
template <class Functor, class Src, class Dst, class Last, detail::if_ends_wrongly<Functor, Last> = 0>
measurement measure(const Functor& /*functor*/, const Src& /*src*/, const Dst& /*dst*/, const Last& /*last*/) {
  detail::refuse_ending<Last>();
  return {};
}

template <class Traits>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, const measurement& time) {
  out << detail::formatted("%.2f us (spread %.2f us in %d samples)", time.seconds * 1e6, time.spread * 1e6,
                           time.samples);
  if (time.pixels != 0) out << detail::formatted(", %.3g Gpixel/s", time.pixels_per_second() / 1e9);
  if (time.bytes != 0)
    out << detail::formatted(", %.4g GB/s, %s of a copy's speed", time.bytes_per_second() / 1e9,
                             detail::percent(time.share_of_copy()).c_str());
  return out << ", on " << detail::place_of(time);
}

STENCILKIT_END_NAMESPACE
