// Wrong calls. The comment above each is the start of its one error, as `check_messages` verifies.
#include <stencilkit/stencilkit.cuh>

namespace sk = stencilkit;

struct two_fields {
  using reach = sk::radius<1, 1>;
  template <class First, class Second>
  __host__ __device__ float operator()(First first, Second second) const {
    return first(1) + second(0);
  }
};

struct integer_gap {
  __host__ __device__ int operator()(int a, int b) const { return a - b; }
};

struct plain_gap {
  __host__ __device__ float operator()(float a, float b) const { return a - b; }
};

struct no_reach {
  template <class Window>
  __host__ __device__ float operator()(Window in) const {
    return in(0);
  }
};

struct two_reaches : no_reach {
  using reach = sk::reaches<sk::radius<1>, sk::radius<0>>;
};

struct not_const {
  using reach = sk::radius<1>;
  template <class Window>
  __host__ __device__ float operator()(Window in) {
    return in(0);
  }
};

struct changes_its_sum {
  [[nodiscard]] static sk::extent<2> size() { return {3, 3}; }
  __host__ __device__ static int init(float /*centre*/) { return 0; }
  __host__ __device__ static float step(float sum, float value, sk::tap /*at*/) { return sum + value; }
  __host__ __device__ static float finish(float sum) { return sum; }
};

#ifdef MISTAKES
void run(sk::view<std::uint8_t, 2> bytes, sk::view<uchar3, 2> rgb, sk::view<float, 2> a, sk::view<float, 3> volume,
         sk::match_result<float>* best, float* answer, cudaStream_t stream) {
  const auto border = sk::border::replicate;
  // error: the border or the stream is missing
  sk::apply(sk::sobel{}, a, a, stream);
  // error: the border or the stream is missing
  sk::iterate(sk::sobel{}, 3, a, a, border);
  // error: the border or the stream is missing
  sk::reduce(sk::sobel{}, a, answer);
  // error: the border or the stream is missing
  static_cast<void>(sk::plan(sk::sobel{}, a, a, sk::host));
  // error: the border or the stream is missing
  static_cast<void>(sk::measure(sk::sobel{}, a, a, sk::on(stream)));
  // error: the border or the stream is missing
  static_cast<void>(sk::tune(sk::sobel{}, a, a, nullptr));
  // error: the border or the stream is missing
  static_cast<void>(sk::list_variants(sk::sobel{}, a, a, 0));
  // error: the call ends with a border and then a stream
  sk::apply(sk::sobel{}, a, a, nullptr, border);
  // error: a constant border needs its value
  sk::apply(sk::sobel{}, a, a, sk::border::constant, sk::host);
  // error: the extent goes in braces
  static_cast<void>(sk::view(answer, 640, 480));
  // error: the channel count is 3 for src and 1 for dst
  sk::apply(sk::sobel{}, rgb, a, border, stream);
  // error: the number of dimensions is 2 for src and 3 for dst
  sk::apply(sk::sobel{}, a, volume, border, stream);
  // error: a functor that reaches along z needs 3-D views
  sk::apply(sk::along_z(sk::sobel_x{}), a, a, border, stream);
  // error: a stage after | declares its reach; wrap a function of one value in sk::map
  static_cast<void>(sk::sobel{} | integer_gap{});
  // error: the functor takes integers, but src holds floats
  sk::apply(sk::map(integer_gap{}), sk::zip(bytes, a), a, border, stream);
  // error: a block is whole warps
  static_cast<void>(sk::strategy::tile.block<10, 10>());
  // error: a vector has no shape; write convolve
  static_cast<void>(sk::convolve(std::vector<float>(9)));

  // error: a functor declares how far it looks
  sk::apply(no_reach{}, a, a, border, stream);
  // error: sk::reaches needs one reach for each field of src
  sk::apply(two_reaches{}, a, a, border, stream);
  // error: a functor needs template
  sk::apply(not_const{}, a, a, border, stream);
  // error: a fold needs const init(centre), step(sum, value, tap) and finish(sum), and step returns the type
  sk::apply(changes_its_sum{}, a, a, border, stream);

  // error: this sk::pick names a field past the last that reaches it
  sk::apply(sk::fork(sk::pick<0>, sk::pick<1>) | two_fields{}, a, a, border, stream);
  // error: this Stage takes neither as many fields as reach it, nor one
  sk::apply(sk::pick<0, 0, 0> | two_fields{} | sk::sobel{}, a, a, border, stream);
  // error: dst needs a field for each of the functor's results
  sk::apply(sk::fork(sk::sobel_x{}, sk::sobel_y{}), a, a, border, stream);
  // error: the fold of over_shifts needs const init(values...)
  sk::apply(sk::over_shifts({{1, 0}}, two_fields{}, integer_gap{}), sk::zip(a, a), a, border, stream);
  // error: a graph cannot have border::full
  sk::apply(sk::pyramid_up{}, a, a, sk::border::full, stream);

  // error: sk::given is for iterate
  sk::apply(two_fields{}, a, a, sk::given(a), border, stream);
  // error: sk::given is for iterate
  sk::reduce(two_fields{}, a, sk::given(a), answer, border, stream);
  // error: reduce takes a pointer to its answer
  sk::reduce(sk::sobel{}, a, *answer, border, stream);
  // error: iterate swaps a and b, so they need the same type
  sk::iterate(sk::sobel{}, 3, bytes, a, border, stream);
  // error: iterate ends with sk::given(...), then a border
  sk::iterate(two_fields{}, 3, a, a, sk::given(a), stream);
  // error: the steps are an integer
  static_cast<void>(sk::iterate(sk::sobel{}, 0.001, a, a, border, stream));
  // error: until takes views or batches
  static_cast<void>(sk::iterate(sk::box(3), sk::until_unchanged(9), a, a, border, stream));
  // error: staggered fields are real views or batches, and take one window or map
  sk::apply(sk::sobel{} | sk::sobel{}, sk::staggered(a), a, border, stream);

  // error: the pattern is a view of the image's pixel type
  sk::match(sk::score::ssd, a, bytes, a, stream);
  // error: the distance takes integers, but the image holds floats
  sk::match(integer_gap{}, a, a, a, stream);
  // error: a mask of weights takes a score of sums, and no distance
  sk::match(plain_gap{}, a, sk::masked(a, a), a, stream);
  // error: by_fft and on_tensor_cores take correlate, convolve, separable or a Gaussian
  static_cast<void>(sk::by_fft(sk::box(9)));
  // error: the stream is missing
  sk::match(sk::score::ssd, a, a, a);
  // error: the stream is missing
  sk::best_match(sk::score::ssd, a, a, best);
  // error: best is a pointer to a match_result
  sk::best_match(sk::score::ssd, a, a, *best, stream);
  // error: the fourth argument is no border. To time a call other than apply, pass a lambda
  static_cast<void>(sk::measure(sk::score::ssd, a, a, a, stream));
}
#endif
