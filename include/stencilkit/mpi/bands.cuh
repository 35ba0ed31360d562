// One exchange of halos, and the steps that it pays for.
//
//               band       slab
//     halo     | h h |
//              | o o |   | x x |     The slab is computed by itself while the halos travel, which spoils `depth` rows
//              | . . |   | . . |     at each cut (x). A band is a small field of its own round those rows. Its outer
//                        | . . |     thirds are spoilt in turn, and its middle (o) mends the slab.
//
// So the caller's views need no room for halos, and no kernel knows of them.
#pragma once

#include <climits>
#include <stencilkit/calls/fields.cuh>
#include <stencilkit/core/remapped.cuh>
#include <stencilkit/mpi/halo_exchange.cuh>
#include <stencilkit/mpi/rows.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// Where a view's row 0 lies in the field. A halo that came round a wrapped edge keeps its place at the far side.
struct field_place : same_frame {
  static constexpr bool keeps_offsets = false;
  int rank;
  index_t first_row, rows;

  [[nodiscard]] STENCILKIT_INLINE point position(point local) const {
    const auto moved = [&](index_t row, int along) {
      const index_t at = row + first_row;
      return along != rank ? row : (at < 0 ? at + rows : (at >= rows ? at - rows : at));
    };
    return {moved(local.x, 1), moved(local.y, 2), moved(local.z, 3)};
  }
};

// A slab among the others. Side 0 is before its first row, and side 1 after its last.
struct slab_cuts {
  row_range own;  // in the field
  index_t field_rows, depth;
  int peers[2];  // MPI_PROC_NULL where the border holds

  [[nodiscard]] bool is_cut(int side) const { return depth > 0 && peers[side] != MPI_PROC_NULL; }
  [[nodiscard]] index_t halo(int side) const { return is_cut(side) ? depth : 0; }
  // Otherwise one band is all of it.
  [[nodiscard]] bool has_interior() const { return own.count() >= 2 * depth || (!is_cut(0) && !is_cut(1)); }
};

// Calls visit(a, b, index) for the fields of `first` and those in the same places of `second`.
template <class First, class Second, class Visit, std::size_t... Index>
void each_pair(const First& first, Second& second, const Visit& visit, std::index_sequence<Index...> /*all*/) {
  (visit(std::get<Index>(first), std::get<Index>(second), static_cast<int>(Index)), ...);
}
template <class... Fields, class Second, class Visit>
void each_pair(const std::tuple<Fields...>& first, Second& second, const Visit& visit) {
  each_pair(first, second, visit, std::index_sequence_for<Fields...>{});
}

// Sources and Outputs are tuples of views. The bands have the same types, so they compile no kernels of their own.
template <int Rank, class Sources, class Outputs, class Exchange>
class banded_slab {
 public:
  banded_slab(const slab_cuts& cuts, extent<Rank> size, const borders& border, Exchange exchange)
      : cuts_(cuts), size_(size), border_(border), exchange_(std::move(exchange)) {
    const index_t rows = cuts.own.count();
    if (!cuts.has_interior()) add_band({0, rows});
    if (cuts.has_interior() && cuts.is_cut(0)) add_band({0, cuts.depth});
    if (cuts.has_interior() && cuts.is_cut(1)) add_band({rows - cuts.depth, rows});

    index_t message_bytes = 0;
    const index_t band_bytes = lay_out(nullptr);
    for (const halo_swap& each : swaps(std::tuple_size_v<Sources>)) message_bytes += each.bytes;
    lay_out(exchange_.reserve(band_bytes, message_bytes));
  }

  // An output that is one of the sources is so in the bands too, because border::fixed treats it differently.
  void mirror_in_place(const Sources& sources, const Outputs& outputs) {
    for (band& edge : bands_)
      each_pair(outputs, edge.outputs, [&](const auto& output, auto& band_output, int /*field*/) {
        each_pair(sources, edge.sources, [&](const auto& source, const auto& band_source, int /*field*/) {
          if (footprint(source) == footprint(output))
            band_output = {reinterpret_cast<decltype(output.data())>(writable(band_source).data()),
                           band_source.extent(), band_source.pitch()};
        });
      });
  }

  // Calls visit(sources, outputs, border) for each band.
  template <class Visit>
  void each_band(const Visit& visit) const {
    for (const band& edge : bands_) visit(edge.sources, edge.outputs, border_of(edge.held));
  }

