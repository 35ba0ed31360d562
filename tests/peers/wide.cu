// wide_test.py compares this program with SciPy and OpenCV. It runs one call on the host.
//
// usage: wide OP TYPE BORDER WIDTH HEIGHT DEPTH TABLE_WIDTH TABLE_HEIGHT TABLE_DEPTH [NUMBER...]
// It reads the pixels and then the table as doubles, and writes the results as doubles.
#include <cstdio>
#include <stencilkit/fft.cuh>
#include <stencilkit/match.cuh>

namespace sk = stencilkit;

namespace {

std::size_t count_of(sk::extent<3> size) { return static_cast<std::size_t>(size.width * size.height * size.depth); }

template <class T>
std::vector<T> read_values(sk::extent<3> size) {
  std::vector<double> values(count_of(size));
  if (std::fread(values.data(), sizeof(double), values.size(), stdin) != values.size())
    throw std::runtime_error("the input is too short");
  return {values.begin(), values.end()};
}

sk::borders border_named(const std::string& name) {
  using namespace sk::border;
  for (const sk::border_mode mode : {replicate, reflect, reflect_101, wrap})
    if (name == sk::name(mode)) return mode;
  return constant(7);
}

template <class T>
std::vector<double> run(const std::vector<std::string>& words) {
  const auto whole = [&](std::size_t i) { return std::stol(words.at(i)); };
  const auto real = [&](std::size_t i) { return std::stod(words.at(i)); };
  const std::string& op = words.at(0);
  const sk::extent<3> size(whole(3), whole(4), whole(5)), deep(whole(6), whole(7), whole(8));
  const sk::extent<2> face(size.width, size.height), flat(deep.width, deep.height);
  const std::vector<T> pixels = read_values<T>(size);
  const std::vector<float> table = read_values<float>(deep);
  std::vector<double> results(pixels.size());
  const auto on = [&](auto shape, const auto& functor) {
    sk::apply(functor, sk::view(pixels.data(), shape), sk::view(results.data(), shape), border_named(words.at(2)),
              sk::host);
  };
  const auto match = [&](auto score) {
    const sk::view image(pixels.data(), face);
    sk::match(score, image, sk::masked(image.crop({0, 0, flat.width, flat.height}), sk::view(table.data(), flat)),
              sk::view(results.data(), face), border_named(words.at(2)), sk::host);
  };

  if (op == "rank") on(size, sk::rank(sk::mask(table, deep), whole(9)));
  else if (op == "percentile") on(size, sk::percentile(sk::mask(table, deep), real(9)));
  else if (op == "median") on(face, sk::median(flat));
  else if (op == "opening") on(face, sk::opening(table, flat));
  else if (op == "closing") on(face, sk::closing(table, flat));
  else if (op == "top_hat") on(face, sk::top_hat(table, flat));
  else if (op == "black_hat") on(face, sk::black_hat(table, flat));
  else if (op == "gradient") on(face, sk::morphological_gradient(table, flat));
  else if (op == "opening_by_heights") on(size, sk::opening(sk::heights(table, deep)));
  else if (op == "erode") on(size, sk::erode(table, deep));
  else if (op == "convolve") on(size, sk::convolve(table, deep));
  else if (op == "derivative") on(face, sk::gaussian_derivative({real(9), real(10)}, {whole(11), whole(12)}));
  else if (op == "fft") on(face, sk::by_fft(sk::correlate(table, flat)));
  else if (op == "ssd") match(sk::score::ssd);
  else match(sk::score::correlation_coefficient_normalized);
  return results;
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  const std::vector<double> results = words.at(1) == "uint8"
                                          ? run<std::uint8_t>(words)
                                          : (words.at(1) == "int16" ? run<std::int16_t>(words) : run<float>(words));
  return std::fwrite(results.data(), sizeof(double), results.size(), stdout) == results.size() ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
