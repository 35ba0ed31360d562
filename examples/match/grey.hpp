// Compares a colour picture with a grey one, which some tool made from colour by a formula that the file does not name.
#pragma once

#include <functional>

#include "picture/picture.hpp"

// A picture looks grey if every pixel has equal channels. A pattern's transparent pixels do not count.
bool looks_grey(const picture& image, bool is_pattern);

// The picture must be grey, or look grey.
void set_channels(picture& image, int channels);

// This gives both the same channels, by the formula that leaves the `least_ssd`, and says which that is.
const char* convert_to_fit(picture& image, picture& pattern,
                           const std::function<double(const picture&, const picture&)>& least_ssd);
