#include "launch/profiling/stack_request.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <fstream>
#include <map>
#include <memory>
#include <sstream>
#include <thread>

#include "core/error.hpp"
#include "profiler/parts/parts.hpp"

namespace rankfit {
namespace {

/// By world, and then by rank.
using AnswerFiles = std::map<std::string, std::map<std::uint32_t, parts::PartName>>;

AnswerFiles answers_to(const std::string& folder, std::uint64_t number) {
  AnswerFiles found;
  const std::string suffix = std::string(parts::rank_suffix) + parts::answer_suffix(number);
  for (const parts::PartName& part : parts::list_parts(folder)) {
    if (part.suffix == suffix) found[part.world][part.number] = part;
  }
  return found;
}

/// Those that have not finished come first. One that has may still hang in MPI_Finalize.
std::vector<parts::World> likely_worlds(const std::string& folder) {
  std::vector<parts::World> worlds = parts::find_worlds(folder);
  std::erase_if(worlds, [](const parts::World& world) { return world.is_non_mpi() && world.is_complete(); });
  std::ranges::stable_sort(worlds, {}, [](const parts::World& world) {
    return std::pair(world.is_non_mpi(), world.is_complete());
  });
  return worlds;
}

}  // namespace

bool post_request(const std::string& folder, std::string_view text) {
  return static_cast<bool>(std::ofstream(parts::request_path(folder)) << text << std::flush);
}

std::optional<StackAnswers> request_stacks(const std::string& folder, const StackRequest& request) {
  using Clock = std::chrono::steady_clock;
  using Duration = std::chrono::duration<double>;
  const std::vector<parts::World> worlds = likely_worlds(folder);
  if (worlds.empty()) return std::nullopt;
  // One request at a time, where the file system has locks.
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> turn(
      std::fopen(parts::request_path(folder).c_str(), "ae"), std::fclose);
  const double poll = parts::seconds_between_polls(worlds.front().ranks);
  const auto end = Clock::now() + Duration(request.seconds.value_or(10 + 2 * poll + request.snapshots));
  while (turn && ::flock(::fileno(turn.get()), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK &&
         Clock::now() < end)
    std::this_thread::sleep_for(Duration(poll / 10));
  const std::uint64_t number = std::chrono::system_clock::now().time_since_epoch().count();
  if (!post_request(folder, fmt::format("{} {}", number, request.snapshots)))
    throw InputError({folder}, fmt::format("cannot write here ({})", std::strerror(errno)),
                     "ask as the job's owner");
  AnswerFiles files;
  const auto has_all = [&](const parts::World& world) {
    return files[world.name].size() == world.ranks && (!world.is_non_mpi() || &world == worlds.data());
  };
  do {
    std::this_thread::sleep_for(Duration(poll / 10));
    files = answers_to(folder, number);
  } while (std::ranges::none_of(worlds, has_all) && Clock::now() < end &&
           ::access(folder.c_str(), F_OK) == 0);
  post_request(folder, "");

  const auto world =
      std::ranges::find_if(worlds, [&](const parts::World& one) { return !files[one.name].empty(); });
  if (world == worlds.end()) return std::nullopt;
  StackAnswers answers{world->name, world->ranks, {}, {}};
  for (std::uint32_t rank = 0; rank < world->ranks; ++rank) {
    std::ostringstream text;
    if (const auto file = files[world->name].find(rank); file != files[world->name].end())
      text << std::ifstream(folder + "/" + file->second.file).rdbuf();
    answers.records += text.str();
    if (text.str().empty()) answers.silent.push_back(rank);
  }
  for (const auto& of_world : files) {
    for (const auto& file : of_world.second) ::unlink((folder + "/" + file.second.file).c_str());
  }
  return answers;
}

}  // namespace rankfit
