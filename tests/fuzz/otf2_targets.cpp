#include <otf2/otf2.h>

#include <fstream>

#include "core/text.hpp"
#include "profiler/format/otf2/otf2_traffic.hpp"
#include "tests/fuzz/scratch.hpp"
#include "tests/fuzz/targets.hpp"

// Each line of a script is a word and some numbers, and stands for one record; tests/fuzz/traces/ has
// examples.

namespace rankfit {
namespace {

struct ScriptLine {
  /// Of whichever width the library wants; 0 for what the line lacks.
  struct Number {
    template <class Whole>
    operator Whole() const {
      return static_cast<Whole>(value);
    }
    std::uint64_t value;
  };

  bool is(std::string_view word) const { return fields.front() == word; }
  Number operator[](std::size_t i) const {
    return {i + 1 < fields.size() ? parse_digits(fields[i + 1]).value_or(UINT64_MAX) : 0};
  }

  std::vector<std::string_view> fields;
};

std::vector<ScriptLine> lines_in(const std::string& script) {
  std::vector<ScriptLine> lines;
  for (const std::string_view text : words(script, "\n")) {
    if (ScriptLine line{words(text)}; !line.fields.empty()) lines.push_back(std::move(line));
  }
  return lines;
}

void write_event(OTF2_EvtWriter* to, std::uint64_t time, const ScriptLine& s) {
  if (s.is("enter")) ::OTF2_EvtWriter_Enter(to, nullptr, time, s[1]);
  if (s.is("leave")) ::OTF2_EvtWriter_Leave(to, nullptr, time, s[1]);
  if (s.is("send")) ::OTF2_EvtWriter_MpiSend(to, nullptr, time, s[1], s[2], s[3], s[4]);
  if (s.is("recv")) ::OTF2_EvtWriter_MpiRecv(to, nullptr, time, s[1], s[2], s[3], s[4]);
  if (s.is("isend")) ::OTF2_EvtWriter_MpiIsend(to, nullptr, time, s[1], s[2], s[3], s[4], s[5]);
  if (s.is("irecv")) ::OTF2_EvtWriter_MpiIrecv(to, nullptr, time, s[1], s[2], s[3], s[4], s[5]);
  if (s.is("post")) ::OTF2_EvtWriter_MpiIrecvRequest(to, nullptr, time, s[1]);
  if (s.is("sent")) ::OTF2_EvtWriter_MpiIsendComplete(to, nullptr, time, s[1]);
  if (s.is("put")) ::OTF2_EvtWriter_RmaPut(to, nullptr, time, s[1], s[2], s[3], 0);
  if (s.is("atomic")) ::OTF2_EvtWriter_RmaAtomic(to, nullptr, time, s[1], s[2], 0, s[3], s[4], 0);
  if (s.is("collective")) ::OTF2_EvtWriter_MpiCollectiveEnd(to, nullptr, time, s[1], s[2], s[3], s[4], s[5]);
}

void write_definition(OTF2_GlobalDefWriter* to, const ScriptLine& s) {
  if (s.is("clock")) ::OTF2_GlobalDefWriter_WriteClockProperties(to, s[0], s[1], s[2], 0);
  if (s.is("location"))
    ::OTF2_GlobalDefWriter_WriteLocation(to, s[0], 0, OTF2_LOCATION_TYPE_CPU_THREAD, s[1], s[2]);
  if (s.is("comm")) ::OTF2_GlobalDefWriter_WriteComm(to, s[0], 0, s[1], OTF2_UNDEFINED_COMM, 0);
  if (s.is("intercomm")) ::OTF2_GlobalDefWriter_WriteInterComm(to, s[0], 0, s[1], s[2], 0, 0);
  if (s.is("window")) ::OTF2_GlobalDefWriter_WriteRmaWin(to, s[0], 0, s[1], 0);
  if (s.is("region")) {
    ::OTF2_GlobalDefWriter_WriteString(to, s[0], std::string(s.fields.back()).c_str());
    ::OTF2_GlobalDefWriter_WriteRegion(to, s[0], s[0], 0, 0, 0, OTF2_PARADIGM_MPI, 0, 0, 0, 0);
  }
  if (s.is("group")) {
    std::vector<std::uint64_t> members;
    for (std::size_t i = 3; i + 1 < s.fields.size(); ++i) members.push_back(s[i].value);
    ::OTF2_GlobalDefWriter_WriteGroup(to, s[0], 0, s[1], OTF2_PARADIGM_MPI, s[2],
                                      static_cast<std::uint32_t>(members.size()), members.data());
  }
}

/// The events after a "location" are its own, and the first number of each is the time since the one before.
void write_trace(const std::filesystem::path& folder, const std::vector<ScriptLine>& lines) {
  static const OTF2_FlushCallbacks flush{
      [](void*, OTF2_FileType, OTF2_LocationRef, void*, bool) -> OTF2_FlushType { return OTF2_FLUSH; },
      nullptr};
  OTF2_Archive* archive =
      ::OTF2_Archive_Open(folder.c_str(), "traces", OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_MIN,
                          OTF2_CHUNK_SIZE_MIN, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
  ::OTF2_Archive_SetFlushCallbacks(archive, &flush, nullptr);
  ::OTF2_Archive_SetSerialCollectiveCallbacks(archive);
  ::OTF2_Archive_OpenEvtFiles(archive);
  OTF2_GlobalDefWriter* definitions = ::OTF2_Archive_GetGlobalDefWriter(archive);
  OTF2_EvtWriter* events = nullptr;
  std::uint64_t time = 0;
  for (const ScriptLine& line : lines) {
    write_definition(definitions, line);
    if (line.is("creator")) ::OTF2_Archive_SetCreator(archive, std::string(line.fields.back()).c_str());
    if (line.is("location")) {
      events = ::OTF2_Archive_GetEvtWriter(archive, line[0]);
      time = 1;
    } else if (events != nullptr) {
      write_event(events, time += line[0].value, line);
    }
  }
  ::OTF2_Archive_Close(archive);
}

/// "poke FILE OFFSET BYTE" and "cut FILE LENGTH".
void damage(const std::filesystem::path& folder, const ScriptLine& line) {
  constexpr std::array names{"traces.otf2", "traces.def", "traces/0.evt", "traces/1.evt"};
  const std::filesystem::path path = folder / names[line[0].value % names.size()];
  std::error_code error;
  const std::uint64_t size = std::filesystem::file_size(path, error);
  if (error || size == 0) return;
  const std::uint64_t offset = line[1].value % size;
  if (line.is("cut")) return std::filesystem::resize_file(path, offset);
  std::fstream(path).seekp(static_cast<std::streamoff>(offset)).put(line[2]);
}

void read_trace(const std::string& script, bool damages) {
  const std::filesystem::path folder = empty_folder() / "trace";
  const std::vector<ScriptLine> lines = lines_in(script);
  write_trace(folder, lines);
  for (const ScriptLine& line : lines) {
    if (damages && (line.is("poke") || line.is("cut"))) damage(folder, line);
  }
  replay_and_map(read_otf2_trace(folder / "traces.otf2"));
}

}  // namespace

void fuzz_otf2(const std::string& text) { read_trace(text, false); }
void fuzz_otf2_bytes(const std::string& text) { read_trace(text, true); }

}  // namespace rankfit
