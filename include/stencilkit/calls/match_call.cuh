// This checks one match or a list of them, states it as a problem, and runs its plan.
#pragma once

#include <stencilkit/calls/match_item.cuh>
#include <stencilkit/engines/match/engines.cuh>
#include <stencilkit/ops/scores.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// An item whose image may be a texture.
template <class Input, class Pattern, class Output>
struct match_request {
  Input image;
  Pattern pattern;
  Output output;
};

enum class mask_kind : unsigned char { none, selects, weights };

template <class Pattern>
inline constexpr mask_kind mask_of = mask_kind::none;
template <class T>
inline constexpr mask_kind mask_of<masked_pattern<T>> = mask_kind::selects;
template <class T>
inline constexpr mask_kind mask_of<weighted_pattern<T>> = mask_kind::weights;

// Only a narrow map of the scores of bytes can do without doubles.
template <class Score, class T, class Output>
constexpr bool float_serves() {
  if constexpr (std::is_pointer_v<Output> || is_best_places<Output>) {
    return false;
  } else {
    using stored = typename Output::element_type;
    static_assert(channels_of<stored> == 1 && !std::is_const_v<stored>,
                  "stencilkit: the map of scores is a view of plain numbers that are not const");
    return sizeof(scalar_of<T>) == 1 && sizeof(stored) <= 4 && is_score<Score, scalar_of<T>, channels_of<T>, float>();
  }
}

template <class Score, class T, class Output, mask_kind Mask>
using scoring_for = std::conditional_t<
    Mask == mask_kind::weights, weighted_scoring<Score, channels_of<T>>,
    scoring<Score, scalar_of<T>, channels_of<T>, std::conditional_t<float_serves<Score, T, Output>(), float, double>>>;

template <class Bound, class Totals = typename Bound::template terms<typename Bound::wide>>
using score_result = decltype(std::declval<const Bound&>().finish(Totals{}, Totals{}));

template <class Score, class Bound, class Output>
auto match_sink_for([[maybe_unused]] const Output& output) {
  if constexpr (std::is_pointer_v<Output>)
    return best_sink<candidate<score_result<Bound>, greatest_is_best<Score>>>{nullptr};
  else return sink_of(output);
}

template <class Request, class Reader, class Sink>
match_job<Reader, Sink> job_of(const Request& asked, const Reader& reader, const Sink& sink, const output_area& area,
                               const borders& border) {
  const auto& pattern = asked.pattern.pixels;
  view<const std::uint8_t, 2> mask;  // NOLINT(misc-const-correctness): weights go with the score instead
  if constexpr (mask_of<decltype(asked.pattern)> == mask_kind::selects) mask = asked.pattern.mask.value_or(mask);
  return {with_borders(reader, asked.image.part.width, asked.image.part.height, border),
          area.first_centre.x - pattern.width() / 2,
          area.first_centre.y - pattern.height() / 2,
          reader_of(pattern),
          reader_of(mask),
          static_cast<int>(pattern.width()),
          static_cast<int>(pattern.height()),
          sink,
          area.width,
          area.height};
}

template <bool Batch, class RequestOf, class Executor>
std::vector<output_area> checked_matches(index_t count, const RequestOf& request_of, const match_border& border,
                                         const Executor& where) {
  std::vector<output_area> areas;
  buffer_set<> buffers;
  for (index_t i = 0; i < count; ++i) try {
      const auto asked = request_of(i);
      areas.push_back(checked_match(asked.image, asked.pattern, asked.output, border, where, i, buffers));
    } catch (const invalid_argument& error) {
      refuse(Batch ? "item " + std::to_string(i) + ": " : "", error.what());
    }
  if (where.given_scratch) buffers.add("the scratch", -1, footprint(*where.given_scratch), true);
  buffers.require_apart(Batch);
  return areas;
}

template <class Executor>
constexpr const char* obstacle_to_match() {
  if (Executor::has_shape) return "match takes no patch or block";
  const bool is_for_chains = Executor::kind == strategy_kind::pipeline || Executor::kind == strategy_kind::passes;
  return is_for_chains ? "it is for apply, iterate and reduce" : nullptr;
}

