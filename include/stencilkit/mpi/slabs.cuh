// apply and iterate on a field of which each rank holds a slab.
#pragma once

#include <optional>
#include <stencilkit/calls/apply.cuh>
#include <stencilkit/calls/iterate.cuh>
#include <stencilkit/mpi/bands.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <int Rank, class T>
std::tuple<view<T, Rank>> slab_views(const view<T, Rank>& field) {
  return {field};
}
template <int Rank, class... T>
std::tuple<view<T, Rank>...> slab_views(const zipped_fields<view<T, Rank>...>& fields) {
  return fields.fields;
}
template <int Rank, class Other>
void slab_views(const Other& /*field*/) {
  static_assert(never<Other>, "stencilkit: a slab is a view with the dimensions of its field, or a zip of those");
}

template <class... Views>
zipped_fields<Views...> zip_of(const std::tuple<Views...>& views) {
  return {views};
}

template <std::size_t First, class Views, std::size_t... Index>
auto views_from(const Views& views, std::index_sequence<Index...> /*count*/) {
  return std::make_tuple(std::get<First + Index>(views)...);
}

}  // namespace detail

namespace mpi {

/// How halos leave a GPU.
enum class transport : unsigned char {
  automatic,  ///< `direct` if the MPI library says that it can
  direct,     ///< MPI is given device memory
  staged      ///< through pinned host memory
};

/// A field that is cut along its last axis into a slab for each rank. Its rows are pixels in one dimension, and slices
/// in three. The caller's views hold a slab's own rows and nothing else.
///
/// Every rank makes it, and makes its calls, with the same arguments but for the memory and the stream. What is refused
/// on one rank throws on all. It keeps the memory for its halos, so it serves one thread and one GPU.
template <int Dimensions>
class slabs {
 public:
  /// Neighbours exchange up to `halo` rows, which serve for halo / reach steps. No slab may be thinner.
  slabs(MPI_Comm communicator, stencilkit::extent<Dimensions> field, detail::integer halo,
        transport way = transport::automatic)
      : ranks_(communicator),
        field_(field),
        halo_(halo.value),
        staged_(way == transport::staged || (way == transport::automatic && !detail::mpi_takes_device_memory())) {
    using detail::refuse;
    ranks_.agree(
        {{"the width", field.width}, {"the height", field.height}, {"the depth", field.depth}, {"halo", halo_}}, [] {});
    if (field.width < 1 || field.height < 1 || field.depth < 1)
      refuse("the field is ", detail::size_text(field), ", but needs a pixel at least");
    if (halo_ < 1) refuse("halo is ", halo_, ", but must be at least 1");
    if (const index_t rows = detail::rows_in(field), thinnest = rows / ranks(); thinnest < halo_)
      refuse("halo is ", halo_, ", but with ", rows, " rows among ", ranks(), " ranks the thinnest slab has ",
             thinnest);
  }

  [[nodiscard]] int rank() const { return ranks_.rank(); }
  [[nodiscard]] int ranks() const { return ranks_.ranks(); }
  [[nodiscard]] bool is_staged() const { return staged_; }

  /// The size of this rank's views.
  [[nodiscard]] stencilkit::extent<Dimensions> extent() const {
    return detail::with_rows(field_, rows_of(rank()).count());
  }
  /// Where a rank's slab lies in the field, as `crop` takes it. The earlier ranks have any rows that are left over.
  [[nodiscard]] detail::area_of_rank<Dimensions> area() const { return area(rank()); }
  [[nodiscard]] detail::area_of_rank<Dimensions> area(int of_rank) const {
    if (of_rank < 0 || of_rank >= ranks()) detail::refuse("the rank is ", of_rank, ", but there are ", ranks());
    return detail::area_of(field_, rows_of(of_rank));
  }

