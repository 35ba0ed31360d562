// These engines run erosions and dilations by chords: a chain of them, or one under a mask.
#pragma once

#include <stencilkit/engines/chords/kernel.cuh>
#include <stencilkit/engines/chords/program.cuh>
#include <stencilkit/engines/common/engine.cuh>
#include <stencilkit/engines/common/problems.cuh>
#include <stencilkit/engines/common/tile_size.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// These numbers were measured on an H100 80GB HBM3 with CUDA 13.0.
namespace chord_tuning {

// So many blocks share a multiprocessor, unless a tile would then be mostly halo.
inline constexpr int usual_blocks = 3;

constexpr tile_wish tile(int scalar_bytes, int channels) {
  return {greatest(256 / scalar_bytes / (channels > 2 ? 2 : 1), 32), scalar_bytes * channels, 32, 1};
}

// Where few blocks fit, each gets more threads.
inline int threads(const device_model& device, index_t bytes, int usual) {
  while (usual < tile_sizes::most_threads && !device.keeps_eight_warps(bytes, usual)) usual += warp_threads;
  return usual;
}

// A fold is faster on a rectangle. But a split chain passes narrow scalars through scratch as 32-bit ones.
constexpr int widest_rectangle(int scalar_bytes) { return scalar_bytes < word_bytes ? 31 : 3; }

}  // namespace chord_tuning

// This gives nothing if the program is too long for a kernel's parameters.
template <class Code, class Program>
bool assemble(Code& code, const Program& program, planar_layout layout, int table_bytes, int scalar_bytes,
              int tile_height) {
  if (program.passes.size() > Code::most_passes) return false;
  int count = 0;
  chord_pass* next = code.passes;  // NOLINT(misc-const-correctness): the passes are written through it
  for (const table_pass& pass : program.passes) {
    const int reads = static_cast<int>(pass.reads.size());
    if (count + (reads | 1) > Code::most_reads) return false;
    for (int i = 0; i < (reads | 1); ++i) {
      const table_read& read = pass.reads[i % reads];
      code.reads[count++] = read.table * table_bytes + read.dy * layout.pitch + read.dx * scalar_bytes;
    }
    *next++ = {pass.table * table_bytes, count, pass.spare, fast_divisor(tile_height + pass.spare.height), pass.picks};
  }
  return true;
}

// `halo` is that of all the stages, with their room for mirrors.
template <class Planner, class Code, class Program, class Reader, class Sink>
bool add_chords_pass(const Planner& planner, Code code, const Program& program, margins halo,
                     const stage_io<Reader, Sink>& io, const char* reason) {
  using table = chord_table<typename Reader::scalar, Reader::channels>;
  constexpr int scalar_bytes = table::scalar_bytes, channels = table::channels;
  tile_sizes sizes({io.width, io.height}, chord_tuning::tile(scalar_bytes, channels),
                   planner.multiprocessors_per_plane());
  for (;;) {
    const tile_extent outputs = sizes.size(),
                      read{outputs.width + halo.width() - 1, outputs.height + halo.height() - 1};
    const index_t pitch =
        round_up<index_t>(index_t{read.width} * scalar_bytes, chords_kernel::run_bytes) + table::alignment;
    // The last run of a table reads past its end.
    const index_t table_bytes = pitch * read.height * channels + 2 * chords_kernel::run_bytes,
                  bytes = program.tables * table_bytes;
    const bool is_mostly_halo = index_t{read.width} * read.height > 2 * outputs.width * outputs.height;
    const index_t limit = planner.device().shared_per_block;
    if (bytes > (is_mostly_halo ? limit : planner.device().shared_for_each_of(chord_tuning::usual_blocks))) {
      if (sizes.shrink()) continue;
      if (bytes > limit) return false;
    }

    const planar_layout layout{static_cast<int>(pitch), static_cast<int>(pitch) * read.height};
    if (!assemble(code, program, layout, static_cast<int>(table_bytes), scalar_bytes, outputs.height)) return false;
    const int threads = reduces<Sink> ? usual_threads : chord_tuning::threads(planner.device(), bytes, sizes.threads());
    const tiling tiles(io.width, io.height, outputs.width, outputs.height);
    const chord_work work{tile_grid(tiles), layout, halo,
                          planar_loader<table, bordered_image<Reader>>::walk_for(read.width, threads),
                          planar_storer<table>::walk_for(outputs.width, threads)};
    const variant shape{chords_kernel::run_bytes / scalar_bytes, 1, true, threads};
    planner.template add<chords_kernel>(proposal<chord_work>{launch_of_tiles(shape, tiles, bytes, reason), work}, code,
                                        io.sink, list_of(io.source));
    return true;
  }
}

struct chords_engine {
  static constexpr const char* name = "chords";

  template <class Options>
  static constexpr bool is_allowed =
      Options::may_tile && !Options::any_grid && !Options::has_shape && !Options::is_cpu && Options::rank == 2;

