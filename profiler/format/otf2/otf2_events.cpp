#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <regex>
#include <set>

#include "core/text.hpp"
#include "profiler/format/collectives/collectives.hpp"
#include "profiler/format/events/run_sample.hpp"
#include "profiler/format/events/traced_rank.hpp"
#include "profiler/format/otf2/otf2_collectives.hpp"
#include "profiler/format/otf2/otf2_definitions.hpp"
#include "profiler/format/otf2/otf2_traffic.hpp"

namespace rankfit {
namespace {

/// A trace that is too long is sampled as the profiler samples a run, but in stretches of its own.
TracedRank::Sampling sampling_for(const Otf2Definitions& trace) {
  constexpr std::size_t events_in_all = 2'000'000;
  constexpr int stretches = 4;
  const std::size_t events = std::clamp<std::size_t>(events_in_all / trace.ranks, 384, 8192);
  if (std::ranges::max(trace.main_threads, {}, &Otf2Definitions::MainThread::events).events <= events)
    return {{}, 2 * events};
  TracedRank::Sampling sampling{{}, events / stretches};
  for (int i = 0; i < stretches; ++i)
    sampling.starts.push_back(trace.length_ns / stretches * i + trace.length_ns / stretches / 2);
  return sampling;
}

class Otf2Events {
 public:
  explicit Otf2Events(const std::string& anchor) : trace_(anchor), traffic_(trace_.ranks, anchor) {}

  Profile read() && {
    OTF2_Reader* reader = trace_.reader();
    for (const auto& entry : trace_.rank_of_location)
      trace_.check(::OTF2_Reader_SelectLocation(reader, entry.first));
    trace_.check(::OTF2_Reader_OpenDefFiles(reader));
    trace_.check(::OTF2_Reader_OpenEvtFiles(reader));
    const Callbacks calls = callbacks();
    for (const auto& [location, rank] : trace_.rank_of_location) {
      rank_ = rank;
      positions_.clear();
      is_main_thread_ = trace_.main_threads[rank.value].location == location;
      timeline_.emplace(rank, sampling_);
      read_location(location, calls.get());
      if (is_main_thread_) keep_timeline();
    }
    expand_collectives();
    note_silent_functions();
    Profile profile;
    profile.traffic = std::move(traffic_).finish();
    profile.notes = {notes_.begin(), notes_.end()};
    if (has_threads_in_mpi_ || communicating_share(times_).value_or(0) == 0) return profile;
    profile.traced_times = std::move(times_);
    if (RunSample sample = shared_stretches(stretches_, trace_.ranks, {MpiLibrary::Vendor::open_mpi});
        !sample.empty())
      profile.sample = std::make_shared<RunSample>(std::move(sample));
    return profile;
  }

 private:
  struct Region {
    std::string name;  // in lower case
    bool has_messages = false;
  };
  using Callbacks = std::unique_ptr<OTF2_EvtReaderCallbacks, decltype(&::OTF2_EvtReaderCallbacks_Delete)>;

  void read_location(OTF2_LocationRef location, const OTF2_EvtReaderCallbacks* calls) {
    OTF2_Reader* reader = trace_.reader();
    OTF2_EvtReader* events = ::OTF2_Reader_GetEvtReader(reader, location);
    if (events == nullptr) trace_.fail(fmt::format("the events of rank {} cannot be opened", rank_.value));
    // These turn the location's own numbers into the global ones.
    if (OTF2_DefReader* own = ::OTF2_Reader_GetDefReader(reader, location)) {
      trace_.read_file(fmt::format("/{}.def", location), [&](std::uint64_t most, std::uint64_t* count) {
        return ::OTF2_Reader_ReadLocalDefinitions(reader, own, most, count);
      });
      trace_.check(::OTF2_Reader_CloseDefReader(reader, own));
    }
    trace_.check(::OTF2_Reader_RegisterEvtCallbacks(reader, events, calls, this));
    trace_.read_file(fmt::format("/{}.evt", location), [&](std::uint64_t most, std::uint64_t* count) {
      const OTF2_ErrorCode code = ::OTF2_Reader_ReadLocalEvents(reader, events, most, count);
      if (failure_) std::rethrow_exception(failure_);
      return code;
    });
    trace_.check(::OTF2_Reader_CloseEvtReader(reader, events));
  }

  /// The callback that hands an event's own fields to `handle`. No exception may pass through the library.
  template <auto handle, class... Fields>
  static OTF2_CallbackCode callback(OTF2_LocationRef /*location*/, OTF2_TimeStamp time,
                                    std::uint64_t /*position*/, void* data,
                                    OTF2_AttributeList* /*attributes*/, Fields... fields) {
    auto& self = *static_cast<Otf2Events*>(data);
    try {
      self.timeline().see(self.now_ = self.trace_.time_of(time));
      (self.*handle)(fields...);
      return OTF2_CALLBACK_SUCCESS;
    } catch (...) {
      self.failure_ = std::current_exception();
      return OTF2_CALLBACK_INTERRUPT;
    }
  }