  /// Sets `dst` to this rank's slab of what `sk::apply` gives on the whole field. It returns when that is there.
  template <class Functor, class Src, class Dst, class Where, class File = detail::this_file>
  void apply(const Functor& functor, const Src& src, const Dst& dst, const borders& border, const Where& where) {
    using namespace detail;
    const nvtx_range range("stencilkit::mpi::apply");
    const auto sources = slab_views<Dimensions>(src);
    const auto outputs = slab_views<Dimensions>(dst);
    const auto plan_part = [&](index_t /*steps*/, const auto& from, const auto& to, const borders& sides) {
      stencilkit::plan(in_frame(functor, field_place{}), zip_of(from), zip_of(to), sides, where);
    };
    const auto run = [&](const auto& from, const auto& to, field_place place, const borders& sides) {
      stencilkit::apply(in_frame(functor, place), zip_of(from), zip_of(to), sides, where);
      return to;
    };
    with_bands(functor, 1, "src", sources, outputs, border, where, plan_part,
               [&](auto& slab, index_t /*at_once*/) { slab.compute(sources, outputs, count_of(sources), run); });
  }

  /// The same for `sk::iterate`. Ranks may differ in which of `a` and `b` they get back.
  template <class Functor, class Field, class... Given, class Where, class File = detail::this_file>
  [[nodiscard]] Field iterate(const Functor& functor, detail::integer steps, const Field& a, const Field& b,
                              const given_fields<Given...>& constants, const borders& border, const Where& where) {
    using namespace detail;
    const nvtx_range range("stencilkit::mpi::iterate");
    const auto given_views = slab_views<Dimensions>(constants.all);
    const auto first = slab_views<Dimensions>(a);
    auto now = first, other = slab_views<Dimensions>(b);
    const auto same = [](const auto& x, const auto& y) { return std::get<0>(x).data() == std::get<0>(y).data(); };

    // The sources are the fields that change, and then the given ones.
    constexpr std::size_t count = std::tuple_size_v<decltype(now)>;
    const auto changing = [](const auto& all) { return zip_of(views_from<0>(all, std::make_index_sequence<count>{})); };
    const auto staying = [](const auto& all) {
      return given_fields<Given...>{{views_from<count>(all, std::index_sequence_for<Given...>{})}};
    };
    const auto plan_part = [&](index_t some, const auto& from, const auto& to, const borders& sides) {
      plan_iterate(in_frame(functor, field_place{}), some, changing(from), zip_of(to), staying(from), sides, where);
    };
    const auto take_steps = [&](auto& slab, index_t at_once) {
      for (index_t done = 0; done < steps.value; done += at_once) {
        const index_t some = stencilkit::min(at_once, steps.value - done);
        const auto run = [&](const auto& from, const auto& to, field_place place, const borders& sides) {
          const auto part = after_steps(in_frame(functor, place), done);
          return stencilkit::iterate(part, some, changing(from), zip_of(to), staying(from), sides, where).fields;
        };
        const auto sources = std::tuple_cat(now, given_views);
        if (same(slab.compute(sources, other, done == 0 ? count_of(sources) : count_of(now), run), other))
          std::swap(now, other);
      }
    };
    with_bands(functor, steps.value, "a", std::tuple_cat(now, given_views), other, border, where, plan_part,
               take_steps);
    return same(now, first) ? a : b;
  }
  template <class Functor, class Field, class Where, class File = detail::this_file>
  [[nodiscard]] Field iterate(const Functor& functor, detail::integer steps, const Field& a, const Field& b,
                              const borders& border, const Where& where) {
    return iterate(functor, steps, a, b, given(), border, where);
  }

 private:
  static constexpr index_t most_steps_at_once = 1024;  // a plan lists every launch

  template <class... Views>
  static constexpr int count_of(const std::tuple<Views...>& /*views*/) {
    return sizeof...(Views);
  }

  [[nodiscard]] detail::row_range rows_of(int of_rank) const {
    const index_t rows = detail::rows_in(field_), each = rows / ranks(), spare = rows % ranks();
    const auto start = [&](index_t at) { return at * each + stencilkit::min(at, spare); };
    return {start(of_rank), start(of_rank + 1)};
  }

