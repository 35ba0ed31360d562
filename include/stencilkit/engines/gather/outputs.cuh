// These compute a few outputs tap by tap, from gather_sources.
#pragma once

#include <stencilkit/core/deep_fold.cuh>
#include <stencilkit/core/rank.cuh>
#include <stencilkit/memory/gather_source.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// This returns read(i, offset), which gives the neighbours of centres that are `step` apart.
template <bool Inside, class Source>
STENCILKIT_INLINE auto neighbours_in(const Source& source, point first, point step) {
  if constexpr (Inside && Source::in_memory) {
    // Each address is then one addition away from the last.
    const auto* const start =
        hide_from_optimizer(advance_bytes(source.image.read.data, source.bytes_to(source.first_centre + first)));
    return [&source, start, apart = source.bytes_to(step)](int i, point offset) {
      return decltype(source.image.read){advance_bytes(start, source.bytes_to(offset) + i * apart), 0}(0, 0);
    };
  } else {
    return [&source, first, step](int i, point offset) {
      const point place = first + point(i * step.x, i * step.y) + offset;
      if constexpr (Inside) return source.inside(place);
      else return source.at(place);
    };
  }
}

template <class Source, class Read>
struct gather_patch {
  using scalar = typename Source::scalar;
  using reach = typename Source::reach;
  static constexpr int channels = Source::channels;

  Read read;
  int output;
  spacing dilation;
  point origin;

  STENCILKIT_INLINE auto operator()(int x, int y, int z, int c) const {
    return read(output, {x * dilation.x, y * dilation.y, z * dilation.z})[c];
  }
  STENCILKIT_INLINE auto operator()(int x, int y, int c) const { return (*this)(x, y, 0, c); }
};

// read(i, dx, dy) gives the neighbours of output i. Each tap serves all the outputs, so their loads are in flight
// together.
template <int Count, class Fold, class Read, class Take>
STENCILKIT_INLINE void fold_outputs(const Fold& fold, const Read& read, const Take& take) {
  if constexpr (is_fold_pair<Fold>) {
    const auto row_result = [&](int i, int /*dx*/, int dy) {
      typename decltype(Fold::row)::result one{};
      fold_outputs<1>(
          fold.row, [&](int /*only*/, int dx, int /*dy*/) { return read(i, dx, dy); },
          [&](int /*only*/, const auto& result) { one = result; });
      return convert<typename decltype(Fold::column)::held>(one);
    };
    fold_outputs<Count>(fold.column, row_result, take);
  } else {
    typename Fold::state sums[Count];
    STENCILKIT_UNROLL
    for (int i = 0; i < Count; ++i) sums[i] = fold.init(read(i, 0, 0));
    tap at{};
    STENCILKIT_NO_UNROLL
    for (at.dy = -fold.reach.up; at.dy <= fold.reach.down; ++at.dy) {
      STENCILKIT_NO_UNROLL
      for (at.dx = -fold.reach.left; at.dx <= fold.reach.right; ++at.dx, ++at.index) {
        STENCILKIT_UNROLL
        for (int i = 0; i < Count; ++i) fold.step(sums[i], read(i, at.dx, at.dy), at);
      }
    }
    if constexpr (Fold::sums_floats)
      if (rarely(is_suspect(sums)))
        change_in_a_loop(sums, [&](int i, const typename Fold::state& found) {
          return is_suspect(found) ? fold.careful_sums([&](int dx, int dy) { return read(i, dx, dy); }) : found;
        });
    STENCILKIT_UNROLL
    for (int i = 0; i < Count; ++i) take(i, fold.finish(sums[i]));
  }
}

// This gives the sink Count outputs, `step` apart. If Inside, no window may leave its source.
template <int Count, bool Inside, class Stage, class Sink, class First, class... Rest>
STENCILKIT_INLINE void gather_outputs(point first, point step, spacing dilation, const Stage& stage, Sink& sink,
                                      const First& source, [[maybe_unused]] const Rest&... others) {
  const auto output = [&](int i) { return first + point(i * step.x, i * step.y); };
  const auto neighbours = [&](const auto& in) {
    return neighbours_in<Inside>(in, first * in.stride, step * in.stride);
  };
  if constexpr (has_reach<Stage>) {
    const auto result = [&, reads = list_of(neighbours(source), neighbours(others)...)](int i) {
      const auto patch = [&](const auto& in, const auto& read) {
        return gather_patch<std::decay_t<decltype(in)>, decltype(read)>{read, i, dilation,
                                                                        in.first_centre + output(i) * in.stride};
      };
      return unpack(reads, [&](const auto& read, const auto&... rest) {
        return evaluate(stage, 0, 0, patch(source, read), patch(others, rest)...);
      });
    };
    decltype(result(0)) results[Count];
    STENCILKIT_UNROLL
    for (int i = 0; i < Count; ++i) results[i] = result(i);
    STENCILKIT_UNROLL
    for (int i = 0; i < Count; ++i) sink.take(output(i), results[i]);
  } else if constexpr (is_bound_rank<Stage>) {
    sink.take(first, stage.select([&, read = neighbours(source)](point offset) { return read(0, offset * dilation); }));
  } else {
    const auto read = neighbours(source);
    fold_outputs<Count>(
        stage, [&](int i, int dx, int dy) { return read(i, offset_of(stage, dx, dy, dilation)); },
        [&](int i, const auto& result) { sink.take(output(i), result); });
  }
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
