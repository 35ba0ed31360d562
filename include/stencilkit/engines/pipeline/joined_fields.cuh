// The fields of a time step travel through a pipeline as the channels of one pixel. These load, step and store that
// pixel.
#pragma once

#include <stencilkit/engines/common/sources.cuh>
#include <stencilkit/engines/common/steps_problem.cuh>
#include <stencilkit/engines/pipeline/transfers.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class Scalar, int Count>
struct joined_reader : memory_reader<Scalar, Count> {
  memory_reader<Scalar, 1> parts[Count];
};

template <class Source, int Count>
struct joined_source {
  using scalar = typename Source::scalar;

  Source parts[Count];
  point first_centre;

  [[nodiscard]] STENCILKIT_INLINE joined_source on_plane(point step) const {
    joined_source moved = *this;
    STENCILKIT_UNROLL
    for (Source& part : moved.parts) part = part.on_plane(step);
    moved.first_centre = first_centre + step;
    return moved;
  }
};

template <class Source, class... More>
auto places_read_by(const Source& source, const More&... more) {
  return std::array{source.place(), more...};
}
template <class Source, int Count, class... More>
auto places_read_by(const joined_source<Source, Count>& source, const More&... more) {
  std::array<placement, Count + sizeof...(More)> all{more...};
  for (int i = 0; i < Count; ++i) all[sizeof...(More) + i] = source.parts[i].place();
  return all;
}

template <class Source>
Source in_parts(const Source& source) {
  return source;
}
template <class Scalar, int Count, class Reach, int... Part>
auto in_parts(const volume_source<joined_reader<Scalar, Count>, Reach, false>& all,
              std::integer_sequence<int, Part...> /*parts*/) {
  using source = volume_source<memory_reader<Scalar, 1>, Reach, false>;
  const auto& volume = all.volume;
  const auto part = [&](int i) {
    return source{with_depth(with_borders(volume.read.parts[i], volume.x.size, volume.y.size, {}), volume.z.size, {}),
                  all.first_centre};
  };
  return joined_source<source, Count>{{part(Part)...}, all.first_centre};
}
template <class Scalar, int Count, class Reach>
auto in_parts(const volume_source<joined_reader<Scalar, Count>, Reach, false>& all) {
  return in_parts(all, std::make_integer_sequence<int, Count>{});
}

template <class Group, class Source, int Count>
class level_loader<Group, joined_source<Source, Count>> {
  using joined = joined_source<Source, Count>;
  using part_loader = level_loader<Group, Source>;

 public:
  struct loaded {
    typename part_loader::loaded parts[Count];

    template <class Cells>
    STENCILKIT_INLINE void unpack_to(Cells& values) const {
      STENCILKIT_UNROLL
      for (int part = 0; part < Count; ++part) {
        typename Group::template cells<pixel<widened<typename Source::scalar>, 1>> own;
        parts[part].unpack_to(own);
        STENCILKIT_UNROLL
        for (int i = 0; i < Group::height * Group::width; ++i)
          values.at[i / Group::width][i % Group::width][part] = own.at[i / Group::width][i % Group::width][0];
      }
    }
  };

  level_loader() = default;
  STENCILKIT_INLINE level_loader(const Group& group, const joined& source, int thread) {
    STENCILKIT_UNROLL
    for (int i = 0; i < Count; ++i) parts_[i] = {group, source.parts[i], thread};
  }

  STENCILKIT_INLINE void load(loaded& to, const Group& group, const joined& source, int thread, int level) const {
    STENCILKIT_UNROLL
    for (int i = 0; i < Count; ++i) parts_[i].load(to.parts[i], group, source.parts[i], thread, level);
  }
  STENCILKIT_INLINE void ask_for(const Group& group, const joined& source, int level) const {
    STENCILKIT_UNROLL
    for (int i = 0; i < Count; ++i) parts_[i].ask_for(group, source.parts[i], level);
  }

 private:
  part_loader parts_[Count];
};

// It stores each of the first Count channels in a field of its own.
template <class Scalar, int Count, int Channels>
struct splitting_sink {
  using scalar = Scalar;
  static constexpr int channels = Channels, pixel_bytes = sizeof(Scalar) * Count;

  view_sink<Scalar, 1> parts[Count];

  template <class Result>
  STENCILKIT_INLINE void take(point at, const pixel<Result, Channels>& result) const {
    STENCILKIT_UNROLL
    for (int i = 0; i < Count; ++i) parts[i].take(at, pixel<Result, 1>{result[i]});
  }
  template <bool Shifts = false, class Result, int Width>
  STENCILKIT_INLINE void take(point at, const pixel<Result, Channels> (&run)[Width]) const {
    STENCILKIT_UNROLL
    for (int i = 0; i < Count; ++i) {
      pixel<Result, 1> own[Width];
      STENCILKIT_UNROLL
      for (int x = 0; x < Width; ++x) own[x][0] = run[x][i];
      if constexpr (Shifts) give_shifted(parts[i], at, own);
      else parts[i].take(at, own);
    }
  }