  template <class Functor>
  static index_t rows_reached_by(const Functor& functor) {
    using namespace detail;
    const auto add_up = [](const auto&... stages) {
      static_assert(((stride_of<std::decay_t<decltype(stages)>> == 1) && ...),
                    "stencilkit: slabs take no stride and no dilation");
      return (index_t{rows_reached<Dimensions>(reach_of(stages))} + ...);
    };
    return std::apply(add_up, tied_stages(functor));
  }

  void require_fit(const char* name, stencilkit::extent<Dimensions> size, index_t reach, const borders& border) const {
    using namespace detail;
    if (size != extent()) refuse(name, " is ", size_text(size), ", but the slab is ", size_text(extent()));
    if (reach > halo_) refuse("the functor reaches ", reach, " rows, but halo is ", halo_);
    if (shrinks(border, Dimensions))
      refuse("slabs cannot have border::valid, which would shrink the field; border::fixed keeps its edge");
    if (wraps(border, 0) != wraps(border, 1))
      refuse("the border wraps at one end of the axis that is cut, but slabs need it at both or at neither");
  }

  static bool wraps(const borders& border, int side) {
    return detail::side_across<Dimensions>(border, side).mode() == border_mode::wrap;
  }

  [[nodiscard]] detail::slab_cuts cuts(index_t depth, bool ring) const {
    const auto peer = [&](int at) {
      return (at >= 0 && at < ranks()) || (ring && ranks() > 1) ? (at + ranks()) % ranks() : MPI_PROC_NULL;
    };
    return {rows_of(rank()), detail::rows_in(field_), depth, {peer(rank() - 1), peer(rank() + 1)}};
  }

  template <class Executor>
  auto exchange_for(const Executor& on) {
    if (on.given_scratch)
      detail::refuse("slabs take no scratch of the caller's, because a band may need more than its slab");
    if constexpr (Executor::is_cpu) return detail::host_halo_exchange{ranks_, memory_};
    else return detail::device_halo_exchange(ranks_, memory_, on.stream(), staged_);
  }

  // Makes the bands, and plans every part on every rank before any starts. Then calls use(slab, steps per exchange).
  template <class Functor, class Sources, class Outputs, class Where, class Plan, class Use>
  void with_bands(const Functor& functor, index_t steps, const char* name, const Sources& sources,
                  const Outputs& outputs, const borders& border, const Where& where, const Plan& plan_part,
                  const Use& use) {
    index_t reach = 0, at_once = 0;
    const index_t ring = wraps(border, 0) ? 1 : 0;
    const auto plan_parts = [&](const Sources& from, const Outputs& to, const borders& sides) {
      plan_part(at_once, from, to, sides);
      if (at_once > 0 && steps % at_once != 0) plan_part(steps % at_once, from, to, sides);
    };
    const auto exchange = [&] {
      return detail::with_executor(where, [&](const auto& on) { return this->exchange_for(on); });
    };
    std::optional<detail::banded_slab<Dimensions, Sources, Outputs, decltype(exchange())>> slab;
    ranks_.agree({{"steps", steps}, {"the reach", reach}, {"whether the border wraps", ring}}, [&] {
      reach = rows_reached_by(functor);
      require_fit(name, std::get<0>(sources).extent(), reach, border);
      detail::each_field(std::tuple_cat(sources, outputs), [](const auto& one, std::size_t /*index*/) {
        if (one.pitch() < 0 || one.slice_pitch() < 0)
          detail::refuse("a field has a negative pitch, which slabs do not take");
      });
      at_once = stencilkit::min(steps, reach == 0 ? most_steps_at_once : halo_ / reach);
      plan_parts(sources, outputs, border);
      auto& bands = slab.emplace(cuts(at_once * reach, ring != 0), field_, border, exchange());
      bands.mirror_in_place(sources, outputs);
      bands.each_band(plan_parts);
    });
    auto& ready = *slab;  // NOLINT(bugprone-unchecked-optional-access): or `agree` has thrown
    use(ready, at_once);
    ready.finish();
  }

  detail::communicator ranks_;
  stencilkit::extent<Dimensions> field_;
  index_t halo_;
  bool staged_;
  detail::halo_memory memory_;
};

}  // namespace mpi
STENCILKIT_END_NAMESPACE