  template <class Options, class Problem>
  static constexpr fit fits() {
    return sizeof(typename Problem::reader::scalar) <= 8 ? fit::maybe() : fit::never();
  }

  template <class Planner, extreme Picks, class Reader, class Sink>
  static verdict propose(const Planner& planner, const element_problem<Picks, Reader, Sink>& problem) {
    using scalar = typename Reader::scalar;
    const margins reach = problem.element.reach;
    chord_program<> program({reach.width() - 1, reach.height() - 1});
    program.add(problem.element, {});
    const chord_code<scalar, Reader::channels, 1> code{
        {{stage_image_of<scalar, Reader::channels>({}, {}), static_cast<int>(program.passes.size())}}};
    const bool added = add_chords_pass(planner, code, program, reach, problem.io,
                                       "a mask is a few runs of pixels, whose extremes are shared");
    return added ? verdict::accepted() : verdict::declined();
  }
};

// The results stay in the source's type between the stages. An extreme commutes with saturation, so that changes
// nothing if dst has the same type.
struct chords_chain_engine {
  static constexpr const char* name = "chords";

  template <class Options>
  static constexpr bool is_allowed = chords_engine::is_allowed<Options> && Options::may_fuse;

  template <class Options, class Problem>
  static constexpr fit fits() {
    return serves(static_cast<const Problem*>(nullptr)) ? fit::maybe() : fit::never();
  }

  template <class Planner, fusing Fuse, class Input, class Sink, class... Stages>
  static verdict propose(const Planner& planner, const group_problem<false, Fuse, Input, Sink, Stages...>& group) {
    return propose(planner, group, std::index_sequence_for<Stages...>{});
  }

 private:
  template <bool Iterated, fusing Fuse, class Input, class Sink, class... Stages>
  static constexpr bool serves(const group_problem<Iterated, Fuse, Input, Sink, Stages...>* /*group*/) {
    using taken = typename Input::first_field::value;
    return !Iterated && sizeof...(Stages) > 1 && (has_element<Stages> && ...) && Input::is_plain &&
           sizeof(scalar_of<taken>) <= 8 && std::is_same_v<Sink, view_sink<scalar_of<taken>, channels_of<taken>>>;
  }

  template <class Planner, class Group, std::size_t... Index>
  static verdict propose(const Planner& planner, const Group& group, std::index_sequence<Index...> /*stages*/) {
    using sink = std::decay_t<decltype(group.sink)>;
    using scalar = typename sink::scalar;
    using code_type = chord_code<scalar, sink::channels, sizeof...(Index)>;
    const borders& border = group.border;
    const structuring_element elements[] = {std::get<Index>(group.stages).element()...};
    const margins rooms[] = {(Index == 0 ? margins{} : room_for_mirrors(border, elements[Index].reach))...};
    const margins reach = (elements[Index].reach + ...), halo = (reach + ... + rooms[Index]);
    for (const structuring_element& each : elements)
      if (each.mask.empty() &&
          greatest(each.reach.width(), each.reach.height()) > chord_tuning::widest_rectangle(sizeof(scalar)))
        return verdict::declined();
    if (const char* const obstacle = obstacle_in(border, reach)) return verdict::declined(obstacle);
    const output_area area = outputs_of(Planner::view_rank, group.input.part, reach, {}, border, false);
    if (area.empty()) return verdict::accepted();

    chord_program<> program({halo.width() - 1, halo.height() - 1});
    rect made = group.input.part.whole().asked.face();
    point first = area.first_centre + point(-halo.left, -halo.up);
    const auto add_stage = [&](const structuring_element& element, margins room) -> typename code_type::stage {
      program.add(element, room);
      made = image_made_of(made, border, element.reach);
      first = first + point(room.left + element.reach.left, room.up + element.reach.up);
      // A constant is first converted to what a stage passes on.
      const auto passed = stage_image_of<widened<scalar>, sink::channels>(made, border);
      return {{narrowed<scalar>(passed.x), narrowed<scalar>(passed.y), {first.x - made.x, first.y - made.y}},
              static_cast<int>(program.passes.size())};
    };
    const code_type code{{add_stage(elements[Index], rooms[Index])...}};
    const bool added =
        add_chords_pass(planner.for_planes(area.depth), code, program, halo,
                        io_of(group.input.first_image(border), area.first_centre, group.sink, area.width, area.height),
                        "every stage is an erosion or a dilation");
    return added ? verdict::accepted() : verdict::declined();
  }

  template <class Scalar, class Wide, int Channels>
  static bordered_axis<Scalar, Channels> narrowed(const bordered_axis<Wide, Channels>& axis) {
    bordered_axis<Scalar, Channels> narrow(axis.size, axis.low, axis.high);
    narrow.low_constant = saturate<pixel<Scalar, Channels>>(axis.low_constant);
    narrow.high_constant = saturate<pixel<Scalar, Channels>>(axis.high_constant);
    return narrow;
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
