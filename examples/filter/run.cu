#include <algorithm>
#include <chrono>
#include <sstream>
#include <stencilkit/measure.cuh>

#include "common/gpu.cuh"
#include "filter/alpha.hpp"
#include "filter/operation.cuh"
#include "filter/run.hpp"

namespace {

sk::borders border_named(const std::string& name, double outside = 0) {
  using namespace sk::border;
  for (const sk::border_mode mode : {replicate, reflect, reflect_101, wrap, valid, fixed})
    if (name == sk::name(mode)) return mode;
  return constant(outside);
}

template <class Work>
double wall_seconds(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

template <class Printable>
std::string text_of(const Printable& value) {
  std::ostringstream text;
  text << value;
  return text.str();
}

sk::strategy_kind strategy_named(const std::string& name) {
  using kind = sk::strategy_kind;
  for (const kind each : {kind::grid_stride, kind::tile, kind::texture})
    if (name == sk::name(each)) return each;
  return kind::automatic;
}

// These two make one call, and add its times to `result`.
template <class Pixel>
void on_cpu(const pixel_filter<Pixel>& filter, filter_call<Pixel> call, outcome& result) {
  call.strategy = sk::strategy_kind::host;
  result.device = "CPU";
  if (result.plan.empty()) result.plan = text_of(filter.plan_on_host(call));
  result.seconds += wall_seconds([&] { filter.apply(call); });
}

// With `tune`, the call on the colours picks the strategy for alpha too.
template <class Pixel>
void on_gpu(const pixel_filter<Pixel>& filter, filter_call<Pixel>& in_host_memory, bool tune, outcome& result) {
  const device_image<Pixel> input(in_host_memory.src.extent()), output(in_host_memory.dst.extent());
  result.transfer_seconds += wall_seconds([&] { copy(in_host_memory.src, input.view); });

  std::optional<sk::texture<Pixel>> texture;
  const auto run = [&](sk::strategy_kind strategy, const auto& where) {
    if (strategy == sk::strategy_kind::texture && !texture) texture.emplace(input.view);
    filter.apply({input.view, output.view, in_host_memory.border, strategy, nullptr, texture ? &*texture : nullptr,
                  where.with(sk::strategy::automatic)});
  };
  if (tune && result.variants.empty()) {
    using namespace sk::strategy;
    using kind = sk::strategy_kind;
    constexpr kind kinds[] = {kind::automatic, kind::grid_stride, kind::tile, kind::texture};
    const auto table = sk::tune([&](const auto& where) { run(where.kind, where); }, nullptr,
                                sk::variant_list(automatic, grid_stride, tile, sk::strategy::texture));
    result.variants = text_of(table);
    in_host_memory.strategy = kinds[table.rows[0].index];
  }

  const sk::measurement time = sk::measure([&](const auto& where) { run(in_host_memory.strategy, where); }, nullptr);
  result.device = "GPU, " + time.device;
  if (result.plan.empty()) result.plan = text_of(time.plan);
  result.seconds += time.seconds;
  result.transfer_seconds += wall_seconds([&] { copy(output.view, in_host_memory.dst); });
}

// `values` has `channels` for each pixel of `input`. This gives those of the pixels that have outputs.
std::vector<std::uint16_t> kept_part(const std::vector<std::uint16_t>& values, std::size_t channels,
                                     const picture& input, const picture& output, const options& chosen) {
  const auto before = [&](std::size_t lost) {
    return static_cast<std::size_t>(before_centre(static_cast<sk::index_t>(lost), chosen));
  };
  const std::size_t left = before(input.width - output.width), top = before(input.height - output.height);
  std::vector<std::uint16_t> part;
  for (std::size_t y = 0; y < output.height && !values.empty(); ++y)
    std::copy_n(&values[((y + top) * input.width + left) * channels], output.width * channels,
                std::back_inserter(part));
  return part;
}

template <class Sample>
class runner {
 public:
  // The result starts with the input's alpha, and no samples.
  runner(const sample_filters<Sample>& filters, const picture& input, const options& chosen, processor where)
      : size_(input.width, input.height),
        kept_(filters.grey.output_extent(size_, border_named(chosen.border))),
        strategy_(strategy_named(chosen.strategy)),
        chosen_(chosen),
        where_(where) {
    if (kept_.width == 0)
      throw std::runtime_error("--border valid leaves no output: the filter does not fit in a picture of " +
                               std::to_string(input.width) + "x" + std::to_string(input.height));
    const auto width = static_cast<std::size_t>(kept_.width), height = static_cast<std::size_t>(kept_.height);
    result.image = {width, height, input.channels, input.maxval, {}, {}, input.ascii, input.display};
    result.image.alpha = kept_part(input.alpha, 1, input, result.image, chosen);
  }

  // `from` has one sample for each pixel, or three. `outside` is the value of a constant border.
  std::vector<Sample> run(const sample_filters<Sample>& filters, std::vector<Sample> from, const reporter& report,
                          double outside = 0) {
    const bool is_grey = from.size() == static_cast<std::size_t>(size_.width * size_.height);
    std::vector<Sample> to(result.image.width * result.image.height * (is_grey ? 1 : 3));
    if (is_grey) run_on_pixels(filters.grey, from, to, report, outside);
    else run_on_pixels(filters.rgb, from, to, report, outside);
    result.bytes += (from.size() + to.size()) * sizeof(Sample);
    return to;
  }

  // The library saturates to the sample's type, and a file's maxval may be lower.
  void store(const std::vector<Sample>& samples) {
    const auto white = static_cast<std::uint16_t>(result.image.maxval);
    result.image.samples.resize(samples.size());
    std::transform(samples.begin(), samples.end(), result.image.samples.begin(),
                   [&](Sample each) { return std::min(sk::saturate<std::uint16_t>(each), white); });
  }

  outcome result;

 private:
  template <class Pixel>
  void run_on_pixels(const pixel_filter<Pixel>& filter, std::vector<Sample>& from, std::vector<Sample>& to,
                     const reporter& report, double outside) {
    filter_call<Pixel> call{{reinterpret_cast<Pixel*>(from.data()), size_},
                            {reinterpret_cast<Pixel*>(to.data()), kept_},
                            border_named(chosen_.border, outside),
                            strategy_,
                            report};
    if (where_ == processor::cpu) on_cpu(filter, call, result);
    else if constexpr (has_kernels) on_gpu(filter, call, chosen_.tune, result);
    else refuse_without_kernels();
    strategy_ = call.strategy;
  }

  sk::extent<2> size_, kept_;
  sk::strategy_kind strategy_;
  const options& chosen_;
  processor where_;
};

template <class Sample>
outcome run_on_samples(const sample_filters<Sample>& filters, const picture& input, const options& chosen,
                       processor where, const reporter& report) {
  runner<Sample> job(filters, input, chosen, where);
  job.store(job.run(filters, {input.samples.begin(), input.samples.end()}, report));
  return std::move(job.result);
}

operation operation_for(const options& chosen, const picture& input) {
  const auto found = operations().find(chosen.op);
  if (found == operations().end()) throw std::runtime_error("this program was built without " + chosen.op);
  return found->second(chosen, input);
}

outcome run_on_colours(const picture& input, const options& chosen, processor where, const reporter& report) {
  const operation filter = operation_for(chosen, input);
  return input.is_16_bit() ? run_on_samples(filter.deep, input, chosen, where, report)
                           : run_on_samples(filter.shallow, input, chosen, where, report);
}

// The filtered product of colour and alpha is divided by the mean alpha. Doubles hold a box's sums of those products
// exactly, so the CPU and the GPU agree whatever their order.
outcome run_weighted_by_alpha(const picture& input, const options& chosen, double total_weight, processor where,
                              const reporter& report) {
  const auto channels = static_cast<std::size_t>(input.channels);
  const double colour_share = input.channels / (input.channels + 1.0);
  const sample_filters<double> filters = operation_for(chosen, input).weighted;
  runner<double> job(filters, input, chosen, where);

  std::vector<double> colours(input.samples.begin(), input.samples.end());
  for (std::size_t i = 0; i < colours.size(); ++i) colours[i] *= input.alpha[i / channels];
  colours = job.run(filters, std::move(colours), [&](double share) { report(share * colour_share); });

  options as_mean = chosen;
  as_mean.divisor = total_weight;
  // A constant border is opaque black, as it is round a picture with no alpha.
  const std::vector<double> mean_alpha = job.run(
      operation_for(as_mean, input).weighted, {input.alpha.begin(), input.alpha.end()},
      [&](double share) { report(colour_share + share * (1 - colour_share)); }, input.opaque());

  // Where the weights reach nothing that shows, a pixel has only its own colour to go by.
  const std::vector<std::uint16_t> own = kept_part(input.samples, channels, input, job.result.image, chosen);
  for (std::size_t i = 0; i < colours.size(); ++i) {
    const double alpha = mean_alpha[i / channels];
    colours[i] = alpha > 0 ? colours[i] / alpha : own[i] * total_weight / chosen.divisor;
  }
  job.store(colours);
  return std::move(job.result);
}

}  // namespace

outcome run_filter(const picture& input, const options& chosen, processor where, const reporter& report) {
  if (!has_transparency(input)) return run_on_colours(input, chosen, where, report);
  if (const auto total_weight = total_weight_of_mean(chosen))
    return run_weighted_by_alpha(input, chosen, *total_weight, where, report);
  return run_on_colours(without_hidden_colours(input, chosen.op), chosen, where, report);
}