  static Callbacks callbacks() {
    Callbacks calls(::OTF2_EvtReaderCallbacks_New(), ::OTF2_EvtReaderCallbacks_Delete);
    ::OTF2_EvtReaderCallbacks_SetEnterCallback(calls.get(), callback<&Otf2Events::enter>);
    ::OTF2_EvtReaderCallbacks_SetMpiSendCallback(calls.get(), callback<&Otf2Events::send>);
    ::OTF2_EvtReaderCallbacks_SetMpiIsendCallback(calls.get(), callback<&Otf2Events::start_send>);
    ::OTF2_EvtReaderCallbacks_SetLeaveCallback(calls.get(), callback<&Otf2Events::leave>);
    ::OTF2_EvtReaderCallbacks_SetMpiIsendCompleteCallback(calls.get(), callback<&Otf2Events::complete_send>);
    ::OTF2_EvtReaderCallbacks_SetMpiIrecvRequestCallback(calls.get(), callback<&Otf2Events::start_receive>);
    ::OTF2_EvtReaderCallbacks_SetMpiRecvCallback(calls.get(), callback<&Otf2Events::receive>);
    ::OTF2_EvtReaderCallbacks_SetMpiIrecvCallback(calls.get(), callback<&Otf2Events::complete_receive>);
    ::OTF2_EvtReaderCallbacks_SetRmaPutCallback(calls.get(), callback<&Otf2Events::put>);
    ::OTF2_EvtReaderCallbacks_SetRmaGetCallback(calls.get(), callback<&Otf2Events::get>);
    ::OTF2_EvtReaderCallbacks_SetRmaAtomicCallback(calls.get(), callback<&Otf2Events::accumulate>);
    ::OTF2_EvtReaderCallbacks_SetMpiCollectiveEndCallback(calls.get(), callback<&Otf2Events::end_collective>);
    ::OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveCompleteCallback(
        calls.get(), callback<&Otf2Events::complete_collective>);
    return calls;
  }

  bool is_summed() const { return trace_.creator.starts_with("Score-P"); }
  TracedRank& timeline() { return timeline_.value(); }

  void keep_timeline() {
    times_[rank_.value] = timeline().load();
    times_[rank_.value].host = trace_.main_threads[rank_.value].host;
    std::ranges::move(timeline().take_stretches(), std::back_inserter(stretches_));
  }

  Region& region_of(OTF2_RegionRef number) {
    const auto [entry, is_new] = regions_.try_emplace(number);
    if (is_new) entry->second.name = lowercase(trace_.region_names[number]);
    return entry->second;
  }

  void enter(OTF2_RegionRef number) {
    Region& region = region_of(number);
    has_messages_ = &region.has_messages;
    if (region.name.starts_with("mpi_finalize") && !region.name.starts_with("mpi_finalized"))
      timeline().stop();
    if (region.name.starts_with("mpi_")) timeline().enter_call(now_);
  }

  void leave(OTF2_RegionRef number) {
    const std::string& name = region_of(number).name;
    if (name == "mpi_init" || name == "mpi_init_thread") return timeline().restart(now_);
    if (name.starts_with("mpi_")) timeline().leave_call(now_);
  }

  void note_message() {
    if (has_messages_ != nullptr) *has_messages_ = true;
    has_threads_in_mpi_ = has_threads_in_mpi_ || !is_main_thread_;
  }

  void add_send(std::uint32_t receiver, OTF2_CommRef communicator, std::uint32_t tag, std::uint64_t bytes,
                TracedRank::Request request) {
    note_message();
    const auto to = peer(communicator, receiver);
    if (!to) return;
    traffic_.add(rank_, *to, bytes, 1);
    timeline().send({*to, communicator, tag}, bytes, request);
  }

  void send(std::uint32_t receiver, OTF2_CommRef communicator, std::uint32_t tag, std::uint64_t bytes) {
    add_send(receiver, communicator, tag, bytes, std::nullopt);
  }

  void start_send(std::uint32_t receiver, OTF2_CommRef communicator, std::uint32_t tag, std::uint64_t bytes,
                  std::uint64_t request) {
    add_send(receiver, communicator, tag, bytes, request);
  }

  void complete_send(std::uint64_t request) { timeline().complete(request); }
  void start_receive(std::uint64_t request) { timeline().post(request); }

  void add_receive(std::uint32_t sender, OTF2_CommRef communicator, std::uint32_t tag,
                   TracedRank::Request request) {
    if (const auto from = peer(communicator, sender)) timeline().receive({*from, communicator, tag}, request);
  }

