// A call on lists of images is a call on a graph for each item. One launch takes them all, if that graph is one pass.
#pragma once

#include <stencilkit/calls/buffer_set.cuh>
#include <stencilkit/calls/graph_call.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class Fields>
struct list_fields;
template <class... Fields>
struct list_fields<std::tuple<Fields...>> {
  static constexpr int on_host = (int{list_kind_of<Fields> == list_kind::host} + ... + 0);
  static constexpr int on_device = (int{list_kind_of<Fields> == list_kind::device} + ... + 0);
  static constexpr int stored = (int{!is_reduction<Fields>} + ... + 0);
};

template <class Functor, class Sources, class Outputs>
class list_call {
  using item_call = graph_call<Functor, Sources, Outputs>;
  using both = list_fields<decltype(std::tuple_cat(std::declval<Sources>(), std::declval<Outputs>()))>;
  static constexpr int source_count = std::tuple_size_v<Sources>;
  static constexpr int fields = source_count + greatest(list_fields<Outputs>::stored, 1);
  static_assert(both::on_host == both::stored || both::on_device == both::stored,
                "stencilkit: if one field is a list, then all are, and all are on the host or all in device memory");

 public:
  using graph_type = typename item_call::graph_type;
  static constexpr int rank = item_call::rank;
  static constexpr stack stacks = item_call::stacks;

  list_call(const Functor& functor, const field_names& from, Sources sources, const field_names& to, Outputs outputs,
            const borders& border)
      : functor_(functor),
        from_(from),
        to_(to),
        sources_(std::move(sources)),
        outputs_(std::move(outputs)),
        border_(border),
        count_(std::get<0>(sources_).count) {
    if (count_ < 0 || count_ > limits<int>::max() / fields)
      refuse("the list has ", count_, " items, but may have from 0 to ", limits<int>::max() / fields);
    each_list([&](const auto& one, argument_name name, bool /*is_output*/) {
      if (one.count != count_) refuse(name, " has ", one.count, " items, but ", from_[0], " has ", count_);
      if (count_ > 0 && one.views == nullptr) refuse(name, " has ", count_, " items, but its pointer is null");
    });
  }

  [[nodiscard]] bool writes() const { return count_ > 0; }
  static array_ref<footprint> read() { return {}; }
  static array_ref<footprint> written() { return {}; }

  template <class Executor>
  void check_memory(const Executor& where, bool in_place) {
    if (count_ == 0) return;
    if constexpr (is_on_device<Executor>) {
      each_list([&](const auto& one, argument_name name, bool /*is_output*/) {
        where.device.require_reachable(name, one.views);
        if (one.bound.width < 1 || one.bound.height < 1 || !fits_int(one.bound.width) || !fits_int(one.bound.height))
          refuse("the bound of ", name, " is ", size_text(one.bound), ", but each side is from 1 to ",
                 limits<int>::max());
      });
      if (where.observer != nullptr) refuse("measure and tune must know the images, so they take no device_list");
    }
    buffer_set<> buffers;
    if constexpr (!is_on_device<Executor>) check_items(where, in_place, buffers);
    each_answer([&](const footprint& answers, std::size_t index) {
      where.device.require_reachable(to_[index], first_byte(answers));
      buffers.add(to_[index], -1, answers, true);
    });
    if (where.given_scratch) buffers.add("the scratch", -1, footprint(*where.given_scratch), true);
    buffers.require_apart(true);
  }

  template <class Describe>
  void each_item(const Describe& describe) {
    for (index_t i = 0; i < count_; ++i) describe(call_on(i));
  }

  template <class Planner, class Executor>
  void plan(const Planner& planner, const Executor& where) {
    constexpr const char* split =
        rank == 3 ? "a list of volumes takes one after another" : why_not_one_pass(graph_type::wired);
    if constexpr (is_on_device<Executor>) {
      static_assert(split == nullptr,
                    "stencilkit: a device_list needs a functor on images that is one pass; sk::plan on one of the "
                    "images says why this one is not. It takes no stage that runs alone, such as a rank, by_fft or "
                    "on_tensor_cores");
      if constexpr (split == nullptr) plan_device_list(planner, where);
    } else if constexpr (split != nullptr || !fuses_graphs<Planner>) {
      plan_each(planner, where, split);
    } else {
      item_call largest = call_on(largest_);
      if (largest.area().empty()) return finish_answers(largest, planner, where);
      packer copies(planner, 0);
      host_list_launcher<decltype(largest.parts(copies, where)), fields> launcher{
          largest.parts(copies, where), {views_.data(), count_ * fields}, ceil_div(cells_, cells_in(largest.area()))};
      const auto held = largest.held_sources(copies);
      const verdict whole = graph_planner(largest.graph, array_ref(held), launcher, planner.plan).offer_whole(planner);
      if (!whole.is_accepted) {
        if constexpr (may_be_several_passes(graph_type::wired)) plan_each(fallback_of(planner), where, whole.why_not);
        else refuse("the functor has more fields or taps than shared memory holds");
      }
    }
    for (const footprint& weights : planner.plan.weight_views)
      for (index_t i = 0; i < count_ && !is_on_device<Executor>; ++i)
        each_list([&](const auto& one, argument_name name, bool is_output) {
          if (is_output && overlap(weights, footprint(one.views[i])))
            refuse("the view of weights lies in ", name, " of item ", i, ", which would overwrite it");
        });
  }

