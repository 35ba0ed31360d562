// A call's sources and destinations, reduced to what they have in common, and the checks on their types.
#pragma once

#include <stencilkit/calls/mistakes.cuh>
#include <stencilkit/core/field_arrays.cuh>
#include <stencilkit/graph/stage_input.cuh>
#include <stencilkit/memory/per_plane.cuh>
#include <stencilkit/memory/strided.cuh>
#include <stencilkit/runtime/texture.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class T, int Rank, int Channels>
auto with_any_count(const strided_view<T, Rank, Channels>& image) {
  using scalar = std::conditional_t<std::is_const_v<T>, const scalar_of<T>, scalar_of<T>>;
  const strided_memory all = memory_of(image);
  const strided_view<scalar, Rank> first_channel(reinterpret_cast<scalar*>(image.data()), image);
  return first_channel.with_channels(all.channel_count, all.steps[strided_memory::channel_axis]);
}
template <class T, int Rank>
auto with_any_count(const view<T, Rank>& image) {
  return with_any_count(strided_view<T, Rank>(image));
}

template <class View>
View crop_of(const View& image, const cuboid& area) {
  if constexpr (View::rank == 3) return image.crop(area);
  else return image.crop(area.face());
}

// A view, a region, a batch or a texture. T is its pixel type.
template <class Reader, class T, int Rank, bool Batch = false, bool Shifted = false, class Memory = view<T, Rank>>
struct input {
  using as_field = field<Reader, Shifted>;
  using element = T;
  static constexpr int rank = Batch ? 2 : Rank;
  static constexpr stack stacks = Batch ? stack::items : (Rank == 3 ? stack::slices : stack::none);
  static constexpr bool has_any_count = declared_channels<Reader> == any_channels;

  Reader reader;
  Memory memory;  // empty for a CUDA array
  image_part part;
  point shift = {0};

  [[nodiscard]] input<Reader, T, Rank, Batch, true, Memory> moved(point by) const {
    return {reader, memory, part, shift + by};
  }

  [[nodiscard]] input cropped(const cuboid& area) const {
    const Memory kept = crop_of(memory, area);
    return {reader_of(kept), kept, image_part{kept.width(), kept.height(), {}, kept.depth()}.whole(), shift};
  }

  [[nodiscard]] auto with_any_count() const {
    static_assert(Reader::in_memory,
                  "stencilkit: a texture cannot meet a field whose channel count is given at run time");
    const auto all = detail::with_any_count(memory);
    using any = std::decay_t<decltype(all)>;
    return input<decltype(reader_of(all)), typename any::element_type, Rank, Batch, Shifted, any>{reader_of(all), all,
                                                                                                  part, shift};
  }

  // "640x480", or "8 images of 640x480".
  [[nodiscard]] static std::string size(index_t width, index_t height, index_t depth) {
    return (Batch ? text(depth) + " images of " : "") + size_text(rank, width, height, depth);
  }
};

enum class list_kind : unsigned char { none, host, device };

// As an input, it shows one item at a time.
template <class T, int Rank, list_kind Kind, bool Shifted = false>
struct listed_input : input<memory_reader_of<T>, T, Rank, false, Shifted> {
  static constexpr list_kind kind = Kind;
  const view<T, Rank>* views;
  index_t count;
  extent<Rank> bound;

  [[nodiscard]] listed_input<T, Rank, Kind, true> moved(point by) const {
    return {{{}, {}, {}, this->shift + by}, views, count, bound};
  }

  void show_size(extent<Rank> size) { this->part = image_part{size.width, size.height, {}, size.depth}.whole(); }
  void show(const view<T, Rank>& item) {
    this->reader = reader_of(item);
    this->memory = item;
    show_size(item.extent());
  }
};

template <class Input, class = void>
inline constexpr list_kind list_kind_of = list_kind::none;
template <class Input>
inline constexpr list_kind list_kind_of<Input, std::void_t<decltype(Input::views)>> = Input::kind;

template <class T, int Rank>
listed_input<T, Rank, list_kind::host> host_list_of(const view<T, Rank>* views, std::size_t count) {
  return {{}, views, static_cast<index_t>(count), {}};
}

