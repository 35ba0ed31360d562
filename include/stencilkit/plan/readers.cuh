// A pitched texture is plain memory too. These choose how to read a source, within the caller's strategy.
#pragma once

#include <stencilkit/engines/common/variant.cuh>
#include <stencilkit/memory/texture_reader.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

inline void require_readable(strategy_kind forced, source_kind sources) {
  if (forced == strategy_kind::tensor) refuse("strategy::tensor cannot serve: it is for match alone");
  if (forced == strategy_kind::texture && sources == source_kind::memory)
    refuse("strategy::texture cannot serve: src is not an sk::texture");
  if (forced != strategy_kind::texture && forced != strategy_kind::automatic && sources == source_kind::cuda_array)
    refuse("strategy::", name(forced), " cannot serve: src is a CUDA array, which only strategy::texture reads");
}

// This calls use(reader) with the texture or with its memory. It compiles only the calls that Forced allows.
template <strategy_kind Forced, class Reader, class Use>
void with_reader(const Reader& reader, const Use& use) {
  require_readable(Forced, kind_of(reader));
  if constexpr (Reader::in_memory) {
    if constexpr (Forced != strategy_kind::texture) use(reader);
  } else {
    if constexpr (Forced != strategy_kind::texture)
      if (kind_of(reader) == source_kind::pitched_texture) return use(reader.memory);
    if constexpr (Forced == strategy_kind::texture || Forced == strategy_kind::automatic) use(reader);
  }
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
