#include <cstdio>

#include "profiler/collectors/common/collector.hpp"
#include "profiler/collectors/common/text_table.hpp"
#include "profiler/runtime/io/io_totals.hpp"
#include "profiler/runtime/system/symbols.hpp"

// The runtime has the wrappers, since it counts a rank's totals in any case. This adds the file and the call
// path.
namespace rankfit::collectors::io {
namespace {

/// All that tells calls apart, but for their path.
struct Key {
  std::uint64_t thread : 16;
  std::uint64_t file : 16;
  std::uint64_t interface : 8;
  std::uint64_t operation : 8;
  std::uint64_t is_after_rank_start : 16;
};

constinit TextTable<1 << 13, 1 << 20> files;
constinit SharedTable<runtime::IoTotals, 1 << 16> totals;
std::atomic<std::uint64_t> dropped = 0;
constinit thread_local std::array<std::uint32_t, schema::io_operations.size()> latest_entries{};

void note_call(const runtime::IoCall& call) {
  if (thread_context.is_inside) return;
  const Thread* thread = thread_context.thread != nullptr ? thread_context.thread : this_thread();
  if (thread == nullptr) return;
  const Key key{static_cast<std::uint16_t>(thread->number), static_cast<std::uint16_t>(call.file),
                static_cast<std::uint8_t>(call.interface), static_cast<std::uint8_t>(call.operation),
                rank_start() != 0};
  const Path path = path_of_frequent_call(call.function);
  const auto word = std::bit_cast<std::uint64_t>(key);
  std::uint32_t& entry = latest_entries[key.operation];
  if (totals[entry].first != path || totals[entry].second != word || entry == 0) [[unlikely]] {
    if ((entry = totals.find(path, word)) == 0) return void(++dropped);
  }
  totals[entry].value.add(call.bytes, call.nanoseconds);
}

constexpr runtime::IoHooks hooks{[](std::string_view name) { return files.number_of(name); }, note_call};

/// The files come last, so that they have all that the entries name.
void write(runtime::PartFile& out) {
  out << R"("io":{"dropped":)" << dropped.load() << R"(,"entries":[)";
  std::string_view comma;
  for (std::uint32_t number = 1, count = totals.size(); number <= count; ++number) {
    const auto& [path, word, value] = totals[number];
    const auto key = std::bit_cast<Key>(word);
    if (value.calls.get() == 0 || (key.is_after_rank_start != 0) != (rank_start() != 0)) continue;
    out << std::exchange(comma, ",") << "[" << std::uint64_t{key.thread} << "," << path << ","
        << std::uint64_t{key.file} << ",\"" << schema::io_interfaces[key.interface].name << "\",\""
        << schema::io_operations[key.operation].name << "\"," << value.calls.get() << "," << value.bytes.get()
        << "," << value.nanoseconds.get() << "]";
  }
  out << R"json(],"files":["(further files)")json";
  for (std::uint32_t number = 1, count = files.size(); number <= count; ++number)
    write_text(out << ",", files[number] != nullptr ? files[number] : "");
  out << "]},";
}

[[gnu::constructor]] void load() { add_collector({.write_members = write, .io = &hooks}); }

int put_byte(int letter, std::FILE* stream) {
  return byte_call_counter()("fputc", true, letter, stream, REAL(fputc));
}

int get_byte(std::FILE* stream) {
  return byte_call_counter()("fgetc", false, 0, stream,
                             [](int, std::FILE* from) { return REAL(fgetc)(from); });
}

}  // namespace

#define RANKFIT_BYTE_ENTRY(name, parameters, call)                                      \
  extern "C" [[gnu::visibility("default")]] int entry_##name parameters __asm__(#name); \
  int entry_##name parameters { return call; }

RANKFIT_BYTE_ENTRY(fputc, (int letter, std::FILE* stream), put_byte(letter, stream))
RANKFIT_BYTE_ENTRY(putc, (int letter, std::FILE* stream), put_byte(letter, stream))
RANKFIT_BYTE_ENTRY(putchar, (int letter), put_byte(letter, stdout))
RANKFIT_BYTE_ENTRY(fgetc, (std::FILE * stream), get_byte(stream))
RANKFIT_BYTE_ENTRY(getc, (std::FILE * stream), get_byte(stream))

}  // namespace rankfit::collectors::io
