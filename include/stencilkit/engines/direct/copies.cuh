// These small passes go before a stage. They bring its weights to the device, or copy what border::fixed keeps.
#pragma once

#include <stencilkit/engines/direct/direct.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// Host values as a kernel parameter. A captured memcpy would keep the host's pointer instead.
template <class T>
struct weights_parameter {
  static constexpr int capacity = 30000 / sizeof(T);
  T values[capacity];

  STENCILKIT_INLINE T operator()(index_t x, index_t /*y*/) const { return values[x]; }
};

// A view's values, turned by half a circle if `flipped`.
template <class T>
struct view_values {
  view<const T, 2> values;
  bool flipped;

  STENCILKIT_INLINE auto operator()(index_t x, index_t y) const {
    return widen(flipped ? values(values.width() - 1 - x, values.height() - 1 - y) : values(x, y));
  }
};

struct table_copy_kernel {
  static constexpr launch_bounds bounds = bounds_of_cells;

  template <class Block, class Values, class Sink>
  static STENCILKIT_INLINE void run(const Block& block, const remainder_2d<index_t>& cells, const Values& values,
                                    Sink& sink) {
    deal_out(block, cells.size(), [&](index_t i) {
      const auto at = cells[i];
      sink.take({at.x, at.y}, to_pixel(values(at.x, at.y)));
    });
  }
};

struct ring_copy_kernel {
  static constexpr launch_bounds bounds = bounds_of_cells;

  template <class Block, class Sink, class Source>
  static STENCILKIT_INLINE void run(const Block& block, const remainder_2d<index_t>& ring, int stride, Sink& sink,
                                    const Source& source) {
    deal_out(block, ring.size(), [&](index_t i) {
      const auto at = ring[i];
      sink.take({at.x, at.y}, source.centre_pixel({at.x * stride, at.y * stride}));
    });
  }
};

struct shell_copy_kernel {
  static constexpr launch_bounds bounds = bounds_of_cells;

  template <class Block, class Sink, class... Sources>
  static STENCILKIT_INLINE void run(const Block& block, const remainder_3d& cells, int /*no functor*/, Sink& sink,
                                    const Sources&... sources) {
    deal_out(block, cells.size(), [&](index_t i) { copy_centre(cells[i], sink, sources...); });
  }
};

inline constexpr char copy_engine_name[] = "copy";

template <class Cells>
proposal<Cells> copy_of(const Cells& cells, const char* reason) {
  proposal<Cells> pass = thread_per_cell(cells, reason);
  pass.launch.engine = copy_engine_name;
  return pass;
}

template <class Planner, class Values, class Sink>
void add_table_copy(const Planner& planner, extent<2> size, const Values& values, const Sink& table,
                    const char* reason) {
  const auto pass = copy_of(all_cells(size.width, size.height), reason);
  planner.template add_as_is<table_copy_kernel>(pass.launch, pass.work, values, table, list_of());
}

template <class Planner, class Sink, class Reader>
void add_ring_copy(const Planner& planner, const output_area& area, int stride, const Sink& sink,
                   const bordered_image<Reader>& image) {
  const rect inner = area.computed.face();
  const remainder_2d<index_t> ring{area.width, area.height, inner.x, inner.y, inner.width, inner.height};
  planner.template add<ring_copy_kernel>(copy_of(ring, "border::fixed copies the outer ring"), stride, sink,
                                         list_of(image_source<Reader, radius<0, 0>>{image, area.first_centre}));
}

template <class Planner, class Sink, class Sources>
void add_shell_copy(const Planner& planner, const output_area& area, const Sink& sink, const Sources& volume) {
  const remainder_3d shell = remainder_round(area.computed, area.width, area.height, area.depth);
  planner.template add<shell_copy_kernel, stack::none>(copy_of(shell, "border::fixed copies the outer shell"), 0, sink,
                                                       volume);
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