 private:
  // On sk::host, a device_list is in host memory like any other.
  template <class Executor>
  static constexpr bool is_on_device = both::on_device > 0 && !Executor::is_cpu;

  template <class Visit>
  void each_list(const Visit& visit) {
    each_field_of(sources_, [&](auto& one, std::size_t index) { visit(one, from_[index], false); });
    each_field_of(outputs_, [&]([[maybe_unused]] auto& one, [[maybe_unused]] std::size_t index) {
      if constexpr (!is_reduction<std::decay_t<decltype(one)>>) visit(one, to_[index], true);
    });
  }
  template <class Fields, class Visit>
  static void each_field_of(Fields& all, const Visit& visit) {
    std::size_t index = 0;
    std::apply([&](auto&... each) { (visit(each, index++), ...); }, all);
  }

  template <class Visit>
  void each_answer([[maybe_unused]] const Visit& visit) const {
    for_each_index<0, std::tuple_size_v<Outputs>>([&](auto index) {
      using field = typename item_call::template output_field<decltype(index)::value>;
      if constexpr (!field::is_stored)
        visit(footprint(field::memory(std::get<decltype(index)::value>(outputs_), count_, 0)), decltype(index)::value);
    });
  }

  // It refers to this object's fields, which then show that item.
  [[nodiscard]] item_call call_on(index_t item) {
    each_list([&](auto& one, argument_name /*name*/, bool /*is_output*/) { one.show(one.views[item]); });
    try {
      return {functor_, from_, sources_, to_, outputs_, border_, item};
    } catch (const invalid_argument& error) {
      refuse("item ", item, ": ", error.what());
    }
  }

  // Unless the resolution changes, every item loses as much as the first that has outputs, so the rest need no graph.
  [[nodiscard]] point outputs_of_item(index_t item) {
    if (const point known = loss_ ? size_after(item, *loss_) : point(); known != point()) return known;
    item_call call = call_on(item);
    if (call.area().empty()) return {};
    if (!call.resamples()) loss_ = lengths_of(std::get<0>(sources_).part.asked) - lengths_of(call.area());
    for (int s = 0; s < source_count; ++s) may_be_replaced_[s] = call.may_be_replaced(s);
    return lengths_of(call.area());
  }

  template <class Executor>
  void check_items(const Executor& where, bool in_place, buffer_set<>& buffers) {
    views_.resize(static_cast<std::size_t>(count_ * fields));
    std::uintptr_t reached[fields] = {};
    index_t most = 0;
    for (index_t i = 0; i < count_; ++i) {
      const point size = outputs_of_item(i);
      listed_view* const own = &views_[static_cast<std::size_t>(i * fields)];
      int field = -1;
      each_list([&](const auto& one, argument_name name, bool is_output) {
        const auto& image = one.views[i];
        require_well_formed_item(name, image, i);
        own[++field] = listed_view::of(image);
        if (size == point()) return;
        // Memory is mapped in pages, so a neighbour of the last crop needs no question to the driver.
        const auto page = reinterpret_cast<std::uintptr_t>(image.data()) >> 16;
        if (std::exchange(reached[field], page) != page) where.device.require_reachable(name, image.data());
        if (is_output || !in_place || !may_be_replaced_[field] || !is_an_output(footprint(image), i))
          buffers.add(name, i, footprint(image), is_output);
      });
      own[fields - 1].width = static_cast<int>(size.x);
      own[fields - 1].height = static_cast<int>(size.y);
      cells_ += size.x * size.y;
      if (size.x * size.y > most) largest_ = i;
      most = stencilkit::max(most, size.x * size.y);
    }
  }

