#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace rankfit {

/// What a file held at one time, in a form from which its contents cannot be read.
struct FileState {
  enum class Kind {
    absent,
    unknown,  ///< It was changed before rankfit could look at it.
    whole,
    sampled,  ///< A large file, of which only a few blocks were read.
  };
  enum class Role { data, script, program };

  Kind kind = Kind::absent;
  Role role = Role::data;
  std::uint64_t size = 0;
  std::uint32_t checksum = 0;
  std::int64_t modified_ns = 0;        // of a sampled file
  std::vector<std::uint32_t> lines{};  // a checksum for each line of a short text
  bool reads_task_index = false;       // it names the variable for an array's task; this is not stored

  /// The bytes that it takes to look at the file again.
  std::uint64_t cost() const;
};

enum class Detail { whole_file, lines };

/// Anything but a regular file that can be read is absent.
FileState state_of_file(const std::string& path, Detail detail = Detail::lines);

FileState state_of_bytes(std::string_view bytes, Detail detail = Detail::lines);

/// What a job will find on this descriptor, if that is a file or a pipe. Nothing is taken from either.
FileState state_of_stream(int descriptor);

}  // namespace rankfit