  void receive(std::uint32_t sender, OTF2_CommRef communicator, std::uint32_t tag, std::uint64_t /*bytes*/) {
    add_receive(sender, communicator, tag, std::nullopt);
  }

  void complete_receive(std::uint32_t sender, OTF2_CommRef communicator, std::uint32_t tag,
                        std::uint64_t /*bytes*/, std::uint64_t request) {
    add_receive(sender, communicator, tag, request);
  }

  void put(OTF2_RmaWinRef window, std::uint32_t target, std::uint64_t bytes, std::uint64_t /*id*/) {
    if (const auto to = peer_in_window(window, target)) traffic_.add(rank_, *to, bytes, 1);
  }

  void get(OTF2_RmaWinRef window, std::uint32_t target, std::uint64_t bytes, std::uint64_t /*id*/) {
    if (const auto from = peer_in_window(window, target)) traffic_.add(*from, rank_, bytes, 1);
  }

  void accumulate(OTF2_RmaWinRef window, std::uint32_t target, OTF2_RmaAtomicType /*type*/,
                  std::uint64_t sent, std::uint64_t received, std::uint64_t id) {
    if (sent > 0) put(window, target, sent, id);
    if (received > 0) get(window, target, received, id);
  }

  void complete_collective(OTF2_CollectiveOp kind, OTF2_CommRef communicator, std::uint32_t root,
                           std::uint64_t sent, std::uint64_t received, std::uint64_t /*request*/) {
    end_collective(kind, communicator, root, sent, received);
  }

  void end_collective(OTF2_CollectiveOp kind, OTF2_CommRef communicator, std::uint32_t root,
                      std::uint64_t sent, std::uint64_t received) {
    note_message();
    const auto& sides = communicator_of(communicator);
    if (sides.other_side != OTF2_UNDEFINED_GROUP)
      return void(notes_.emplace("collectives on intercommunicators are left out"));
    const Otf2Definitions::Group& group = group_of(sides.group);
    if (group.members.size() < 2) return;
    if (group.uses_world_ranks && root < trace_.ranks)
      root = static_cast<std::uint32_t>(std::ranges::find(group.members, Rank(root)) - group.members.begin());
    const CollectiveEvent call{kind, communicator, root, sent, received};
    const std::size_t own = position_in(sides.group);
    const auto block = named(call, group.members.size(), is_summed());
    if (!block) return;
    book(call, *block, group.members, own);
    time(call, *block, static_cast<std::uint32_t>(group.members.size()), static_cast<std::uint32_t>(own));
  }

  /// One member books each call: the first, or the one after the root, whose sizes are those of one block.
  void book(const CollectiveEvent& call, NamedCall block, const std::vector<Rank>& members, std::size_t own) {
    const bool has_root = call.root < members.size();
    if (block.name == "gatherv" || block.name == "scatterv") {
      if (!has_root || own == call.root || block.bytes == 0) return;
      if (block.name == "gatherv") return traffic_.add(rank_, members[call.root], block.bytes, 1);
      return traffic_.add(members[call.root], rank_, block.bytes, 1);
    }
    if (block.name == "alltoallv") {
      notes_.emplace("a trace has only the totals of MPI_Alltoallv, which are spread evenly");
      return add_series(call, block.name, static_cast<std::uint32_t>(own), block.bytes);
    }
    if (own == (has_root ? (call.root + 1) % members.size() : 0))
      add_series(call, block.name, has_root ? call.root : 0, block.bytes);
  }

  void time(const CollectiveEvent& call, NamedCall block, std::uint32_t size, std::uint32_t own) {
    const std::uint32_t root = call.root < size ? call.root : 0;
    if (own == call.root) block.bytes = std::max(call.sent, call.received) / (is_summed() ? size : 1);
    RankEvent event{.kind = schema::EventKind::collective,
                    .shape = shape_of(block.name),
                    .peer = static_cast<std::int32_t>(root),
                    .communicator = call.communicator,
                    .members = size,
                    .position = own,
                    .amount = std::clamp<std::uint64_t>(block.bytes, 1, largest_block)};
    const auto operation = std::ranges::find(operations(), block.name, &Operation::name);
    if (operation != operations().end() && !operation->is_stored_by_row()) event.operation = &*operation;
    const bool sends_block = event.operation == nullptr && block.name != "scatterv" && own != call.root;
    timeline().collective(event, sends_block ? std::optional(RankEvent{
                                                   .kind = schema::EventKind::block,
                                                   .peer = block.name == "gatherv" ? event.peer : schema::any,
                                                   .amount = event.amount})
                                             : std::nullopt);
  }

  void add_series(const CollectiveEvent& call, std::string_view name, std::uint32_t root,
                  std::uint64_t block) {
    Series& series = series_[{communicator_of(call.communicator).group, name}][{root, std::bit_width(block)}];
    series = {root, series.bytes + block, series.calls + 1};
  }