// A vector, an array or a span of views.
template <class T, class = void>
inline constexpr bool is_host_list = false;
template <class T>
inline constexpr bool is_host_list<T, std::void_t<decltype(host_list_of(std::data(std::declval<const T&>()), 0))>> =
    true;

template <class Input>
struct bordered_input : Input {
  borders border;

  [[nodiscard]] auto moved(point by) const {
    return bordered_input<decltype(Input::moved(by))>{Input::moved(by), border};
  }
};

template <class Input>
inline constexpr bool has_own_border = false;
template <class Input>
inline constexpr bool has_own_border<bordered_input<Input>> = true;

template <class T, int Rank>
input<memory_reader_of<T>, T, Rank> input_of(const view<T, Rank>& src) {
  return {reader_of(src), src, image_part{src.width(), src.height(), {}, src.depth()}.whole()};
}
template <class T, int Rank, int Channels>
auto input_of(const strided_view<T, Rank, Channels>& src) {
  using whole = pixel<scalar_of<T>, channels_in_pixel<T, Channels>>;
  using element = std::conditional_t<(Channels > 1), std::conditional_t<std::is_const_v<T>, const whole, whole>, T>;
  return input<decltype(reader_of(src)), element, Rank, false, false, strided_view<T, Rank, Channels>>{
      reader_of(src), src, image_part{src.width(), src.height(), {}, src.depth()}.whole()};
}
template <class T, int Rank, class Parent>
auto input_of(const region<T, Rank, Parent>& src) {
  auto part = input_of(src.parent());
  part.part.asked = src.area();
  return part;
}
template <class T, class Items>
auto input_of(const batch<T, Items>& src) {
  const auto all = input_of(src.items());
  return input<decltype(all.reader), typename decltype(all)::element, 3, true, false, Items>{all.reader, all.memory,
                                                                                             all.part};
}
template <class T>
input<texture_reader<scalar_of<T>, channels_of<T>>, const T, 2> input_of(const texture<T>& src) {
  return {reader_of(src), src.memory(), {src.width(), src.height(), {0, 0, src.width(), src.height()}}};
}
template <class T, int Rank>
listed_input<T, Rank, list_kind::device> input_of(const device_list<T, Rank>& src) {
  return {{}, src.views, src.count, src.bound};
}
template <class Reader, class T, int Rank>
input<Reader, T, Rank> input_of(const input<Reader, T, Rank>& src) {
  return src;
}

template <class T, class = void>
inline constexpr bool is_mdspan = false;
template <class T>
inline constexpr bool is_mdspan<T, std::void_t<mdspan_element<T>>> = true;

template <class Other>
auto input_of([[maybe_unused]] const Other& src) {
  static_assert(!is_staggered<Other>, "stencilkit: sk::staggered is the whole src or dst of apply");
  static_assert(
      is_mdspan<Other> || is_host_list<Other> || is_staggered<Other>,
      "stencilkit: src is a view, an mdspan, a region, a batch, a list or a texture; sk::view(...) takes a span");
  if constexpr (is_mdspan<Other>) return input_of(strided_view(src));
  else if constexpr (is_host_list<Other>) return host_list_of(std::data(src), std::size(src));
}

template <class Src>
auto inputs_of(const Src& src) {
  return std::make_tuple(input_of(src));
}
template <class Field>
auto inputs_of(const shifted_field<Field>& src);
template <class Field>
auto inputs_of(const bordered_field<Field>& src);
template <class Field, std::size_t Count>
auto inputs_of(const field_array<Field, Count>& src) {
  return std::apply([](const auto&... each) { return std::tuple_cat(inputs_of(each)...); }, src.fields);
}
template <class... Fields>
auto inputs_of(const zipped_fields<Fields...>& src) {
  return std::apply([](const auto&... each) { return std::tuple_cat(inputs_of(each)...); }, src.fields);
}
template <class Field>
auto inputs_of(const shifted_field<Field>& src) {
  return std::apply([&](const auto&... each) { return std::make_tuple(each.moved(src.offset)...); },
                    inputs_of(src.field));
}

