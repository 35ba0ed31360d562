// The --target option.
#pragma once

#include <string>

// For "gpu" it is true or throws. For "auto" it says so if there is no usable GPU, ending with `consequence`.
bool runs_on_gpu(const std::string& target, const char* consequence = "");
