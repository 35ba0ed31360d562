// The orientation that a camera records in EXIF data, in place of turning the pixels.
#pragma once

#include <string_view>

#include "picture/picture.hpp"

// It gives 1 to 8. Like a viewer, it takes data with no valid orientation as 1, which is upright.
unsigned exif_orientation(std::string_view exif);

// This turns the pixels and the resolution to the way that the picture is shown.
void make_upright(picture& image, unsigned orientation);