// A field that has a border already keeps it.
template <class Field>
auto inputs_of(const bordered_field<Field>& src) {
  const auto bordered = [&](const auto& one) {
    using kind = std::decay_t<decltype(one)>;
    if constexpr (has_own_border<kind>) return one;
    else return bordered_input<kind>{one, src.border};
  };
  return std::apply([&](const auto&... each) { return std::make_tuple(bordered(each)...); }, inputs_of(src.field));
}

template <class First, class... Rest>
auto stage_input_of(const std::tuple<First, Rest...>& sources) {
  using all = stage_input<typename First::as_field, typename Rest::as_field...>;
  return std::apply(
      [](const First& first, const Rest&... rest) {
        return all{{{first.reader, first.shift}, {rest.reader, rest.shift}...}, first.part};
      },
      sources);
}

template <class Dst>
inline constexpr bool is_destination = is_mdspan<Dst> || is_host_list<Dst>;
template <class T, int Rank>
inline constexpr bool is_destination<device_list<T, Rank>> = true;
template <class T, int Rank>
inline constexpr bool is_destination<view<T, Rank>> = true;
template <class T, int Rank, int Channels>
inline constexpr bool is_destination<strided_view<T, Rank, Channels>> = true;
template <class T, class Items>
inline constexpr bool is_destination<batch<T, Items>> = true;
template <class Field, std::size_t Count>
inline constexpr bool is_destination<field_array<Field, Count>> = is_destination<Field>;
template <class... Fields>
inline constexpr bool is_destination<zipped_fields<Fields...>> = (is_destination<Fields> && ...);

// calls/reductions.cuh sets this for what may stand in a zip beside the destinations.
template <class To>
inline constexpr bool is_reduction = false;
template <class To>
inline constexpr bool only_reduces = is_reduction<To>;
template <class... Fields>
inline constexpr bool only_reduces<zipped_fields<Fields...>> = (is_reduction<Fields> && ...);
template <class Dst>
inline constexpr bool also_reduces = false;
template <class... Fields>
inline constexpr bool also_reduces<zipped_fields<Fields...>> =
    (is_reduction<Fields> || ...) && ((is_reduction<Fields> || is_destination<Fields>) && ...);

template <class Dst>
auto outputs_in(const Dst& dst) {
  if constexpr (is_reduction<Dst>) return std::make_tuple(dst);
  else if constexpr (also_reduces<Dst>)
    return std::apply([](const auto&... each) { return std::tuple_cat(outputs_in(each)...); }, dst.fields);
  else return inputs_of(dst);
}

template <class... Outputs>
auto sink_of(const std::tuple<Outputs...>& outputs) {
  if constexpr (sizeof...(Outputs) == 1) return sink_of(std::get<0>(outputs).memory);
  else
    return std::apply(
        [](const auto&... each) {
          return zip_sink<decltype(sink_of(each.memory))...>{list_of(sink_of(each.memory)...)};
        },
        outputs);
}

template <class Functor>
struct chain_traits : chain_traits<chain<Functor>> {};
template <class First, class... Rest>
struct chain_traits<chain<First, Rest...>> {
  using first = First;
  using last = std::tuple_element_t<sizeof...(Rest), std::tuple<First, Rest...>>;
  static constexpr bool along_z = (reaches_along_z<First> || ... || reaches_along_z<Rest>);
};

template <class Stage, bool Full>
inline constexpr bool serves_several = has_reach<Stage> && !is_window_pair<Stage> && !Full;

template <class Stage, class... Fields, int... Index>
constexpr bool rounds_a_float_field(std::integer_sequence<int, Index...> /*fields*/) {
  return (rounds_floats<typename pixel_parameter<Stage, Index>::type, typename Fields::element> || ...);
}