template <class Request>
void describe_match(call_observer& observer, const Request& asked, const output_area& area) {
  observer.reads_cells(asked.image.memory, cells_in(asked.image.part));
  observer.reads_cells(asked.pattern.pixels, cells_in(asked.pattern.pixels.extent()));
  if (asked.pattern.mask) observer.reads_cells(*asked.pattern.mask, cells_in(asked.pattern.mask->extent()));
  if constexpr (is_best_places<decltype(asked.output)>) {
    const auto& all = asked.output;
    observer.gives(samples(view(&all.results->x, {2, all.count}, sizeof *all.results)), 1);
    observer.gives(samples(view(&all.results->score, {1, all.count}, sizeof *all.results)), 1);
  } else if constexpr (std::is_pointer_v<decltype(asked.output)>) {
    observer.gives(samples(view(&asked.output->x, 2)), 1);
    observer.gives(samples(view(&asked.output->score, 1)), 1);
  } else {
    observer.gives(samples(asked.output), 1);
  }
  observer.computes(cells_in(area));
}

template <intent Intent, bool Batch, mask_kind Mask, class T, class Output, class Score, class RequestOf,
          class Executor>
static launch_plan match_all(const Score& score, index_t count, const RequestOf& request_of, const match_border& border,
                             const Executor& where) {
  using bound = scoring_for<Score, T, Output, Mask>;

  require_fits_match<scalar_of<T>, channels_of<T>>(border.sides);
  const std::vector<output_area> areas = checked_matches<Batch>(count, request_of, border, where);
  if (count == 0) return {};
  if (call_observer* const observer = observer_of<Intent>(where))
    for (index_t i = 0; i < count; ++i) describe_match(*observer, request_of(i), areas[static_cast<std::size_t>(i)]);

  call_plan plan(where.device.model());
  const auto planner = planner_for<Intent, 2>(plan, where);
  planner.template require_runnable<typename bound::unweighted>();
  const auto first = request_of(0);
  const bound scoring = [&] {
    if constexpr (Mask == mask_kind::weights)
      return bound{{score},
                   reader_of(*first.pattern.mask)};  // NOLINT(bugprone-unchecked-optional-access): sk::masked sets it
    else return bound{score};
  }();

  // sink_for(output) gives an item's sink.
  const auto add_scores = [&](const auto& sink_for) {
    constexpr strategy_kind reads_as =
        Executor::kind == strategy_kind::tensor ? strategy_kind::automatic : Executor::kind;
    with_reader<reads_as>(
        as_rows(packer(planner, 0), first.image.reader, size_of_parent(first.image.part)), [&](const auto& reader) {
          using job = decltype(job_of(first, reader, sink_for(first.output), areas[0], border.sides));
          constexpr int capacity = Batch ? match_tuning::jobs_in_launch : 1;
          std::vector<job> jobs;
          Output outputs[capacity] = {};  // NOLINT(misc-const-correctness): kernels write the answers
          for (index_t done = 0; done < count; done += capacity, jobs.clear()) {
            for (index_t i = done; i < stencilkit::min(done + capacity, count); ++i) {
              const auto asked = request_of(i);
              const output_area& area = areas[static_cast<std::size_t>(i)];
              if constexpr (Batch)
                jobs.push_back(job_of(asked, asked.image.reader, sink_for(asked.output), area, border.sides));
              else jobs.push_back(job_of(asked, reader, sink_for(asked.output), area, border.sides));
              outputs[i - done] = asked.output;
            }
            planner.serve(match_problem<capacity, Mask == mask_kind::selects, bound, job, Output>{
                scoring, jobs.data(), outputs, static_cast<int>(jobs.size())});
          }
        });
  };
  if constexpr (is_best_places<Output>)
    first.output.template plan<Score, bound>(
        planner, areas[0], cells_in(first.pattern.pixels.extent()) * channels_of<T>,
        [&](const auto& map) { add_scores([&](const Output& /*places*/) { return map; }); });
  else add_scores([](const Output& output) { return match_sink_for<Score, bound>(output); });
  return run_plan<Intent>(plan, where, {}, {});
}

