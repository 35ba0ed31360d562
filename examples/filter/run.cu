#include <algorithm>
#include <chrono>
#include <sstream>
#include <stencilkit/measure.cuh>

#include "common/gpu.cuh"
#include "filter/operation.cuh"
#include "filter/run.hpp"

namespace {

sk::borders border_named(const std::string& name) {
  using namespace sk::border;
  for (const sk::border_mode mode : {replicate, reflect, reflect_101, wrap, valid, fixed})
    if (name == sk::name(mode)) return mode;
  return constant(0);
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

// The part of `input` that has outputs, with its alpha and blank samples.
picture output_for(const picture& input, sk::extent<2> size, const options& chosen) {
  const auto width = static_cast<std::size_t>(size.width), height = static_cast<std::size_t>(size.height);
  const auto before = [&](std::size_t lost) {
    return static_cast<std::size_t>(before_centre(static_cast<sk::index_t>(lost), chosen));
  };
  const std::size_t left = before(input.width - width), top = before(input.height - height);
  picture output{width, height, input.channels, input.maxval, {}, {}, input.ascii};
  output.samples.resize(width * height * input.channels);
  for (std::size_t y = 0; y < height && !input.alpha.empty(); ++y)
    std::copy_n(&input.alpha[(y + top) * input.width + left], width, std::back_inserter(output.alpha));
  return output;
}

// The library takes interleaved colour too, but planes halve the kernels that this program compiles.
template <class Sample>
outcome run_planes(const plane_filter<Sample>& filter, const picture& input, const options& chosen, processor where) {
  const sk::borders border = border_named(chosen.border);
  const sk::extent<2> size(input.width, input.height), kept = filter.output_extent(size, border);
  outcome result;
  picture& output = result.image = output_for(input, kept, chosen);

  std::vector<Sample> from(input.width * input.height), to(output.width * output.height);
  plane_call<Sample> call{{from.data(), size}, {to.data(), kept}, border, strategy_named(chosen.strategy)};
  for (int c = 0; c < input.channels; ++c) {
    for (std::size_t i = 0; i < from.size(); ++i) from[i] = static_cast<Sample>(input.samples[i * input.channels + c]);
    if (where == processor::gpu) on_gpu(filter, call, chosen.tune, result);
    else on_cpu(filter, call, result);
    // The library saturates to the sample's type, and a file's maxval may be lower.
    for (std::size_t i = 0; i < to.size(); ++i)
      output.samples[i * input.channels + c] = static_cast<Sample>(std::min<unsigned>(to[i], output.maxval));
  }
  return result;
}

operation operation_for(const options& chosen, const picture& input) {
  if (chosen.op == "sobel") return sobel_operation(chosen);
  if (chosen.op == "gaussian") return gaussian_operation(chosen);
  if (chosen.op == "edges") return edges_operation(chosen, input.maxval);
  if (chosen.op == "box") return box_operation(chosen);
  if (chosen.op == "median") return median_operation(chosen);
  if (chosen.op == "erode" || chosen.op == "dilate") return morphology_operation(chosen);
  return weights_operation(chosen, {input.width, input.height});
}

}  // namespace

outcome run_filter(const picture& input, const options& chosen, processor where) {
  const operation filter = operation_for(chosen, input);
  return input.is_16_bit() ? run_planes(filter.deep, input, chosen, where)
                           : run_planes(filter.shallow, input, chosen, where);
}
