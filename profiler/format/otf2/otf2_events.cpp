#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <regex>
#include <set>

#include "core/text.hpp"
#include "profiler/format/collectives/collectives.hpp"
#include "profiler/format/otf2/otf2_definitions.hpp"
#include "profiler/format/otf2/otf2_traffic.hpp"

namespace rankfit {
namespace {

struct CollectiveEvent {
  OTF2_CollectiveOp kind;
  OTF2_CommRef communicator;
  std::uint32_t root;
  std::uint64_t sent;
  std::uint64_t received;
};

class Otf2Events {
 public:
  explicit Otf2Events(const std::string& anchor) : trace_(anchor), traffic_(trace_.ranks, anchor) {}

  MatrixFile read() && {
    OTF2_Reader* reader = trace_.reader();
    for (const auto& entry : trace_.rank_of_location)
      trace_.check(::OTF2_Reader_SelectLocation(reader, entry.first));
    trace_.check(::OTF2_Reader_OpenDefFiles(reader));
    trace_.check(::OTF2_Reader_OpenEvtFiles(reader));
    const Callbacks calls = callbacks();
    for (const auto& [location, rank] : trace_.rank_of_location) {
      rank_ = rank;
      positions_.clear();
      OTF2_EvtReader* events = ::OTF2_Reader_GetEvtReader(reader, location);
      if (events == nullptr) trace_.fail(fmt::format("the events of rank {} cannot be opened", rank.value));
      std::uint64_t count = 0;
      // These turn the location's own numbers into the global ones.
      if (OTF2_DefReader* own = ::OTF2_Reader_GetDefReader(reader, location)) {
        trace_.check(::OTF2_Reader_ReadAllLocalDefinitions(reader, own, &count));
        trace_.check(::OTF2_Reader_CloseDefReader(reader, own));
      }
      trace_.check(::OTF2_Reader_RegisterEvtCallbacks(reader, events, calls.get(), this));
      const OTF2_ErrorCode code = ::OTF2_Reader_ReadAllLocalEvents(reader, events, &count);
      if (failure_) std::rethrow_exception(failure_);
      trace_.check(code);
      trace_.check(::OTF2_Reader_CloseEvtReader(reader, events));
    }
    expand_collectives();
    note_silent_functions();
    return {std::move(traffic_).finish(), {notes_.begin(), notes_.end()}};
  }

 private:
  using Callbacks = std::unique_ptr<OTF2_EvtReaderCallbacks, decltype(&::OTF2_EvtReaderCallbacks_Delete)>;

