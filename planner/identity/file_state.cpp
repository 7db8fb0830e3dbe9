#include "planner/identity/file_state.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "core/digest.hpp"
#include "emitters/launch_line.hpp"

namespace rankfit {
namespace {

constexpr std::uint64_t largest_whole_file = 4 << 20;
constexpr std::uint64_t largest_whole_program = 64 << 20;
constexpr std::uint64_t block_size = 16 << 10;
constexpr std::uint64_t sampled_blocks = 3;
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

FileState state_of_open_file(int descriptor) {
  struct stat file {};
  if (::fstat(descriptor, &file) != 0 || !S_ISREG(file.st_mode)) return {};
  const auto size = static_cast<std::uint64_t>(file.st_size);
  const FileState::Role role = role_by_start(read_at(descriptor, 0, 4));
  if (size <= (role == FileState::Role::program ? largest_whole_program : largest_whole_file))
    return state_of_bytes(read_at(descriptor, 0, size));
  FileState state{FileState::Kind::sampled, role, size, 0,
                  file.st_mtim.tv_sec * 1'000'000'000 + file.st_mtim.tv_nsec};
  for (std::uint64_t block = 0; block < sampled_blocks; ++block) {
    const std::uint64_t offset = (size - block_size) / (sampled_blocks - 1) * block;
    state.checksum = checksum_of(read_at(descriptor, offset, block_size), state.checksum);
  }
  return state;
}

/// A here-document, or a 'sed ... |', has soon put all that it has into the pipe.
FileState state_of_pipe(int descriptor) {
  constexpr int patience_ms = 50;
  pollfd until_closed{descriptor, 0, 0};
  ::poll(&until_closed, 1, patience_ms);
  std::array<int, 2> copy{};
  if (::pipe2(copy.data(), O_CLOEXEC) != 0) return {};
  std::string bytes(std::max(0, ::fcntl(copy[0], F_GETPIPE_SZ)), '\0');
  const ssize_t size = ::tee(descriptor, copy[1], bytes.size(), SPLICE_F_NONBLOCK);
  bytes.resize(size > 0 ? std::max<ssize_t>(0, ::read(copy[0], bytes.data(), size)) : 0);
  for (const int end : copy) ::close(end);
  return bytes.empty() ? FileState() : state_of_bytes(bytes);
}

}  // namespace

std::uint64_t FileState::cost() const { return kind == Kind::sampled ? sampled_blocks * block_size : size; }

FileState state_of_bytes(std::string_view bytes) {
  FileState state{FileState::Kind::whole, role_by_start(bytes), bytes.size(), checksum_of(bytes)};
  if (bytes.find('\0') != std::string_view::npos || std::ranges::count(bytes, '\n') > most_lines)
    return state;
  while (!bytes.empty()) {
    const std::string_view line = bytes.substr(0, std::min(bytes.find('\n'), bytes.size() - 1) + 1);
    state.lines.push_back(checksum_of(line));
    bytes.remove_prefix(line.size());
  }
  return state;
}

FileState state_of_file(const std::string& path) {
  // Opening a named pipe would wake its writer.
  if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) return {};
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  FileState state = state_of_open_file(descriptor);
  ::close(descriptor);
  if (state.role == FileState::Role::data &&
      is_among(std::filesystem::path(path).extension().string(), ".py .jl .R .pl .sh"))
    state.role = FileState::Role::script;
  return state;
}

FileState state_of_stream(int descriptor) {
  struct stat stream {};
  return ::fstat(descriptor, &stream) == 0 && S_ISFIFO(stream.st_mode) ? state_of_pipe(descriptor)
                                                                       : state_of_open_file(descriptor);
}

}  // namespace rankfit
