#include "profiler/format/otf2/otf2_definitions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>
#include <fstream>

#include "core/error.hpp"

namespace rankfit {

static Otf2Definitions& definitions_in(void* data) { return *static_cast<Otf2Definitions*>(data); }

static bool has_end_mark(const std::filesystem::path& file) {
  constexpr std::array<char, 2> mark{2, 1};
  std::array<char, 2> end{};
  std::ifstream(file).seekg(-std::ssize(end), std::ios::end).read(end.data(), std::ssize(end));
  return end == mark;
}

Otf2Definitions::Otf2Definitions(const std::string& anchor) : path(anchor) {
  ::OTF2_Error_RegisterCallback([](void*, const char*, std::uint64_t, const char*, OTF2_ErrorCode code,
                                   const char*, va_list) { return code; },
                                nullptr);
  reader_.reset(::OTF2_Reader_Open(anchor.c_str()));
  if (!reader_) fail("it cannot be opened as an OTF2 trace");
  check(::OTF2_Reader_SetSerialCollectiveCallbacks(reader()));
  char* name = nullptr;
  check(::OTF2_Reader_GetCreator(reader(), &name));
  creator = std::unique_ptr<char, void (*)(void*)>(name, std::free).get();
  read();
  resolve();
}

void Otf2Definitions::check(OTF2_ErrorCode code) const {
  if (code != OTF2_SUCCESS)
    fail(fmt::format("the trace cannot be read ({})", ::OTF2_Error_GetDescription(code)));
}

void Otf2Definitions::fail(std::string_view cause) const {
  throw InputError(
      {path}, cause,
      "give the whole trace of an MPI run: the .otf2 file, the .def file and the folder beside them");
}

/// libotf2 does not notice where a file ends. It goes on in what its buffer held before, and may never stop.
void Otf2Definitions::read_file(
    std::string_view ending, const std::function<OTF2_ErrorCode(std::uint64_t, std::uint64_t*)>& read) const {
  const std::filesystem::path file = std::filesystem::path(path).replace_extension() += ending;
  std::uint64_t count = 0;
  std::error_code error;
  const std::uint64_t bytes = std::filesystem::file_size(file, error);
  if (error) return check(read(UINT64_MAX, &count));  // SIONlib keeps the files in containers
  constexpr std::string_view remedy = "copy the trace again, or record it anew";
  if (!has_end_mark(file)) throw InputError({file}, "this file of the trace is truncated", remedy);
  check(read(bytes, &count));
  if (count >= bytes) throw InputError({file}, "this file of the trace is damaged", remedy);
}

std::int64_t Otf2Definitions::time_of(OTF2_TimeStamp ticks) const {
  constexpr double latest = 1e18;
  return std::llround(std::clamp(
      ns_per_tick_ * static_cast<double>(static_cast<std::int64_t>(ticks - first_tick_)), -latest, latest));
}

void Otf2Definitions::read() {
  const std::unique_ptr<OTF2_GlobalDefReaderCallbacks, decltype(&::OTF2_GlobalDefReaderCallbacks_Delete)>
      calls(::OTF2_GlobalDefReaderCallbacks_New(), ::OTF2_GlobalDefReaderCallbacks_Delete);
  ::OTF2_GlobalDefReaderCallbacks_SetStringCallback(
      calls.get(), [](void* data, OTF2_StringRef self, const char* text) -> OTF2_CallbackCode {
        definitions_in(data).strings_[self] = text;
        return OTF2_CALLBACK_SUCCESS;
      });
  ::OTF2_GlobalDefReaderCallbacks_SetRegionCallback(
      calls.get(), [](void* data, OTF2_RegionRef self, OTF2_StringRef name, auto...) -> OTF2_CallbackCode {
        definitions_in(data).regions_[self] = name;
        return OTF2_CALLBACK_SUCCESS;
      });
  ::OTF2_GlobalDefReaderCallbacks_SetLocationCallback(
      calls.get(),
      [](void* data, OTF2_LocationRef self, OTF2_StringRef, OTF2_LocationType, std::uint64_t events,
         OTF2_LocationGroupRef process) -> OTF2_CallbackCode {
        definitions_in(data).processes_[self] = process;
        definitions_in(data).event_counts_[self] = events;
        return OTF2_CALLBACK_SUCCESS;
      });
  ::OTF2_GlobalDefReaderCallbacks_SetLocationGroupCallback(
      calls.get(),
      [](void* data, OTF2_LocationGroupRef self, OTF2_StringRef, OTF2_LocationGroupType,
         OTF2_SystemTreeNodeRef node, auto...) -> OTF2_CallbackCode {
        definitions_in(data).nodes_of_processes_[self] = node;
        return OTF2_CALLBACK_SUCCESS;
      });
  ::OTF2_GlobalDefReaderCallbacks_SetSystemTreeNodeCallback(
      calls.get(),
      [](void* data, OTF2_SystemTreeNodeRef self, OTF2_StringRef name, auto...) -> OTF2_CallbackCode {
        definitions_in(data).node_names_[self] = name;
        return OTF2_CALLBACK_SUCCESS;
      });
  ::OTF2_GlobalDefReaderCallbacks_SetClockPropertiesCallback(
      calls.get(),
      [](void* data, std::uint64_t ticks_per_second, std::uint64_t first, std::uint64_t length,
         auto...) -> OTF2_CallbackCode {
        Otf2Definitions& self = definitions_in(data);
        self.ns_per_tick_ = ticks_per_second > 0 ? 1e9 / static_cast<double>(ticks_per_second) : 0;
        self.first_tick_ = first;
        self.length_ns = self.time_of(first + length);
        return OTF2_CALLBACK_SUCCESS;
      });
  // EZTrace gives both groups of MPI_COMM_WORLD one number.
  ::OTF2_GlobalDefReaderCallbacks_SetGroupCallback(
      calls.get(),
      [](void* data, OTF2_GroupRef self, OTF2_StringRef, OTF2_GroupType type, OTF2_Paradigm paradigm,
         OTF2_GroupFlag flags, std::uint32_t count, const std::uint64_t* members) -> OTF2_CallbackCode {
        if (paradigm != OTF2_PARADIGM_MPI) return OTF2_CALLBACK_SUCCESS;
        if (type == OTF2_GROUP_TYPE_COMM_LOCATIONS)
          definitions_in(data).world_.assign(members, members + count);
        if (type == OTF2_GROUP_TYPE_COMM_GROUP || type == OTF2_GROUP_TYPE_COMM_SELF) {
          Group& group =
              definitions_in(data).groups[self] = {{}, (flags & OTF2_GROUP_FLAG_GLOBAL_MEMBERS) != 0};
          for (std::uint32_t i = 0; i < count; ++i)
            group.members.emplace_back(
                static_cast<std::uint32_t>(std::min<std::uint64_t>(members[i], max_ranks)));
        }
        return OTF2_CALLBACK_SUCCESS;
      });
  ::OTF2_GlobalDefReaderCallbacks_SetCommCallback(
      calls.get(),
      [](void* data, OTF2_CommRef self, OTF2_StringRef, OTF2_GroupRef group, auto...) -> OTF2_CallbackCode {
        definitions_in(data).communicators[self] = {group};
        return OTF2_CALLBACK_SUCCESS;
      });
  ::OTF2_GlobalDefReaderCallbacks_SetInterCommCallback(
      calls.get(),
      [](void* data, OTF2_CommRef self, OTF2_StringRef, OTF2_GroupRef one, OTF2_GroupRef other,
         auto...) -> OTF2_CallbackCode {
        definitions_in(data).communicators[self] = {one, other};
        return OTF2_CALLBACK_SUCCESS;
      });
  ::OTF2_GlobalDefReaderCallbacks_SetRmaWinCallback(
      calls.get(),
      [](void* data, OTF2_RmaWinRef self, OTF2_StringRef, OTF2_CommRef communicator,
         auto...) -> OTF2_CallbackCode {
        definitions_in(data).windows[self] = communicator;
        return OTF2_CALLBACK_SUCCESS;
      });
  OTF2_GlobalDefReader* file = ::OTF2_Reader_GetGlobalDefReader(reader());
  if (file == nullptr) fail("the trace's definitions cannot be opened");
  check(::OTF2_Reader_RegisterGlobalDefCallbacks(reader(), file, calls.get(), this));
  read_file(".def", [&](std::uint64_t most, std::uint64_t* count) {
    return ::OTF2_Reader_ReadGlobalDefinitions(reader(), file, most, count);
  });
}

void Otf2Definitions::resolve() {
  if (world_.empty()) fail("the trace has no MPI messages");
  if (world_.size() > max_ranks) fail(fmt::format("the trace has more than {} ranks", max_ranks));
  ranks = static_cast<std::uint32_t>(world_.size());
  std::map<OTF2_LocationGroupRef, Rank> rank_of_process;
  for (std::uint32_t rank = 0; rank < ranks; ++rank) {
    if (!processes_.contains(world_[rank])) fail(fmt::format("the trace lacks rank {}", rank));
    const OTF2_LocationGroupRef process = processes_[world_[rank]];
    rank_of_process[process] = Rank(rank);
    main_threads.push_back(
        {world_[rank], event_counts_[world_[rank]], strings_[node_names_[nodes_of_processes_[process]]]});
  }
  for (const auto& [location, process] : processes_) {
    if (rank_of_process.contains(process)) rank_of_location[location] = rank_of_process[process];
  }
  for (const auto& entry : groups) {
    if (std::ranges::any_of(entry.second.members, [&](Rank rank) { return rank.value >= ranks; }))
      fail("a communicator has a member that is no rank");
  }
  for (const auto& [region, name] : regions_) region_names[region] = strings_[name];
}

}  // namespace rankfit
