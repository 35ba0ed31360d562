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

// These two filter one plane, and add its times to `result`.
template <class Sample>
void on_cpu(const plane_filter<Sample>& filter, plane_call<Sample> call, outcome& result) {
  call.strategy = sk::strategy_kind::host;
  result.device = "CPU";
  result.plan = text_of(filter.plan_on_host(call));
  result.seconds += wall_seconds([&] { filter.apply(call); });
}

// With `tune`, the first plane picks the strategy for all.
template <class Sample>
void on_gpu(const plane_filter<Sample>& filter, plane_call<Sample>& in_host_memory, bool tune, outcome& result) {
  const device_image<Sample> input(in_host_memory.src.extent()), output(in_host_memory.dst.extent());
  result.transfer_seconds += wall_seconds([&] { copy(in_host_memory.src, input.view); });

  std::optional<sk::texture<Sample>> texture;
  const auto run = [&](sk::strategy_kind strategy, const auto& where) {
    if (strategy == sk::strategy_kind::texture && !texture) texture.emplace(input.view);
    filter.apply({input.view, output.view, in_host_memory.border, strategy, texture ? &*texture : nullptr,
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
  result.plan = text_of(time.plan);
  result.seconds += time.seconds;
  result.transfer_seconds += wall_seconds([&] { copy(output.view, in_host_memory.dst); });
}

// It gives the part of `values`, which has one for each pixel of `input`, that has outputs.
template <class T>
std::vector<T> kept_part(const std::vector<T>& values, const picture& input, const picture& output,
                         const options& chosen) {
  const auto before = [&](std::size_t lost) {
    return static_cast<std::size_t>(before_centre(static_cast<sk::index_t>(lost), chosen));
  };
  const std::size_t left = before(input.width - output.width), top = before(input.height - output.height);
  std::vector<T> part;
  for (std::size_t y = 0; y < output.height && !values.empty(); ++y)
    std::copy_n(&values[(y + top) * input.width + left], output.width, std::back_inserter(part));
  return part;
}

template <class Sample>
std::vector<Sample> plane_of(const picture& image, int channel) {
  std::vector<Sample> plane(image.width * image.height);
  for (std::size_t i = 0; i < plane.size(); ++i)
    plane[i] = static_cast<Sample>(image.samples[i * image.channels + channel]);
  return plane;
}

// The library takes interleaved colour too, but planes halve the kernels that this program compiles.
template <class Sample>
class plane_runner {
 public:
  // The result starts with the input's alpha and blank samples.
  plane_runner(const plane_filter<Sample>& filter, const picture& input, const options& chosen, processor where)
      : size_(input.width, input.height),
        kept_(filter.output_extent(size_, border_named(chosen.border))),
        strategy_(strategy_named(chosen.strategy)),
        chosen_(chosen),
        where_(where) {
    const auto width = static_cast<std::size_t>(kept_.width), height = static_cast<std::size_t>(kept_.height);
    result.image = {width, height, input.channels, input.maxval, {}, {}, input.ascii, input.display};
    result.image.samples.resize(width * height * input.channels);
    result.image.alpha = kept_part(input.alpha, input, result.image, chosen);
  }

  // `outside` is the value of a constant border.
  std::vector<Sample> run(const plane_filter<Sample>& filter, std::vector<Sample> from, double outside = 0) {
    std::vector<Sample> to(result.image.width * result.image.height);
    plane_call<Sample> call{{from.data(), size_}, {to.data(), kept_}, border_named(chosen_.border, outside), strategy_};
    if (where_ == processor::gpu) on_gpu(filter, call, chosen_.tune, result);
    else on_cpu(filter, call, result);
    strategy_ = call.strategy;
    result.bytes += (from.size() + to.size()) * sizeof(Sample);
    return to;
  }

  // The library saturates to the sample's type, and a file's maxval may be lower.
  void store(const std::vector<Sample>& plane, int channel) {
    picture& output = result.image;
    const auto white = static_cast<std::uint16_t>(output.maxval);
    for (std::size_t i = 0; i < plane.size(); ++i)
      output.samples[i * output.channels + channel] = std::min(sk::saturate<std::uint16_t>(plane[i]), white);
  }

  outcome result;

 private:
  sk::extent<2> size_, kept_;
  sk::strategy_kind strategy_;
  const options& chosen_;
  processor where_;
};

template <class Sample>
outcome run_planes(const plane_filter<Sample>& filter, const picture& input, const options& chosen, processor where) {
  plane_runner<Sample> planes(filter, input, chosen, where);
  for (int c = 0; c < input.channels; ++c) planes.store(planes.run(filter, plane_of<Sample>(input, c)), c);
  return std::move(planes.result);
}

operation operation_for(const options& chosen, const picture& input) {
  const auto found = operations().find(chosen.op);
  if (found == operations().end()) throw std::runtime_error("this program was built without " + chosen.op);
  return found->second(chosen, input);
}

outcome run_on_colours(const picture& input, const options& chosen, processor where) {
  const operation filter = operation_for(chosen, input);
  return input.is_16_bit() ? run_planes(filter.deep, input, chosen, where)
                           : run_planes(filter.shallow, input, chosen, where);
}

// The filtered product of colour and alpha is divided by the mean alpha. Doubles hold a box's sums of those products
// exactly, so the CPU and the GPU agree whatever their order.
outcome run_weighted_by_alpha(const picture& input, const options& chosen, double total_weight, processor where) {
  options as_mean = chosen;
  as_mean.divisor = total_weight;
  const plane_filter<double> filter = operation_for(chosen, input).weighted;
  plane_runner<double> planes(filter, input, chosen, where);
  // A constant border is opaque black, as it is round a picture with no alpha.
  const std::vector<double> mean_alpha =
      planes.run(operation_for(as_mean, input).weighted, {input.alpha.begin(), input.alpha.end()}, input.opaque());

  for (int c = 0; c < input.channels; ++c) {
    std::vector<double> plane = plane_of<double>(input, c);
    const std::vector<double> own = kept_part(plane, input, planes.result.image, chosen);
    for (std::size_t i = 0; i < plane.size(); ++i) plane[i] *= input.alpha[i];
    plane = planes.run(filter, std::move(plane));
    // Where the weights reach nothing that shows, a pixel has only its own colour to go by.
    for (std::size_t i = 0; i < plane.size(); ++i)
      plane[i] = mean_alpha[i] > 0 ? plane[i] / mean_alpha[i] : own[i] * total_weight / chosen.divisor;
    planes.store(plane, c);
  }
  return std::move(planes.result);
}

}  // namespace

outcome run_filter(const picture& input, const options& chosen, processor where) {
  if (!has_transparency(input)) return run_on_colours(input, chosen, where);
  if (const auto total_weight = total_weight_of_mean(chosen))
    return run_weighted_by_alpha(input, chosen, *total_weight, where);
  return run_on_colours(without_hidden_colours(input, chosen.op), chosen, where);
}
