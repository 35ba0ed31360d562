// The pictures that `match` compares, and those that it draws.
#pragma once

#include "match/search.hpp"

// Drops a pattern's alpha unless it hides a pixel. Throws if they cannot be compared.
void require_comparable(const picture& image, picture& pattern);

// The scores from the least, as black, to the greatest, as white.
struct score_picture {
  picture image;
  double least, greatest;
};
score_picture draw_scores(const std::vector<double>& scores, std::size_t width);

// With the outermost pixels of the match in red, or if it must stay grey in black or white, whichever differs more.
picture outlined(picture image, const picture& pattern, std::size_t left, std::size_t top, bool stays_grey);
