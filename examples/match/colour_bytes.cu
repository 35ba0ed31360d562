#include "match/search.cuh"

finding search_colour_bytes(const search& asked) { return searcher<sk::pixel<std::uint8_t, 3>, false>(asked).run(); }
