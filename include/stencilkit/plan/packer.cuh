// The kernels take rows whose pixels lie side by side. A field that has none gets a copy in scratch that has.
#pragma once

#include <stencilkit/engines/direct/repack.cuh>
#include <stencilkit/plan/planner.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// This puts change(reader) for the reader of each field, in order.
template <class... Fields, class Change>
auto change_readers(const stage_input<Fields...>& input, const Change& change) {
  using changed = stage_input<field<decltype(change(typename Fields::reader_type{})), Fields::is_shifted>...>;
  return std::apply([&](const Fields&... each) { return changed{{{change(each.reader), each.shift}...}, input.part}; },
                    input.fields);
}

// The same for the parts of a sink. `change` is also told whether a part keeps some of its old values.
template <class Sink, class Change>
auto change_parts(const Sink& sink, [[maybe_unused]] const Change& change) {
  if constexpr (reduces<Sink>) return sink;
  else return change(sink, false);
}
template <class... Parts, class Change>
auto change_parts(const zip_sink<Parts...>& sink, const Change& change) {
  using changed = std::tuple<decltype(change(std::declval<Parts>(), false))...>;
  unsigned part = 0;
  const changed parts = unpack(
      sink.parts, [&](const Parts&... each) { return changed{change(each, (sink.in_place >> part++ & 1) != 0)...}; });
  return std::apply(
      [&](const auto&... each) { return zip_sink<std::decay_t<decltype(each)>...>{list_of(each...), sink.in_place}; },
      parts);
}

template <class Scalar, int Channels>
memory_reader<Scalar, Channels> rows_to_read(const strided_memory& memory) {
  return {reinterpret_cast<const Scalar*>(memory.data), memory.steps[1], memory.steps[2]};
}
template <class Scalar, int Channels>
view_sink<Scalar, Channels> rows_to_write(const strided_memory& memory) {
  return {reinterpret_cast<Scalar*>(memory.data), memory.steps[1], memory.steps[2]};
}

// With 0 Planes, the channels are to be interleaved. Otherwise each is a plane, and an item has this many.
template <class Planner>
class packer {
 public:
  packer(const Planner& planner, index_t planes) : planner_(planner), planes_(planes) {}

  template <class Reader>
  [[nodiscard]] strided_memory source(const Reader& own, extent<3> size) const {
    strided_memory seen = own;
    if (own.channel_count < planes_) seen.steps[channel_axis] = 0;  // one channel serves all
    if (suits<Reader>(seen, size)) return seen;
    const strided_memory copy = reserve<Reader>(size);
    repack<Reader>(planner_, seen, copy, size);
    return copy;
  }

  // Results reach a copy's own field in finish().
  template <class Sink>
  [[nodiscard]] strided_memory destination(const Sink& own, extent<3> size, bool keeps_values) {
    if (suits<Sink>(own, size)) return own;
    const strided_memory copy = keeps_values ? source(own, size) : reserve<Sink>(size);
    waiting_.push_back({copy, own, size, repack<Sink>});
    return copy;
  }

  void finish() const {
    for (const waiting_copy& each : waiting_) each.add(planner_, each.from, each.to, each.size);
  }

 private:
  static constexpr int channel_axis = strided_memory::channel_axis;

  struct waiting_copy {
    strided_memory from, to;
    extent<3> size;
    void (*add)(const Planner&, const strided_memory&, const strided_memory&, extent<3>);
  };

  // The planes of a batch must be evenly spaced. Those of a volume get launches of their own.
  template <class Field>
  [[nodiscard]] bool suits(const strided_memory& memory, extent<3> size) const {
    constexpr index_t bytes = sizeof(typename Field::scalar);
    const index_t* const steps = memory.steps;
    if (planes_ == 0)
      return (size.width == 1 || steps[0] == bytes * Field::channels) &&
             (Field::channels == 1 || steps[channel_axis] == bytes);
    return (size.width == 1 || steps[0] == bytes) &&
           (Planner::view_rank == 3 || size.depth == 1 || planes_ == 1 || steps[2] == planes_ * steps[channel_axis]);
  }

  template <class Field>
  [[nodiscard]] strided_memory reserve(extent<3> size) const {
    using scalar = typename Field::scalar;
    constexpr index_t bytes = sizeof(scalar);
    const index_t channels = planes_ == 0 ? Field::channels : 1, planes = stencilkit::max(planes_, 1);
    const auto rows = planner_.for_planes(size.depth * planes)
                          .template reserve_image<scalar, 1>(size.width * channels, size.height)
                          .sink;
    return {reinterpret_cast<char*>(rows.data),
            {bytes * channels, rows.pitch, rows.plane_pitch * planes, planes_ == 0 ? bytes : rows.plane_pitch},
            channels * planes};
  }

  // Pixels that are declared whole move whole.
  template <class Field>
  static void repack(const Planner& planner, const strided_memory& from, const strided_memory& to, extent<3> size) {
    add_repack<typename Field::scalar, declared_channels<Field> == 1 ? Field::channels : 1>(planner, from, to, size);
  }

  const Planner& planner_;
  index_t planes_;
  small_vector<waiting_copy, 2> waiting_;
};

inline extent<3> size_of_parent(const image_part& part) { return {part.width, part.height, part.depth}; }

// These leave a field that is not strided as it is.
template <class Packer, class Reader>
auto as_rows([[maybe_unused]] const Packer& copies, const Reader& reader, [[maybe_unused]] extent<3> size) {
  if constexpr (declared_channels<Reader> == 0) return reader;
  else return rows_to_read<typename Reader::scalar, Reader::channels>(copies.source(reader, size));
}
template <class Packer, class Sink>
auto into_rows([[maybe_unused]] Packer& copies, const Sink& sink, [[maybe_unused]] extent<3> size,
               [[maybe_unused]] bool keeps_values = false) {
  if constexpr (declared_channels<Sink> == 0) return sink;
  else return rows_to_write<typename Sink::scalar, Sink::channels>(copies.destination(sink, size, keeps_values));
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
