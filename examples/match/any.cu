#include "match/search.cuh"

finding search_any(const search& asked) { return searcher<sk::pixel<std::uint16_t, 3>, true>(asked).run(); }
