// A recording of 64 interleaved channels arrives in chunks, and every fourth sample of it is kept, after a low-pass
// filter.
#include <cmath>
#include <iostream>
#include <stencilkit/stencils.cuh>

#include "common/managed.cuh"

constexpr sk::index_t channels = 64, length = 40000, factor = 4, chunk_length = 999;

// A row of such a field is one sample of every channel.
using recording = managed_field<std::int16_t, 2>;

auto as_signal(const sk::view<std::int16_t, 2>& rows) {
  return sk::strided_view(rows.data(), rows.height(), {rows.pitch()}).with_channels(channels, sizeof(std::int16_t));
}

// This is a sinc under a Hann window. It cuts off at the frequency that the outputs can still hold.
std::vector<float> low_pass(int radius) {
  std::vector<float> weights;
  for (int i = -radius; i <= radius; ++i) {
    const double sinc = i == 0 ? 1.0 / factor : std::sin(M_PI * i / factor) / (M_PI * i);
    weights.push_back(static_cast<float>(sinc * (1 + std::cos(M_PI * i / (radius + 1))) / 2));
  }
  return weights;
}

double slow_tone(sk::index_t time, sk::index_t channel) {
  return 8000 * std::sin(0.05 * static_cast<double>(time + channel));
}

int main() try {
  const recording input({channels, length}), output({channels, length / factor}), whole({channels, length / factor});
  for (sk::index_t t = 0; t < length; ++t)
    for (sk::index_t c = 0; c < channels; ++c)
      input.view(c, t) = sk::saturate<std::int16_t>(slow_tone(t, c) + 8000 * std::sin(2.5 * static_cast<double>(t)));

  const auto decimate = sk::strided(sk::correlate(low_pass(50), {101, 1}), factor);
  const auto border = sk::border::constant(0);
  const sk::margins reach = sk::reach_of(decimate);

  // Each chunk starts with the end of the one before. Only the last knows how long the recording is.
  sk::index_t outputs = 0;
  for (sk::index_t fresh = 0; fresh < length; fresh += chunk_length) {
    const sk::index_t begin = sk::max(fresh - reach.left - reach.right, 0), end = sk::min(fresh + chunk_length, length);
    const auto chunk =
        sk::piece(as_signal(input.view).crop({begin, end - begin}), begin, end == length ? length : sk::unbounded);
    const sk::rect part = sk::output_region(decimate, chunk, border);
    sk::apply(decimate, chunk, as_signal(output.view).crop(part), border, 0);
    outputs += part.width;
  }
  sk::apply(decimate, as_signal(input.view), as_signal(whole.view), border, 0);
  sk::check(cudaDeviceSynchronize());

  int differing = 0;
  double worst = 0;
  for (sk::index_t t = 0; t < outputs; ++t)
    for (sk::index_t c = 0; c < channels; ++c) {
      differing += output.view(c, t) != whole.view(c, t) ? 1 : 0;
      if (t * factor >= reach.left && t * factor + reach.right < length)
        worst = std::fmax(std::fabs(output.view(c, t) - slow_tone(t * factor, c)), worst);
    }
  std::cout << outputs << " outputs of " << channels << " channels, and " << differing
            << " samples differ from the whole's\nlargest distance from the slow tone: " << worst << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
