#include "match/search.cuh"

finding search_grey_bytes(const search& asked) { return searcher<sk::pixel<std::uint8_t, 1>, false>(asked).run(); }
