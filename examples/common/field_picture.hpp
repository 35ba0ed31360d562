// A tutorial's picture of a field. Its path is checked before the work starts.
#pragma once

#include <algorithm>
#include <cmath>
#include <iostream>
#include <stdexcept>
#include <string>

#include "picture/picture.hpp"

class field_picture {
 public:
  field_picture(const std::string& program, int argc, char** argv, std::size_t width, std::size_t height)
      : path_(argc == 2 ? argv[1] : program + ".png"),
        grey_{width, height, 1, 255, std::vector<std::uint16_t>(width * height), {}, false} {
    if (argc > 2)
      throw std::runtime_error("usage: " + program + " [PICTURE], where the default is " + program + ".png");
    require_writable(path_, grey_);
  }

  // value(x, y) is black at `low` and white at `high`.
  template <class Value>
  void save(double low, double high, const Value& value) {
    auto sample = grey_.samples.begin();
    for (int y = 0; y < static_cast<int>(grey_.height); ++y)
      for (int x = 0; x < static_cast<int>(grey_.width); ++x)
        *sample++ =
            static_cast<std::uint16_t>(std::lround(255 * std::clamp((value(x, y) - low) / (high - low), 0., 1.)));
    write_picture(path_, grey_);
    std::cout << "wrote " << path_ << '\n';
  }

 private:
  std::string path_;
  picture grey_;
};
