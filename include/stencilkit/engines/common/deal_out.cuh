// This is a grid-stride loop over a list of items.
#pragma once

#include <stencilkit/core/geometry.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// Calls step(index) for this block's share of `count` indices.
template <class Block, class Step>
STENCILKIT_INLINE void deal_out(const Block& block, index_t count, const Step& step) {
  block.each_thread([&](int thread) {
    STENCILKIT_NO_UNROLL
    for (index_t i = block.index() * block.threads() + thread; i < count; i += block.count() * block.threads()) step(i);
  });
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
