// Keeps the colour of transparent pixels out of the pixels that show.
#pragma once

#include <optional>

#include "filter/options.hpp"
#include "picture/picture.hpp"

bool has_transparency(const picture& image);

// If the filter is a mean times a factor, it gives the sum of the weights, by which --divisor would make it a mean.
std::optional<double> total_weight_of_mean(const options& chosen);

// This serves the other filters. It gives each wholly transparent pixel a colour that `op` passes over, or else that of
// the nearest pixel that shows.
picture without_hidden_colours(picture image, const std::string& op);
