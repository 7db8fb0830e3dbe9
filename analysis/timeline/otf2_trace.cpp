#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>

#include "analysis/timeline/timeline.hpp"
#include "core/parameter.hpp"

#ifdef RANKFIT_HAS_OTF2
#include <otf2/otf2.h>
#endif

namespace rankfit {

#ifdef RANKFIT_HAS_OTF2
namespace {

class Otf2Writer {
 public:
  Otf2Writer(const std::string& folder, Where where) : where_(std::move(where)) {
    static OTF2_FlushCallbacks flush{
        [](void*, OTF2_FileType, OTF2_LocationRef, void*, bool) -> OTF2_FlushType { return OTF2_FLUSH; },
        nullptr};
    ::OTF2_Error_RegisterCallback([](void*, const char*, std::uint64_t, const char*, OTF2_ErrorCode code,
                                     const char*, va_list) { return code; },
                                  nullptr);
    archive_ =
        ::OTF2_Archive_Open(folder.c_str(), "traces", OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_EVENTS_DEFAULT,
                            OTF2_CHUNK_SIZE_DEFINITIONS_DEFAULT, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    check(::OTF2_Archive_SetFlushCallbacks(archive_, &flush, nullptr));
    check(::OTF2_Archive_SetSerialCollectiveCallbacks(archive_));
    check(::OTF2_Archive_SetCreator(archive_, "rankfit"));
  }

  void write(const RunData& run, const Clocks& clocks) {
    const std::vector<Track> tracks = tracks_of(run);
    std::vector<std::uint64_t> event_counts(tracks.size(), 0);
    check(::OTF2_Archive_OpenEvtFiles(archive_));
    for (std::size_t location = 0; location < tracks.size(); ++location) {
      OTF2_EvtWriter* events = ::OTF2_Archive_GetEvtWriter(archive_, location);
      walk_track(
          run, clocks, tracks[location],
          [&](bool enters, std::int64_t time, std::uint32_t function, std::uint64_t) {
            const std::uint32_t region = regions_.of(run.tree.function_name(function));
            check((enters ? ::OTF2_EvtWriter_Enter : ::OTF2_EvtWriter_Leave)(events, nullptr, time, region));
            ++event_counts[location];
            end_ = std::max(end_, time);
          });
      check(::OTF2_Archive_CloseEvtWriter(archive_, events));
    }
    check(::OTF2_Archive_CloseEvtFiles(archive_));
    check(::OTF2_Archive_OpenDefFiles(archive_));
    for (std::size_t location = 0; location < tracks.size(); ++location)
      check(::OTF2_Archive_CloseDefWriter(archive_, ::OTF2_Archive_GetDefWriter(archive_, location)));
    check(::OTF2_Archive_CloseDefFiles(archive_));
    define(run, tracks, event_counts);
    check(::OTF2_Archive_Close(archive_));
  }

 private:
  void check(OTF2_ErrorCode code) const {
    if (code != OTF2_SUCCESS)
      throw InputError(where_, fmt::format("cannot write it ({})", ::OTF2_Error_GetDescription(code)),
                       "choose another place");
  }

  OTF2_StringRef text(const std::string& content) {
    const std::uint32_t known = texts_.size();
    const std::uint32_t number = texts_.of(content);
    if (number == known) check(::OTF2_GlobalDefWriter_WriteString(definitions_, number, content.c_str()));
    return number;
  }

  void define(const RunData& run, const std::vector<Track>& tracks,
              const std::vector<std::uint64_t>& event_counts) {
    definitions_ = ::OTF2_Archive_GetGlobalDefWriter(archive_);
    check(::OTF2_GlobalDefWriter_WriteClockProperties(definitions_, 1'000'000'000, 0, end_ + 1,
                                                      OTF2_UNDEFINED_TIMESTAMP));
    for (std::uint32_t region = 0; region < regions_.size(); ++region) {
      const OTF2_StringRef name = text(regions_[region]);
      const OTF2_Paradigm paradigm =
          regions_[region].starts_with("MPI") ? OTF2_PARADIGM_MPI : OTF2_PARADIGM_SAMPLING;
      check(::OTF2_GlobalDefWriter_WriteRegion(definitions_, region, name, name, text(""),
                                               OTF2_REGION_ROLE_FUNCTION, paradigm, OTF2_REGION_FLAG_NONE,
                                               OTF2_UNDEFINED_STRING, 0, 0));
    }
    check(::OTF2_GlobalDefWriter_WriteSystemTreeNode(definitions_, 0, text("job"), text("machine"),
                                                     OTF2_UNDEFINED_SYSTEM_TREE_NODE));
    Numbering<std::string> hosts;
    Numbering<std::uint32_t> groups;
    for (const RankLoad& load : run.profile.loads) {
      if (const std::uint32_t known = hosts.size(); hosts.of(load.host) == known)
        check(::OTF2_GlobalDefWriter_WriteSystemTreeNode(definitions_, known + 1, text(load.host),
                                                         text("node"), 0));
      check(::OTF2_GlobalDefWriter_WriteLocationGroup(
          definitions_, groups.of(load.rank.value), text(fmt::format("rank {}", load.rank.value)),
          OTF2_LOCATION_GROUP_TYPE_PROCESS, hosts.of(load.host) + 1, OTF2_UNDEFINED_LOCATION_GROUP));
    }
    for (std::size_t location = 0; location < tracks.size(); ++location) {
      check(::OTF2_GlobalDefWriter_WriteLocation(definitions_, location, text(tracks[location].name),
                                                 tracks[location].kind == Track::Kind::gpu
                                                     ? OTF2_LOCATION_TYPE_ACCELERATOR_STREAM
                                                     : OTF2_LOCATION_TYPE_CPU_THREAD,
                                                 event_counts[location], groups.of(tracks[location].rank)));
    }
  }

  Where where_;
  OTF2_Archive* archive_;
  OTF2_GlobalDefWriter* definitions_ = nullptr;
  Numbering<std::string> regions_;
  Numbering<std::string> texts_;
  std::int64_t end_ = 0;
};

}  // namespace

void write_otf2_trace(const std::string& folder, const RunData& run, const Clocks& clocks) {
  namespace fs = std::filesystem;
  const fs::path path = fs::path(folder + "/").parent_path();
  std::error_code error;
  if (fs::exists(path, error) && !(fs::is_directory(path, error) && fs::is_empty(path, error)))
    throw InputError({folder}, "it exists already",
                     fmt::format("name a new folder after {}", Parameter::output));
  const std::string draft = fmt::format("{}.draft-{}", path.string(), ::getpid());
  try {
    Otf2Writer(draft, {folder}).write(run, clocks);
    fs::rename(draft, path);
  } catch (...) {
    fs::remove_all(draft, error);
    throw;
  }
}
#else
void write_otf2_trace(const std::string& /*folder*/, const RunData& /*run*/, const Clocks& /*clocks*/) {
  throw InputError({name_of(Parameter::format)}, "rankfit was built without OTF2 3",
                   "use 'chrome', or build it with libotf2");
}
#endif

}  // namespace rankfit