  /// The callback that hands an event's own fields to `handle`. No exception may pass through the library.
  template <auto handle, class... Fields>
  static OTF2_CallbackCode callback(OTF2_LocationRef /*location*/, OTF2_TimeStamp /*time*/,
                                    std::uint64_t /*position*/, void* data,
                                    OTF2_AttributeList* /*attributes*/, Fields... fields) {
    auto& self = *static_cast<Otf2Events*>(data);
    try {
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
    ::OTF2_EvtReaderCallbacks_SetRmaPutCallback(calls.get(), callback<&Otf2Events::put>);
    ::OTF2_EvtReaderCallbacks_SetRmaGetCallback(calls.get(), callback<&Otf2Events::get>);
    ::OTF2_EvtReaderCallbacks_SetRmaAtomicCallback(calls.get(), callback<&Otf2Events::accumulate>);
    ::OTF2_EvtReaderCallbacks_SetMpiCollectiveEndCallback(calls.get(), callback<&Otf2Events::end_collective>);
    ::OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveCompleteCallback(
        calls.get(), callback<&Otf2Events::complete_collective>);
    return calls;
  }

  void enter(OTF2_RegionRef region) { has_messages_ = &regions_[region]; }

  void send(std::uint32_t receiver, OTF2_CommRef communicator, std::uint32_t /*tag*/, std::uint64_t bytes) {
    if (has_messages_ != nullptr) *has_messages_ = true;
    if (const auto to = peer(communicator, receiver)) traffic_.add(rank_, *to, bytes, 1);
  }

  void start_send(std::uint32_t receiver, OTF2_CommRef communicator, std::uint32_t tag, std::uint64_t bytes,
                  std::uint64_t /*request*/) {
    send(receiver, communicator, tag, bytes);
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
    if (has_messages_ != nullptr) *has_messages_ = true;
    const auto& sides = communicator_of(communicator);
    if (sides.other_side != OTF2_UNDEFINED_GROUP)
      return void(notes_.emplace("collectives on intercommunicators are left out"));
    const Otf2Definitions::Group& group = group_of(sides.group);
    if (group.members.size() < 2) return;
    if (group.uses_world_ranks && root < trace_.ranks)
      root = static_cast<std::uint32_t>(std::ranges::find(group.members, Rank(root)) - group.members.begin());
    add_collective({kind, communicator, root, sent, received}, group.members, position_in(sides.group));
  }

  /// One member books each call: the first, or the one after the root, whose sizes are those of one block.
  void add_collective(const CollectiveEvent& call, const std::vector<Rank>& members, std::size_t own) {
    const std::size_t size = members.size();
    const bool has_root = call.root < size;
    const auto add = [&](std::string_view name, std::uint64_t block) {
      if (own == (has_root ? (call.root + 1) % size : 0))
        add_series(call, name, has_root ? call.root : 0, block);
    };
    // Score-P counts a block for each member, or for each other one with MPI_IN_PLACE; EZTrace counts one.
    const bool is_summed = trace_.creator.starts_with("Score-P");
    const std::uint64_t block =
        !is_summed ? call.sent : call.sent / (call.sent % size == 0 ? size : size - 1);
    switch (call.kind) {
      case OTF2_COLLECTIVE_OP_BARRIER:
        return add("barrier", 0);
      case OTF2_COLLECTIVE_OP_BCAST:
        return add("bcast", call.received);
      case OTF2_COLLECTIVE_OP_SCATTER:
        return add("scatter", call.received);
      case OTF2_COLLECTIVE_OP_REDUCE:
        return add("reduce", call.sent);
      case OTF2_COLLECTIVE_OP_GATHER:
        return add("gather", call.sent);
      case OTF2_COLLECTIVE_OP_ALLREDUCE:
        return add("allreduce", block);
      case OTF2_COLLECTIVE_OP_ALLGATHER:
        return add("allgather", block);
      case OTF2_COLLECTIVE_OP_ALLTOALL:
        return add("alltoall", block);
      case OTF2_COLLECTIVE_OP_SCAN:
        return add("scan", block);
      case OTF2_COLLECTIVE_OP_EXSCAN:
        return add("exscan", call.sent / (is_summed ? size - 1 : 1));
      case OTF2_COLLECTIVE_OP_ALLGATHERV:
        return add("allgatherv", call.received / size);
      case OTF2_COLLECTIVE_OP_REDUCE_SCATTER:
        return add("reduce_scatter", call.sent / size);
      case OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK:
        return add("reduce_scatter_block", block);
      case OTF2_COLLECTIVE_OP_GATHERV:
        if (has_root && own != call.root && call.sent > 0)
          traffic_.add(rank_, members[call.root], call.sent, 1);
        return;
      case OTF2_COLLECTIVE_OP_SCATTERV:
        if (has_root && own != call.root && call.received > 0)
          traffic_.add(members[call.root], rank_, call.received, 1);
        return;
      case OTF2_COLLECTIVE_OP_ALLTOALLV:
      case OTF2_COLLECTIVE_OP_ALLTOALLW:
        notes_.emplace("a trace has only the totals of MPI_Alltoallv, which are spread evenly");
        return add_series(call, "alltoallv", static_cast<std::uint32_t>(own), call.sent / size);
      default:
        return;
    }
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
    for (const auto& [region, has_messages] : regions_) {
      const std::string& name = trace_.region_names[region];
      const std::string lower = lowercase(name);
      if (std::regex_match(lower, moves_data)) senders[name] |= has_messages;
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
      series_;                              // by root and size
  std::map<OTF2_RegionRef, bool> regions_;  // that were entered, and whether they had messages
  bool* has_messages_ = nullptr;            // of the latest
  Rank rank_;
  std::map<OTF2_GroupRef, std::size_t> positions_;  // of that rank
};

}  // namespace

MatrixFile read_otf2_traffic(const std::string& anchor) { return Otf2Events(anchor).read(); }

}  // namespace rankfit
