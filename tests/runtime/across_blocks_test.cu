// Launches whose blocks wait for each other stay right beside other streams' work, and in a captured graph.
#include <deque>
#include <stencilkit/reduce.cuh>

#include "support/streams.cuh"

using namespace test;

namespace {

constexpr int width = 700, many_streams = 40;

struct count_down {
  using reach = sk::radius<1, 1>;
  template <class Window>
  __host__ __device__ int operator()(Window in) const {
    return sk::max(sk::max(in(-1, 1), in(1, -1)) - 1, 0);
  }
};

struct copy_and_sum {
  __host__ __device__ auto operator()(int value) const { return sk::results(value, value); }
};

// From 200, each cell is left with 160, and then comes to rest after 161 steps.
struct countdown {
  long long height = stress_share() < 1 ? 12 : 300;  // racecheck would take many minutes over 40 tall fields
  buffer<u8> a{width, height}, b{width, height};
  buffer<long long> answers{4, 1};

  void enqueue(cudaStream_t on) const {
    long long* const first = answers.view().data();
    fill(a, 200, on);
    const auto part = sk::iterate(count_down{}, 40, a.view(), b.view(), sk::border::wrap, on);
    const auto other = part.data() == a.view().data() ? b.view() : a.view();
    sk::apply(sk::map(copy_and_sum{}), part, sk::zip(other, sk::sum_into(first)), sk::border::wrap, on);
    const auto last =
        sk::iterate(count_down{}, sk::until_unchanged(999, reinterpret_cast<sk::iterate_outcome*>(first + 2)), other,
                    part, sk::border::wrap, on);
    sk::reduce(sk::as<int>, last, first + 1, sk::border::wrap, on);
  }

  [[nodiscard]] bool is_right() const {
    const numbers found = answers.result().values;
    return found[0] == 160LL * width * height && found[1] == 0 && found[2] == 161;
  }
};

}  // namespace

TEST_CASE("a small field's steps and its reduction are one launch each") {
  require_gpu();
  const countdown job;
  const auto steps = sk::plan_iterate(count_down{}, 1000, job.a.view(), job.b.view(), sk::border::wrap, 0);
  CHECK((steps.launches.size() == 1 && steps.launches[0].is_cooperative && steps.scratch_bytes == 0));
  CHECK(sk::plan_reduce(sk::as<int>, job.a.view(), job.answers.view().data(), sk::border::wrap, 0).launches.size() ==
        1);
}

TEST_CASE("resident kernels and small reductions run on more streams at once than keep scratch") {
  require_gpu();
  const std::deque<stream> streams(many_streams);
  const std::deque<countdown> jobs(many_streams);
  for (int i = 0; i < many_streams; ++i) jobs[i].enqueue(streams[i].handle);
  for (const countdown& job : jobs) CHECK(job.is_right());
}

TEST_CASE("two threads run resident kernels and small reductions on many streams", "[allocating_threads]") {
  require_gpu();
  const std::deque<stream> streams(many_streams);
  const std::deque<countdown> jobs(many_streams);
  const auto enqueue_half = [&](int which) {
    for (int i = which; i < many_streams; i += 2) jobs[i].enqueue(streams[i].handle);
  };
  CHECK(on_two_threads(3, enqueue_half));
  for (const countdown& job : jobs) CHECK(job.is_right());
}

TEST_CASE("resident kernels and small reductions can be captured, and replayed beside another stream's work") {
  require_gpu();
  const stream captured, other;
  const countdown in_graph, beside;
  sk::check(cudaStreamBeginCapture(captured.handle, cudaStreamCaptureModeGlobal));
  in_graph.enqueue(captured.handle);
  with_graph(captured.handle, [&](const auto& launch) {
    for (int i = 0; i < 3; ++i) {
      launch();
      beside.enqueue(other.handle);
      CHECK((in_graph.is_right() && beside.is_right()));
      sk::check(cudaMemsetAsync(in_graph.answers.view().data(), 0, 32, captured.handle));
    }
  });
}

TEST_CASE("until waits for nothing on the host", "[timing]") {
  require_gpu();
  const stream held;
  const countdown job;
  job.enqueue(held.handle);  // CUDA may wait while it loads a kernel
  sk::check(cudaDeviceSynchronize());
  {
    const gate closed(held.handle);
    job.enqueue(held.handle);
    CHECK(cudaStreamQuery(held.handle) == cudaErrorNotReady);
  }
  CHECK(job.is_right());
}