  // It is 0 unless the item has outputs and its views fit.
  [[nodiscard]] point size_after(index_t item, point loss) {
    const auto size_of_view = [](const auto& image) { return point(image.width(), image.height(), image.depth()); };
    const point first = size_of_view(std::get<0>(sources_).views[item]), size = first - loss;
    bool fits = size.x > 0 && size.y > 0 && size.z > 0;
    each_list([&](const auto& one, argument_name /*name*/, bool is_output) {
      fits &= size_of_view(one.views[item]) == (is_output ? size : first);
    });
    return fits ? size : point();
  }

  template <class View>
  static void require_well_formed_item(argument_name name, const View& image, index_t item) {
    try {
      require_well_formed(name, image);
    } catch (const invalid_argument& error) {
      refuse("item ", item, ": ", error.what());
    }
    if (!fits_int(image.width()) || !fits_int(image.height()))
      refuse("item ", item, ": ", name, " is ", size_text(image.extent()), ", but in a list each side is at most ",
             limits<int>::max());
  }

  [[nodiscard]] bool is_an_output(const footprint& source, index_t item) {
    bool found = false;
    each_list([&](const auto& one, argument_name /*name*/, bool is_output) {
      found |= is_output && footprint(one.views[item]) == source;
    });
    return found;
  }

  template <class Planner, class Executor>
  void finish_answers(const item_call& call, const Planner& planner, const Executor& where) const {
    packer copies(planner, 0);
    call.parts(copies, where).finish(planner, 0, count_);
  }

  template <class Planner, class Executor>
  void plan_each(const Planner& planner, const Executor& where, const char* why) {
    planner.plan.note_split(why);
    const index_t start = planner.plan.scratch.here().next;
    for (index_t i = 0; i < count_; ++i) {
      call_on(i).plan(planner, where, why);
      planner.plan.scratch.reuse(start);
    }
  }

  template <class Planner, class Executor>
  void plan_device_list(const Planner& planner, const Executor& where) {
    bool resamples = false;
    for (const node_wiring& node : graph_type::wired.nodes)
      resamples |= node.is_live && (node.upsamples || node.strides);
    each_list([&](auto& one, argument_name /*name*/, bool /*is_output*/) {
      one.show_size(resamples ? one.bound : std::get<0>(sources_).bound);
    });
    const std::tuple<> no_outputs;
    const cuboid area = graph_call(functor_, from_, sources_, to_, no_outputs, border_).area();
    if (area.empty())
      refuse("border::valid leaves no output of an image as large as the bound, ",
             size_text(std::get<0>(sources_).bound));
    each_list([&](auto& one, argument_name /*name*/, bool is_output) {
      if (is_output) one.show_size(extent_of<rank>(area.width, area.height, 1));
    });
    item_call bound(functor_, from_, sources_, to_, outputs_, border_);
    if (bound.resamples() && list_fields<Outputs>::stored == 0)
      refuse("a reduction on a device_list cannot change the resolution, since no dst says what size that gives");

    items_in_memory<fields, rank> items{{}, {}, !bound.resamples(), lengths_of(area), {}};
    int field = 0;
    each_list([&](const auto& one, argument_name /*name*/, bool /*is_output*/) {
      items.lists[field++] = reinterpret_cast<const view<char, rank>*>(one.views);
    });
    const auto& wired = graph_type::wired;
    const point frame = bound.graph.values[wired.edges[wired.nodes[graph_type::node_count - 1].first_edge].value].frame;
    for (int s = 0; s < source_count; ++s)
      items.relations[s] = {bound.graph.values[s].up, bound.graph.values[s].down, frame - lengths_of(area)};
    packer copies(planner, 0);
    device_list_launcher<decltype(bound.parts(copies, where)), decltype(items)> launcher{bound.parts(copies, where),
                                                                                         items, count_};
    const auto held = bound.held_sources(copies);
    const verdict whole = graph_planner(bound.graph, array_ref(held), launcher, planner.plan).offer_whole(planner);
    if (!whole.is_accepted) refuse("a device_list needs a functor that is one pass, but ", whole.why_not);
  }

  const Functor& functor_;
  field_names from_, to_;
  Sources sources_;
  Outputs outputs_;
  const borders& border_;
  index_t count_, largest_ = 0, cells_ = 0;
  plain_optional<point> loss_ = std::nullopt;
  bool may_be_replaced_[fields] = {};
  std::vector<std::enable_if_t<(fields > 0), listed_view>> views_;
};

template <class Functor, class Sources, class Outputs>
using call_on_graph = std::conditional_t<graph_sources<Sources>::any_list ||
                                             list_fields<Outputs>::on_host + list_fields<Outputs>::on_device != 0,
                                         list_call<Functor, Sources, Outputs>, graph_call<Functor, Sources, Outputs>>;

}  // namespace detail
STENCILKIT_END_NAMESPACE