  [[nodiscard]] STENCILKIT_INLINE splitting_sink from(point corner) const {
    splitting_sink moved;
    STENCILKIT_UNROLL
    for (int i = 0; i < Count; ++i) moved.parts[i] = parts[i].from(corner);
    return moved;
  }
  [[nodiscard]] STENCILKIT_INLINE splitting_sink on_plane(index_t plane) const { return from({0, 0, plane}); }
};

template <class Scalar, int Count, int Channels, class Result, int Width>
STENCILKIT_INLINE void give_shifted(splitting_sink<Scalar, Count, Channels>& sink, point at,
                                    const Result (&run)[Width]) {
  sink.template take<true>(at, run);
}
template <class Scalar, int Count, int Channels>
std::array<placement, Count> placements_of(const splitting_sink<Scalar, Count, Channels>& sink) {
  std::array<placement, Count> all;
  for (int i = 0; i < Count; ++i) all[i] = sink.parts[i].place();
  return all;
}

// This is one field of a joined pixel, with the reach that a stage declares for it.
template <class Window, class Reach, int Channels>
struct part_patch {
  using scalar = typename Window::scalar_type;
  using reach = Reach;
  static constexpr int channels = Channels;

  const Window& in;
  int first_channel;
  point origin;

  STENCILKIT_INLINE auto operator()(int x, int y, int z, int c) const { return in[first_channel + c](x, y, z); }
  STENCILKIT_INLINE auto operator()(int x, int y, int c) const { return (*this)(x, y, 0, c); }
};

// The pipeline counts each stage of a chain as a step. It unrolls them, so the choice of a stage costs nothing.
// The pixel holds Fields, and the step passes on the given ones among them as they are.
template <class Stages, int Fields, class Reach, int Unshared>
struct joined_step {
  using reach = Reach;
  static constexpr bool whole_pixel = true;

  Stages stages;

  template <class Joined, class... Given>
  STENCILKIT_INLINE auto operator()(const Joined& joined, const Given&... given) const {
    return from_stage<0>(joined, list_of(&given...));
  }

 private:
  template <int Index, class Joined, class Given>
  [[nodiscard]] STENCILKIT_INLINE auto from_stage(const Joined& joined, const Given& given) const {
    const auto& stage = item<Index>(stages);
    const auto own = [&] {
      return narrowed(joined, results_of(stage, typename std::decay_t<decltype(stage)>::places{}, joined, given));
    };
    if constexpr (Index + 1 == Stages::size) return own();
    else return window_access::step(joined) % Stages::size == Index ? own() : from_stage<Index + 1>(joined, given);
  }

  template <class Stage, int... Place, class Joined, class Given>
  static STENCILKIT_INLINE auto results_of(const Stage& stage, std::integer_sequence<int, Place...> /*places*/,
                                           const Joined& joined, const Given& given) {
    return evaluate_in_step(window_access::step(joined) / Stages::size, stage.window,
                            window_for<typename Stage::template reach_in<Place>, Place>(joined, given)...);
  }

  template <class OwnReach, int Place, class Joined, class Given>
  static STENCILKIT_INLINE auto window_for([[maybe_unused]] const Joined& joined, [[maybe_unused]] const Given& given) {
    if constexpr (Place < Fields) {
      return window_on(part_patch<Joined, OwnReach, Joined::channels / Fields>{joined, Place, joined.position()});
    } else {
      const auto& in = *item<Place - Fields>(given);
      using own = std::decay_t<decltype(in)>;
      return window_on(part_patch<own, OwnReach, own::channels>{in, 0, in.position()});
    }
  }

  template <class Joined, class Results, class Scalar = typename Joined::scalar_type>
  static STENCILKIT_INLINE pixel<widened<Scalar>, Joined::channels> narrowed([[maybe_unused]] const Joined& joined,
                                                                             const Results& results) {
    if constexpr (Fields == 1) {
      return convert<widened<Scalar>>(saturate<pixel<Scalar, Joined::channels>>(results));
    } else {
      auto next = joined(0);
      int channel = 0;
      const auto set = [&](const auto&... each) { ((next[channel++] = widen(saturate<Scalar>(each[0]))), ...); };
      if constexpr (is_list<Results>) unpack(results, set);
      else set(results);
      return next;
    }
  }
};

template <class Stages, int Fields, class Reach, int Unshared>
inline constexpr int stages_in_step<joined_step<Stages, Fields, Reach, Unshared>> = Stages::size;
template <class Stages, int Fields, class Reach, int Unshared>
inline constexpr int unshared_channels<joined_step<Stages, Fields, Reach, Unshared>> = Unshared;

}  // namespace detail
STENCILKIT_END_NAMESPACE