// These give the first thing that is wrong with a call's types, and no other message.
template <class Stage, bool Full, class First, class... Rest>
constexpr bool first_stage_fits() {
  using element = typename First::element;
  constexpr bool plain = stage_input<typename First::as_field, typename Rest::as_field...>::is_plain;
  if constexpr (!plain && !(serves_several<Stage, Full> || (is_fold<Stage> && !has_reach<Stage> && !Full) ||
                            (sizeof...(Rest) == 0 && is_window_pair<Stage> && !Full)))
    static_assert(never<Stage>,
                  "stencilkit: a zip or a shifted source needs a window, a map or a fold first, and no border::full");
  else if constexpr (rounds_a_float_field<Stage, First, Rest...>(places_of<First, Rest...>{}))
    static_assert(never<Stage>,
                  "stencilkit: the functor takes integers, but src holds floats; take a float, or round them first "
                  "with sk::as<T>");
  else if constexpr (is_fold<Stage> && !has_reach<Stage> && sizeof...(Rest) > 0)
    return fold_fits_fields<Stage, element, typename Rest::element...>();
  else if constexpr (is_fold<Stage> && !has_reach<Stage>)
    return fold_fits<Stage, scalar_of<element>, channels_of<element>>();
  else if constexpr (!has_reach<Stage>) return true;  // NOLINT(bugprone-branch-clone): the checks below need a reach
  else if constexpr (!suits_fields<typename Stage::reach, 1 + sizeof...(Rest)>)
    static_assert(never<Stage>, "stencilkit: sk::reaches needs one reach for each field of src");
  else if constexpr (!takes_windows<Stage>(
                         samples_for<Stage, pixel_of<element>, pixel_of<typename Rest::element>...>{}))
    static_assert(never<Stage>,
                  "stencilkit: a functor needs template <class Window> auto operator()(Window in) const, with a window "
                  "for each field");
  else if constexpr (First::rank == 1 && Stage::reach::height > 1)
    static_assert(never<Stage>, "stencilkit: a functor that reaches up or down needs 2-D views");
  else return true;
  return false;
}

template <class Functor, bool Full, class First, class... Rest>
constexpr bool sources_fit(const std::tuple<First, Rest...>* /*sources*/) {
  if constexpr (!is_functor<Functor>::value)
    static_assert(never<Functor>,
                  "stencilkit: a functor declares how far it looks: using reach = sk::radius<1, 1>; or, for a fold, "
                  "sk::extent<2> size() const");
  else if constexpr (((Rest::rank != First::rank || Rest::stacks != First::stacks) || ...))
    static_assert(never<Functor>,
                  "stencilkit: all fields need the same number of dimensions, and are all batches or none");
  else if constexpr (chain_traits<Functor>::along_z && First::rank != 3)
    static_assert(never<Functor>, "stencilkit: a functor that reaches along z needs 3-D views");
  else return first_stage_fits<typename chain_traits<Functor>::first, Full, First, Rest...>();
  return false;
}

template <class Functor, bool Full, class Source, class... Sources, class Output, class... Outputs>
constexpr bool types_fit(const std::tuple<Source, Sources...>* sources, const std::tuple<Output, Outputs...>* /*dst*/) {
  constexpr auto alike = [](int rank, stack stacks) { return rank == Source::rank && stacks == Source::stacks; };
  constexpr int channels = greatest(channels_of<typename Source::element>, channels_of<typename Sources::element>...);
  if constexpr (Output::rank != Source::rank) static_cast<void>(refuse_ranks<Source::rank, Output::rank>{});
  else if constexpr (!(alike(Output::rank, Output::stacks) && ... && alike(Outputs::rank, Outputs::stacks)))
    static_assert(never<Functor>,
                  "stencilkit: src and dst need the same number of dimensions, and are both batches or neither");
  else if constexpr ((std::is_const_v<typename Output::element> || ... || std::is_const_v<typename Outputs::element>))
    static_assert(never<Functor>, "stencilkit: dst is a view of const pixels");
  else if constexpr (is_stage<Functor> && !is_unbound<Functor> && !is_whole_pixel<Functor> &&
                     channels != channels_of<typename Output::element>)
    static_cast<void>(refuse_channels<channels, channels_of<typename Output::element>>{});
  else if constexpr (sizeof...(Outputs) > 0 && !serves_several<typename chain_traits<Functor>::last, Full>)
    static_assert(never<Functor>, "stencilkit: a zip as dst needs a window or a map last, and no border::full");
  else return sources_fit<Functor, Full>(sources);
  return false;
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
