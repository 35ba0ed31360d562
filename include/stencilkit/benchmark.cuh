// Registers a functor with Google Benchmark, over sizes and variants. No other public header needs that library.
#pragma once

#include <algorithm>
#include <memory>
#include <stencilkit/core/config.cuh>

STENCILKIT_BEGIN_LIBRARY
#include <stencilkit/measure/benchmark_row.cuh>
#include <stencilkit/measure/list_variants.cuh>
#include <stencilkit/stencils.cuh>

STENCILKIT_BEGIN_NAMESPACE

/// A source of random pixels, with a tight pitch. It and dst start that many pixels past an aligned address.
struct benchmark_image {
  extent<2> size;
  index_t src_offset, dst_offset;

  benchmark_image(detail::integer width, detail::integer height, detail::integer src_pixels = 0,
                  detail::integer dst_pixels = 0)
      : size(width, height), src_offset(src_pixels.value), dst_offset(dst_pixels.value) {}
};

namespace detail {

template <class In, class Out, class Functor, class File = this_file>
struct benchmark_case {
  Functor functor;
  borders border;
  benchmark_image image;
  extent<2> outputs;

  [[nodiscard]] benchmark_load load() const {
    const index_t read = cells_in(image.size), written = cells_in(outputs), in = sizeof(In), out = sizeof(Out);
    return {{(read + image.src_offset) * in, (written + image.dst_offset) * out, noise::of<In>()},
            written,
            read * in + written * out};
  }

  // The call on one turn's buffers. It makes a texture only for a variant that reads one.
  [[nodiscard]] auto on_buffers(turn at) const {
    const view<const In, 2> src(reinterpret_cast<const In*>(at.input) + image.src_offset, image.size);
    const view<Out, 2> dst(reinterpret_cast<Out*>(at.output) + image.dst_offset, outputs);
    return [this, src, dst, fetched = std::make_shared<std::optional<texture<In>>>()](const auto& where) {
      if constexpr (std::decay_t<decltype(where)>::kind == strategy_kind::texture)
        stencilkit::apply(functor, *fetched ? **fetched : fetched->emplace(src), dst, border, where);
      else stencilkit::apply(functor, src, dst, border, where);
    };
  }

  template <class Choice>
  void register_variant(const std::string& name, const Choice& choice) const {
    register_row(name, load(), [*this, choice](const rotation<>& buffers) -> row_call {
      std::vector<decltype(on_buffers({}))> calls;
      for (int i = 0; i < buffers.turns(); ++i) {
        calls.push_back(on_buffers(buffers[i]));
        with_executor(on(nullptr).with(choice), [&](const auto& where) { record_call(calls.back(), where); });
      }
      return [=](turn at, cudaStream_t stream) {
        with_executor(on(stream).with(choice), calls[static_cast<std::size_t>(at.index)]);
      };
    });
  }

  template <class Variants>
  void register_all(const std::string& name, const Variants& variants) const {
    rotation_request one_turn = load().buffers;
    one_turn.most_turns = 1;
    const rotation<> buffers({nullptr}, one_turn);
    const auto table = stencilkit::list_variants(on_buffers(buffers[0]), nullptr, variants);
    register_copy(name + "/copy", load());
    for (const variant_row& row : table.rows) {
      if (row.is_planned && row.name != "auto") register_variant(name + "/auto", table.choice(row));
      register_variant(name + "/" + row.name, table.choice(row));
    }
  }
};

}  // namespace detail

/// Adds the rows NAME/SIZE/VARIANT for each of `variants` that can serve, and NAME/SIZE/copy. With one image, SIZE is
/// left out. It asks the GPU what can serve, so call it from `main`. If CUDA fails, a row says so in place of the
/// others.
template <class In, class Out = In, class Functor, class Variants = detail::usual_list>
static void register_benchmarks(const std::string& name, const Functor& functor,
                                const std::vector<benchmark_image>& images, const Variants& variants = usual_variants,
                                const borders& border = border::replicate) {
  using namespace detail;
  for (const benchmark_image& image : images) {
    const std::string size = size_text(2, image.size.width, image.size.height);
    if (std::min(image.size.width, image.size.height) < 1 || std::min(image.src_offset, image.dst_offset) < 0)
      refuse("an image of ", name, " is ", size, " at offsets ", image.src_offset, " and ", image.dst_offset,
             ", but needs a pixel at least, and no negative offset");
    const bool shifted = image.src_offset != 0 || image.dst_offset != 0;
    const std::string offsets = shifted ? "+" + text(image.src_offset) + "+" + text(image.dst_offset) : "";
    // NOLINTNEXTLINE(performance-inefficient-string-concatenation): once for each image
    const std::string rows = images.size() == 1 ? name : name + "/" + size + offsets;
    try {
      benchmark_case<In, Out, Functor>{functor, border, image, output_extent(functor, image.size, border)}.register_all(
          rows, variants);
    } catch (const cuda_error& error) {
      const auto fail = [cause = std::string(error.what())](benchmark::State& state) {
        state.SkipWithError(cause.c_str());
      };
      benchmark::RegisterBenchmark(rows.c_str(), fail);
    }
  }
}

STENCILKIT_END_NAMESPACE

STENCILKIT_END_LIBRARY
