#pragma once

#include <otf2/otf2.h>

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/ids.hpp"

namespace rankfit {

/// An open trace, and what its global definitions say of MPI.
class Otf2Definitions {
 public:
  struct Group {
    std::vector<Rank> members;  // none for MPI_COMM_SELF
    bool uses_world_ranks = false;
  };
  struct Communicator {
    OTF2_GroupRef group;
    OTF2_GroupRef other_side = OTF2_UNDEFINED_GROUP;  // of an intercommunicator
  };

  explicit Otf2Definitions(const std::string& anchor);

  OTF2_Reader* reader() const { return reader_.get(); }
  void check(OTF2_ErrorCode code) const;
  [[noreturn]] void fail(std::string_view cause) const;

  /// Reads one of the trace's files, whose path is the anchor's with this ending. `read` gets the most
  /// records that it may take, and says how many it took.
  void read_file(std::string_view ending,
                 const std::function<OTF2_ErrorCode(std::uint64_t most, std::uint64_t* count)>& read) const;

  /// Nanoseconds from the start of the trace.
  std::int64_t time_of(OTF2_TimeStamp ticks) const;

  /// The one that called MPI_Init.
  struct MainThread {
    OTF2_LocationRef location;
    std::uint64_t events;
    std::string host;
  };

  const std::string path;
  std::string creator;
  std::uint32_t ranks = 0;
  std::int64_t length_ns = 0;  // 0 if it has no clock
  std::vector<MainThread> main_threads;
  std::map<OTF2_LocationRef, Rank> rank_of_location;  // a rank's other threads too
  std::map<OTF2_GroupRef, Group> groups;
  std::map<OTF2_CommRef, Communicator> communicators;
  std::map<OTF2_RmaWinRef, OTF2_CommRef> windows;
  std::map<OTF2_RegionRef, std::string> region_names;

 private:
  void read();
  void resolve();

  std::unique_ptr<OTF2_Reader, decltype(&::OTF2_Reader_Close)> reader_{nullptr, ::OTF2_Reader_Close};
  std::map<OTF2_StringRef, std::string> strings_;
  std::map<OTF2_RegionRef, OTF2_StringRef> regions_;
  std::map<OTF2_LocationRef, OTF2_LocationGroupRef> processes_;
  std::map<OTF2_LocationRef, std::uint64_t> event_counts_;
  std::map<OTF2_LocationGroupRef, OTF2_SystemTreeNodeRef> nodes_of_processes_;
  std::map<OTF2_SystemTreeNodeRef, OTF2_StringRef> node_names_;
  std::vector<OTF2_LocationRef> world_;
  double ns_per_tick_ = 0;
  OTF2_TimeStamp first_tick_ = 0;
};

}  // namespace rankfit
