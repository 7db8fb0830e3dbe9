#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <string_view>

// A rank that keeps data on its host's own disk would miss it on another host.
namespace rankfit::runtime {

/// Whether it is the user's, on a kind of file system that hosts do not share, and no session file of MPI.
bool may_be_local_data(int descriptor, const struct stat& file, std::string_view path);

/// Whether the folder of that path has the file under any name.
bool is_in_folder_of(std::string_view path, ino_t inode);

/// Of the size and a piece from the middle, which tells a copy on each host from data that differ.
std::uint32_t digest_of(int descriptor, const struct stat& file);

}  // namespace rankfit::runtime
