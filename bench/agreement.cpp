// Counts the calls to the file system with which a job's ranks agree to be renumbered.
//
//   agreement FOLDER RANKS RANKS_PER_NODE
//
// Rank 0 and the ranks of a few nodes run the real code, as threads. The other nodes are only their files,
// which appear within two seconds, and are taken to make as many calls as those few.

#include "profiler/renumber/agreement.hpp"

#include <dirent.h>
#include <sys/stat.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <thread>
#include <vector>

#include "profiler/renumber/protocol.hpp"

namespace {

namespace renumber = rankfit::renumber;

constexpr unsigned real_nodes = 4;
thread_local std::atomic<long>* counter = nullptr;

template <class Result>
Result counted(Result result) {
  if (counter != nullptr) ++*counter;
  return result;
}

}  // namespace

extern "C" {
DIR* __real_opendir(const char*);
int __real_open(const char*, int, mode_t);
int __real_rename(const char*, const char*);
DIR* __wrap_opendir(const char* path) { return counted(__real_opendir(path)); }
int __wrap_open(const char* path, int flags, mode_t mode) { return counted(__real_open(path, flags, mode)); }
int __wrap_rename(const char* from, const char* to) { return counted(__real_rename(from, to)); }
}

int main(int argc, char** argv) try {
  if (argc != 4) return 2;
  const std::string folder = argv[1];
  const auto ranks = static_cast<unsigned>(std::stoul(argv[2]));
  const auto each = static_cast<unsigned>(std::stoul(argv[3]));
  const unsigned nodes = (ranks + each - 1) / each;
  for (const char* part : {renumber::decision_folder, renumber::presence_folder})
    std::filesystem::create_directories(folder + part);
  renumber::put_file(folder + renumber::decision_folder, std::string(renumber::undecided), "");

  std::atomic<long> of_rank_0 = 0;
  std::atomic<long> of_nodes = 0;
  std::atomic<unsigned> agreed = 0;
  const auto start = std::chrono::steady_clock::now();
  {
    std::vector<std::jthread> threads;
    threads.reserve(std::size_t{real_nodes} * each);
    for (unsigned rank = 0; rank < real_nodes * each; ++rank) {
      threads.emplace_back([&, rank] {
        counter = rank == 0 ? &of_rank_0 : &of_nodes;
        if (renumber::agree({folder, "job1", rank, ranks, rank / each}).is_unanimous) ++agreed;
      });
    }
    for (unsigned node = real_nodes; node < nodes; ++node) {
      std::this_thread::sleep_until(start + renumber::Seconds(2.0 * node / nodes));
      const std::string name =
          "/job1." + std::to_string(node * each) + "." + std::to_string(std::min(each, ranks - node * each));
      std::ofstream((folder + renumber::presence_folder).append(name)).close();
    }
  }
  const double seconds = renumber::Seconds(std::chrono::steady_clock::now() - start).count();
  const double per_node = static_cast<double>(of_nodes) / real_nodes;
  std::printf(
      "%u ranks, %u on a node: %.1f calls for each node and %ld for rank 0; %.0f in all, within %.1f s\n",
      ranks, each, per_node, of_rank_0.load(), per_node * nodes + static_cast<double>(of_rank_0), seconds);
  return agreed == real_nodes * each ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
