// filter: runs a stencil over a picture file, and says where, how and how fast. See --help.
#include <algorithm>
#include <cstdio>
#include <stdexcept>

#include "common/command_line.hpp"
#include "common/progress.hpp"
#include "common/target.hpp"
#include "filter/run.hpp"

namespace {

// Rings over a chequerboard, so that there are edges in every direction.
picture test_picture() {
  picture image{3840, 2160, 1, 255, {}, {}, false};
  for (int y = -1080; y < 1080; ++y)
    for (int x = -1920; x < 1920; ++x) {
      const bool ring = (x * x + y * y) / 40000 % 2 == 0, square = ((x + 1920) / 120 + (y + 1080) / 120) % 2 == 0;
      image.samples.push_back(static_cast<std::uint16_t>((ring ? 160 : 40) + (square ? 30 : 0)));
    }
  return image;
}

outcome run_and_report(const picture& input, const options& chosen, processor where) {
  outcome result =
      with_progress("filtering", [&](const auto& report) { return run_filter(input, chosen, where, report); });
  std::fputs(result.variants.c_str(), stdout);
  std::printf("ran on:    %s\n", result.device.c_str());
  std::printf("plan:      %s\n", result.plan.c_str());
  std::printf("time:      %.1f us\n", result.seconds * 1e6);
  std::printf("bandwidth: %.1f GB/s\n", static_cast<double>(result.bytes) / result.seconds / 1e9);
  if (where == processor::gpu) std::printf("transfers: %.1f us, to the GPU and back\n", result.transfer_seconds * 1e6);
  return result;
}

void require_agreement(const picture& gpu, const picture& cpu) {
  const auto [ours, theirs] = std::mismatch(gpu.samples.begin(), gpu.samples.end(), cpu.samples.begin());
  if (ours != gpu.samples.end()) {
    const auto pixel = static_cast<std::size_t>((ours - gpu.samples.begin()) / gpu.channels);
    throw std::runtime_error("at (" + std::to_string(pixel % gpu.width) + ", " + std::to_string(pixel / gpu.width) +
                             ") the GPU gives " + std::to_string(*ours) + " and the CPU " + std::to_string(*theirs));
  }
  std::printf("compare:   the CPU and the GPU agree on all %zu samples\n", gpu.samples.size());
}

void filter(const options& chosen) {
  const picture input =
      chosen.input.empty() ? test_picture() : with_progress("reading", [&] { return read_picture(chosen.input); });
  if (!chosen.output.empty()) require_writable(chosen.output, input);

  const bool use_gpu =
      runs_on_gpu(chosen.compare && chosen.target == "cpu" ? "auto" : chosen.target,
                  chosen.compare ? ", with nothing to compare" : (chosen.tune ? ", with nothing to tune" : ""));
  std::printf("picture:   %s, %zux%zu, %s%s, maxval %u\n",
              chosen.input.empty() ? "a test picture" : chosen.input.c_str(), input.width, input.height,
              input.channels == 1 ? "grey" : "RGB", input.alpha.empty() ? "" : " with alpha", input.maxval);
  picture output = run_and_report(input, chosen, use_gpu ? processor::gpu : processor::cpu).image;
  if (use_gpu && chosen.compare) require_agreement(output, run_and_report(input, chosen, processor::cpu).image);

  if (chosen.output.empty()) return;
  output.ascii = output.ascii || chosen.ascii;
  flush_standard_output();
  with_progress("writing", [&] { write_picture(chosen.output, output); });
  std::printf("wrote:     %s\n", chosen.output.c_str());
}

}  // namespace

int main(int argc, char** argv) try {
  const options chosen = parse_options(argc, argv);
  if (chosen.help) std::fputs(usage, stdout);
  else filter(chosen);
  flush_standard_output();
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "filter: %s\n", error.what());
  return 1;
}