// Gives the first thing that is wrong with a call's types, and no other message.
template <intent Intent, bool Batch, mask_kind Mask, class T, class Output, class Score, class RequestOf, class Where>
static auto match_typed(const Score& score, index_t count, const RequestOf& request_of, const match_border& border,
                        const Where& where) {
  using scalar = scalar_of<T>;
  if constexpr (!std::is_same_v<scalar, std::uint8_t> && !std::is_same_v<scalar, std::uint16_t> &&
                !std::is_same_v<scalar, std::int16_t> && !std::is_floating_point_v<scalar>)
    static_assert(never<T>, "stencilkit: match takes channels of uint8_t, uint16_t, int16_t, float or double");
  else if constexpr (is_complex<T>) static_assert(never<T>, "stencilkit: match takes real numbers");
  else if constexpr (is_device_lambda<Score>)
    static_assert(never<T>, "stencilkit: a score is a struct, because the host cannot see a __device__ lambda's type");
  else if constexpr (rounds_floats<parameter_of<call_parameters, Score, 0>, T>)
    static_assert(
        never<T>,
        "stencilkit: the distance takes integers, but the image holds floats; take floats, or round them first "
        "by applying sk::as<T>");
  else if constexpr (Mask == mask_kind::weights && std::is_void_v<typename needs_of<Score>::type>)
    static_assert(never<T>, "stencilkit: a mask of weights takes a score of sums, and no distance");
  else if constexpr (!is_score<Score, scalar, channels_of<T>, double>())
    static_assert(
        never<T>,
        "stencilkit: a score has a const operator()(image, pattern), or `needs` and a const operator()(sums)");
  else if constexpr (is_host<Where> && !decltype(request_of(0).image.reader)::in_memory)
    static_assert(never<T>, "stencilkit: sk::host cannot read a texture");
  else
    return with_executor(where, [&](const auto& on) {
      probe_on_host<Where, typename scoring_for<Score, T, Output, Mask>::unweighted>();
      constexpr const char* obstacle = obstacle_to_match<std::decay_t<decltype(on)>>();
      if constexpr (obstacle != nullptr) refuse("strategy::", name(on.kind), " cannot serve: ", obstacle);
      else return match_all<Intent, Batch, Mask, T, Output>(score, count, request_of, border, on);
      return launch_plan{};
    });
  return launch_plan{};
}

template <class T, int Rank>
view<T, 2> output_of(const view<T, Rank>& scores) {
  return as_image(scores);
}
template <class T>
match_result<T>* output_of(match_result<T>* answer) {
  return answer;
}
template <class Output, std::enable_if_t<is_best_places<Output>, int> = 0>
Output output_of(const Output& places) {
  return places;
}

template <class Image>
inline constexpr bool is_region = false;
template <class T, int Rank, class Parent>
inline constexpr bool is_region<region<T, Rank, Parent>> = true;

template <intent Intent, class Score, class Image, class Pattern, class Output, class Where>
static auto match_one(const Score& score, const Image& image, const Pattern& pattern, const Output& output,
                      const match_border& border, const Where& where) {
  using input = decltype(input_of(image));
  using element = std::remove_const_t<typename input::element>;
  using result = decltype(output_of(output));
  using held =
      std::conditional_t<mask_of<Pattern> == mask_kind::weights, weighted_pattern<element>, masked_pattern<element>>;
  if constexpr (is_region<Image>) {
    static_assert(never<Image>, "stencilkit: match searches a part of an image as image.crop(area)");
  } else if constexpr (input::has_any_count) {
    static_assert(never<Image>, "stencilkit: match needs a channel count that is known at compile time");
  } else if constexpr (input::stacks != stack::none) {
    static_assert(never<Image>, "stencilkit: match searches one image; for several, pass a list of match items");
  } else if constexpr (!std::is_convertible_v<Pattern, held>) {
    static_assert(never<Image>,
                  "stencilkit: the pattern is a view of the image's pixel type, or sk::masked(view, mask)");
  } else {
    const match_request<input, held, result> asked{input_of(image), pattern, output_of(output)};
    return match_typed<Intent, false, mask_of<Pattern>, element, result>(
        score, 1, [&](index_t /*item*/) { return asked; }, border, where);
  }
  return launch_plan{};
}

template <class Items>
using item_of = std::decay_t<decltype(*std::data(std::declval<const Items&>()))>;

template <intent Intent, class Score, class Items, class Where>
static auto match_many(const Score& score, const Items& items, const match_border& border, const Where& where) {
  using item = item_of<Items>;
  using element = std::remove_const_t<typename decltype(item::image)::element_type>;
  using output = decltype(item::output);
  const auto request_of = [first = std::data(items)](index_t i) {
    return match_request<decltype(input_of(first->image)), masked_pattern<element>, output>{
        input_of(first[i].image), first[i].pattern, first[i].output};
  };
  return match_typed<Intent, true, mask_of<decltype(item::pattern)>, element, output>(
      score, static_cast<index_t>(std::size(items)), request_of, border, where);
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
