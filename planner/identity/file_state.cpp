#include "planner/identity/file_state.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "core/digest.hpp"
#include "core/text.hpp"
#include "emitters/line/launch_line.hpp"
#include "profiler/parts/output_name.hpp"

namespace rankfit {
namespace {

constexpr std::uint64_t largest_whole_file = 4 << 20;
constexpr std::uint64_t largest_whole_program = 64 << 20;
constexpr std::uint64_t block_size = 16 << 10;
constexpr std::uint64_t sampled_blocks = 3;
constexpr std::size_t piped_bytes = 32 << 10;  // a pipe holds twice that, if its pages are full
constexpr std::ptrdiff_t most_lines = 16'384;

std::string read_at(int descriptor, std::uint64_t offset, std::uint64_t size) {
  std::string bytes(size, '\0');
  bytes.resize(std::max<ssize_t>(0, ::pread(descriptor, bytes.data(), size, static_cast<off_t>(offset))));
  return bytes;
}

FileState::Role role_by_start(std::string_view bytes) {
  return bytes.starts_with("\177ELF") ? FileState::Role::program
         : bytes.starts_with("#!")    ? FileState::Role::script
                                      : FileState::Role::data;
}

FileState state_of_open_file(int descriptor, Detail detail) {
  struct stat file {};
  if (::fstat(descriptor, &file) != 0 || !S_ISREG(file.st_mode)) return {};
  const auto size = static_cast<std::uint64_t>(file.st_size);
  const FileState::Role role = role_by_start(read_at(descriptor, 0, 4));
  if (size <= (role == FileState::Role::program ? largest_whole_program : largest_whole_file))
    return state_of_bytes(read_at(descriptor, 0, size), detail);
  FileState state{FileState::Kind::sampled, role, size, 0,
                  file.st_mtim.tv_sec * 1'000'000'000 + file.st_mtim.tv_nsec};
  for (std::uint64_t block = 0; block < sampled_blocks; ++block) {
    const std::uint64_t offset = (size - block_size) / (sampled_blocks - 1) * block;
    state.checksum = checksum_of(read_at(descriptor, offset, block_size), state.checksum);
  }
  return state;
}

/// In clock ticks since the boot.
std::int64_t start_of(const std::filesystem::path& process) {
  constexpr std::size_t field_after_name = 19;
  std::string line;
  std::getline(std::ifstream(process / "stat"), line);
  const std::vector<std::string_view> fields = words(std::string_view(line).substr(line.rfind(')') + 1));
  return fields.size() > field_after_name
             ? static_cast<std::int64_t>(parse_digits(fields[field_after_name]).value_or(0))
             : 0;
}

/// Whether an earlier command of our own pipeline is still at work. An inherited pipe may stay open and idle
/// for ever.
bool is_being_fed(const struct stat& pipe) {
  const std::int64_t own_start = start_of("/proc/self");
  std::error_code ignored;
  for (const std::filesystem::path& process : std::filesystem::directory_iterator("/proc", ignored)) {
    struct stat output {};
    if (::stat((process / "fd/1").c_str(), &output) == 0 && output.st_ino == pipe.st_ino &&
        output.st_dev == pipe.st_dev && own_start - start_of(process) < ::sysconf(_SC_CLK_TCK) / 2)
      return true;
  }
  return false;
}

/// Until the writer has closed the pipe, or has to wait for its reader. The job would wait for that input
/// too.
bool await_input(int descriptor, const struct stat& pipe) {
  constexpr int pause_ms = 10;
  constexpr int most_pauses = 300;
  pollfd until_closed{descriptor, 0, 0};
  if (::poll(&until_closed, 1, 0) > 0 || !is_being_fed(pipe)) return true;
  for (int pause = 0; pause < most_pauses; ++pause) {
    int waiting = 0;
    ::ioctl(descriptor, FIONREAD, &waiting);
    if (waiting >= std::ptrdiff_t{piped_bytes} || ::poll(&until_closed, 1, pause_ms) > 0) return true;
  }
  return false;
}

FileState state_of_pipe(int descriptor, const struct stat& pipe) {
  if (!await_input(descriptor, pipe)) return {FileState::Kind::unknown};
  std::array<int, 2> copy{};
  if (::pipe2(copy.data(), O_CLOEXEC) != 0) return {};
  std::string bytes(piped_bytes, '\0');
  const ssize_t size = ::tee(descriptor, copy[1], bytes.size(), SPLICE_F_NONBLOCK);
  bytes.resize(size > 0 ? std::max<ssize_t>(0, ::read(copy[0], bytes.data(), size)) : 0);
  for (const int end : copy) ::close(end);
  return bytes.empty() ? FileState() : state_of_bytes(bytes);
}

}  // namespace

std::uint64_t FileState::cost() const { return kind == Kind::sampled ? sampled_blocks * block_size : size; }

FileState state_of_bytes(std::string_view bytes, Detail detail) {
  FileState state{FileState::Kind::whole, role_by_start(bytes), bytes.size(), checksum_of(bytes)};
  if (detail == Detail::whole_file) return state;
  state.reads_task_index = std::ranges::any_of(parts::task_variables, [&](std::string_view name) {
    return ::memmem(bytes.data(), bytes.size(), name.data(), name.size()) != nullptr;
  });
  if (bytes.find('\0') != std::string_view::npos || std::ranges::count(bytes, '\n') > most_lines)
    return state;
  while (!bytes.empty()) {
    const std::string_view line = bytes.substr(0, std::min(bytes.find('\n'), bytes.size() - 1) + 1);
    state.lines.push_back(checksum_of(line));
    bytes.remove_prefix(line.size());
  }
  return state;
}

FileState state_of_file(const std::string& path, Detail detail) {
  // Opening a named pipe would wake its writer.
  if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) return {};
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  FileState state = state_of_open_file(descriptor, detail);
  ::close(descriptor);
  if (state.role == FileState::Role::data &&
      is_among(std::filesystem::path(path).extension().string(), ".py .jl .R .pl .sh"))
    state.role = FileState::Role::script;
  return state;
}

FileState state_of_stream(int descriptor) {
  struct stat stream {};
  return ::fstat(descriptor, &stream) == 0 && S_ISFIFO(stream.st_mode)
             ? state_of_pipe(descriptor, stream)
             : state_of_open_file(descriptor, Detail::lines);
}

}  // namespace rankfit
