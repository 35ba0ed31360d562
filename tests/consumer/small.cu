#include <stencilkit/stencils.cuh>

namespace sk = stencilkit;

int main() try {
  const int squares[] = {1, 4, 9};
  int steps[3] = {};
  sk::adjacent_difference(sk::view(squares, 3), sk::view(steps, 3), sk::difference::backward, sk::host);
  return steps[0] == 1 && steps[1] == 3 && steps[2] == 5 ? 0 : 1;
} catch (const std::exception&) {
  return 1;
}