  // run(sources, outputs, place, border) computes, and returns the views that hold its results; so does this.
  // The sources after the first `changed` are as they were the last time.
  template <class Run>
  Outputs compute(const Sources& sources, const Outputs& outputs, int changed, const Run& run) {
    for (const band& edge : bands_) {
      const row_range inner{stencilkit::max(edge.held.begin, 0), stencilkit::min(edge.held.end, cuts_.own.count())};
      each_pair(sources, edge.sources, [&](const auto& slab, const auto& copy, int field) {
        if (field < changed) exchange_.copy(rows_of(slab, inner), writable(rows_of(copy, inner - edge.held.begin)));
      });
    }
    Outputs results = outputs;
    exchange_.swap_during(swaps(changed), [&] {
      const row_range all{0, cuts_.own.count()};
      if (cuts_.has_interior()) results = run(sources, outputs, place_of(all), border_of(all));
    });
    for (const band& edge : bands_)
      each_pair(run(edge.sources, edge.outputs, place_of(edge.held), border_of(edge.held)), results,
                [&](const auto& mended, const auto& slab, int /*field*/) {
                  exchange_.copy(rows_of(mended, edge.mends - edge.held.begin), rows_of(slab, edge.mends));
                });
    return results;
  }

  void finish() const { exchange_.finish(); }

 private:
  struct band {
    row_range mends, held;  // counted from the slab's first row
    Sources sources;
    Outputs outputs;
  };

  template <class T>
  static view<std::remove_const_t<T>, Rank> writable(const view<T, Rank>& ours) {
    return {const_cast<std::remove_const_t<T>*>(ours.data()), ours.extent(), ours.pitch(), ours.slice_pitch()};
  }

  void add_band(row_range mends) {
    const row_range held{stencilkit::max(mends.begin - cuts_.depth, -cuts_.halo(0)),
                         stencilkit::min(mends.end + cuts_.depth, cuts_.own.count() + cuts_.halo(1))};
    bands_.push_back({mends, held, {}, {}});
  }

  // Gives each field of each band its place, and returns the bytes that they take.
  index_t lay_out(void* memory) {
    index_t used = 0;
    for (band& edge : bands_) {
      const auto place = [&](auto& field) {
        using pixel_type = typename std::decay_t<decltype(field)>::element_type;
        const extent<Rank> size = with_rows(size_, edge.held.count());
        const auto pitch = round_up<index_t>(size.width * index_t{sizeof(pixel_type)}, chunk_bytes);
        field = {memory == nullptr ? nullptr : advance_bytes(static_cast<pixel_type*>(memory), used), size, pitch};
        used += round_up(pitch * size.height * size.depth, static_cast<index_t>(kept_memory::alignment));
      };
      std::apply([&](auto&... each) { (place(each), ...); }, edge.sources);
      std::apply([&](auto&... each) { (place(each), ...); }, edge.outputs);
    }
    return used;
  }

  [[nodiscard]] std::vector<halo_swap> swaps(int fields) const {
    std::vector<halo_swap> all;
    for (const int side : {0, 1}) {
      if (!cuts_.is_cut(side)) continue;
      const band& edge = side == 0 ? bands_.front() : bands_.back();
      const index_t halo = side == 0 ? 0 : edge.held.count() - cuts_.depth;
      const index_t own = side == 0 ? cuts_.depth : halo - cuts_.depth;
      each_field(edge.sources, [&](const auto& field, std::size_t index) {
        const index_t step = row_step(field), bytes = cuts_.depth * step;
        if (bytes > INT_MAX) refuse("a halo takes ", bytes, " bytes, but a message holds at most ", INT_MAX);
        char* const first = reinterpret_cast<char*>(writable(field).data());
        const auto row = [&](index_t at) { return first == nullptr ? nullptr : first + at * step; };
        if (const int number = static_cast<int>(index); number < fields)
          all.push_back({row(own), row(halo), static_cast<int>(bytes), cuts_.peers[side], 2 * number + side,
                         2 * number + 1 - side});
      });
    }
    return all;
  }

  [[nodiscard]] field_place place_of(row_range rows) const {
    return {{}, Rank, cuts_.own.begin + rows.begin, cuts_.field_rows};
  }

  // Beyond a cut, any pixels will do.
  [[nodiscard]] borders border_of(row_range rows) const {
    borders sides = border_;
    if (cuts_.is_cut(0) || rows.begin > 0) side_across<Rank>(sides, 0) = border::replicate;
    if (cuts_.is_cut(1) || rows.end < cuts_.own.count()) side_across<Rank>(sides, 1) = border::replicate;
    return sides;
  }

  slab_cuts cuts_;
  extent<Rank> size_;
  borders border_;
  Exchange exchange_;
  std::vector<band> bands_;
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