  void expand_collectives() {
    Collectives collectives;
    for (const auto& [key, by_size] : series_) {
      std::vector<Run> members;
      for (const Rank rank : group_of(key.first).members) members.push_back({rank.value, 1, 1});
      std::vector<Series> all;
      for (const auto& entry : by_size) all.push_back(entry.second);
      collectives.add(members, find_by_name(operations(), key.second, "collective", {trace_.path}), all,
                      {trace_.path});
    }
    std::move(collectives).expand({MpiLibrary::Vendor::open_mpi}, traffic_);
  }

  /// EZTrace 2.0, for one, records the calls of MPI_Sendrecv but not their messages.
  void note_silent_functions() {
    const std::regex moves_data(
        "mpi_(i?[bsr]?send(recv(_replace)?)?|bcast|(ex)?scan|(all)?(reduce|gatherv?)|scatterv?|alltoall[vw]?|"
        "reduce_scatter(_block)?)");
    std::map<std::string, bool> senders;
    for (const auto& [number, region] : regions_) {
      if (std::regex_match(region.name, moves_data))
        senders[trace_.region_names[number]] |= region.has_messages;
    }
    for (const auto& [name, has_messages] : senders) {
      if (!has_messages)
        notes_.insert(fmt::format(
            "the trace has calls of {} but none of their messages; 'rankfit profile' records them",
            printable(name)));
    }
  }

  const Otf2Definitions::Communicator& communicator_of(OTF2_CommRef number) const {
    const auto found = trace_.communicators.find(number);
    if (found == trace_.communicators.end()) trace_.fail("an event has a communicator that is not defined");
    return found->second;
  }

  const Otf2Definitions::Group& group_of(OTF2_GroupRef number) const {
    const auto found = trace_.groups.find(number);
    if (found == trace_.groups.end()) trace_.fail("a communicator has a group that is not defined");
    return found->second;
  }

  /// The group's size if the present rank is not in it.
  std::size_t find_in(OTF2_GroupRef group) {
    const auto [entry, is_new] = positions_.try_emplace(group);
    const std::vector<Rank>& members = group_of(group).members;
    if (is_new) entry->second = std::ranges::find(members, rank_) - members.begin();
    return entry->second;
  }

  std::size_t position_in(OTF2_GroupRef group) {
    if (find_in(group) == group_of(group).members.size())
      trace_.fail("a rank uses a communicator of which it is no member");
    return find_in(group);
  }

  /// Nothing for MPI_PROC_NULL, which is negative.
  std::optional<Rank> peer(OTF2_CommRef communicator, std::uint32_t number) {
    if (static_cast<std::int32_t>(number) < 0) return std::nullopt;
    const auto& sides = communicator_of(communicator);
    const bool goes_across = sides.other_side != OTF2_UNDEFINED_GROUP &&
                             find_in(sides.group) < group_of(sides.group).members.size();
    const Otf2Definitions::Group& group = group_of(goes_across ? sides.other_side : sides.group);
    if (group.members.empty()) return rank_;
    if (number >= (group.uses_world_ranks ? trace_.ranks : group.members.size()))
      trace_.fail("a message goes to no rank");
    return group.uses_world_ranks ? Rank(number) : group.members[number];
  }

  /// Score-P has windows for other things than MPI too, such as GPUs.
  std::optional<Rank> peer_in_window(OTF2_RmaWinRef window, std::uint32_t number) {
    const auto found = trace_.windows.find(window);
    if (found == trace_.windows.end() || !trace_.groups.contains(communicator_of(found->second).group))
      return std::nullopt;
    return peer(found->second, number);
  }

  Otf2Definitions trace_;
  TrafficBuilder traffic_;
  std::set<std::string> notes_;
  std::exception_ptr failure_;
  std::map<std::pair<OTF2_GroupRef, std::string_view>, std::map<std::pair<std::uint32_t, int>, Series>>
      series_;                                // by root and size
  std::map<OTF2_RegionRef, Region> regions_;  // that were entered
  bool* has_messages_ = nullptr;              // of the latest
  Rank rank_;
  std::map<OTF2_GroupRef, std::size_t> positions_;  // of that rank
  bool is_main_thread_ = false;
  std::int64_t now_ = 0;
  std::optional<TracedRank> timeline_;  // of the present thread
  TracedRank::Sampling sampling_ = sampling_for(trace_);
  std::vector<RankLoad> times_ = std::vector<RankLoad>(trace_.ranks);
  std::vector<RankEvents> stretches_;
  bool has_threads_in_mpi_ = false;
};

}  // namespace

Profile read_otf2_trace(const std::string& anchor) { return Otf2Events(anchor).read(); }

}  // namespace rankfit
