#include "profiler/renumber/protocol.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <strings.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <cstring>
#include <memory>

#include "profiler/runtime/recording/part_file.hpp"
#include "profiler/runtime/system/process.hpp"

namespace rankfit::renumber {
namespace {

constexpr std::array text_fields{&Process::host,    &Process::slurm_name, &Process::switch_address,
                                 &Process::cpus,    &Process::wrapper,    &Process::doubt,
                                 &Process::obstacle};
constexpr std::array number_fields{&Process::node_kind, &Process::gpus,        &Process::binds_threads,
                                   &Process::program,   &Process::environment, &Process::wrapper_binds};

/// Takes it off the text, with the separator after it.
std::string_view next_piece(std::string_view& text, char separator) {
  const std::string_view piece = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), piece.size() + 1));
  return piece;
}

/// A batch system hides the others' files from a process, or forbids them.
std::uint64_t usable_devices(const std::string& folder, std::string_view prefix) {
  return std::ranges::count_if(
      list_folder(folder).value_or(std::vector<std::string>()), [&](const std::string& name) {
        return name.size() > prefix.size() && name.starts_with(prefix) &&
               name.find_first_not_of("0123456789", prefix.size()) == std::string::npos &&
               ::access((folder + "/" + name).c_str(), R_OK | W_OK) == 0;
      });
}

bool is_switched_on(const char* variable) {
  const std::string value = runtime::environment(variable);
  return !value.empty() && ::strcasecmp(value.c_str(), "false") != 0;
}

std::uint64_t visible_gpus() {
  std::uint64_t fewest = 0;
  for (const char* variable :
       {"CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "ZE_AFFINITY_MASK"}) {
    const std::string list = runtime::environment(variable);
    const std::uint64_t count = 1 + std::ranges::count(list, ',');
    if (!list.empty() && list != "all" && (fewest == 0 || count < fewest)) fewest = count;
  }
  if (fewest == 0) fewest = usable_devices("/dev", "nvidia");
  return fewest > 0 ? fewest : usable_devices("/dev/dri", "renderD");
}

}  // namespace

Process Process::here() {
  const std::string pattern = runtime::environment("SLURM_TOPOLOGY_ADDR_PATTERN");
  return {
      .host = runtime::host_name(),
      .slurm_name = runtime::environment("SLURMD_NODENAME"),
      .switch_address = pattern.find('.') == std::string::npos
                            ? ""
                            : runtime::environment("SLURM_TOPOLOGY_ADDR") + " " + pattern,
      .cpus = runtime::cpu_ranges(runtime::allowed_cpus()),
      .gpus = visible_gpus(),
      .binds_threads = std::ranges::any_of(
          std::array{"OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY", "KMP_AFFINITY"}, is_switched_on)};
}

std::string Process::line() const {
  std::string all;
  for (const auto field : text_fields) {
    for (const unsigned char letter : this->*field) all += letter < ' ' ? ' ' : static_cast<char>(letter);
    all += '\t';
  }
  for (const auto field : number_fields) all.append(std::to_string(this->*field)).append("\t");
  return all.append("end");
}

std::optional<Process> Process::from_line(std::string_view line) {
  Process process;
  for (const auto field : text_fields) process.*field = next_piece(line, '\t');
  for (const auto field : number_fields) {
    const std::string_view digits = next_piece(line, '\t');
    if (std::from_chars(digits.begin(), digits.end(), process.*field).ec != std::errc()) return std::nullopt;
  }
  return line == "end" ? std::optional(process) : std::nullopt;
}

const char* rank_variable_in(std::string_view bytes) {
  for (const char* name : rank_variables) {
    if (!bytes.empty() && ::memmem(bytes.data(), bytes.size(), name, std::strlen(name)) != nullptr)
      return name;
  }
  return nullptr;
}

bool put_file(const std::string& folder, const std::string& name, std::string_view text) {
  const std::string path = folder + "/" + name;
  const std::string draft = path + ".draft";
  runtime::PartFile file(draft, path);
  return (file << text).commit() == 0;
}

std::optional<std::string> get_file(const std::string& folder, const std::string& name) {
  // NFS asks its server about a folder that is opened.
  const int directory = ::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (directory < 0) return std::nullopt;
  const bool exists = ::faccessat(directory, name.c_str(), R_OK, 0) == 0;
  ::close(directory);
  return exists ? std::optional(runtime::read_start(folder + "/" + name, SIZE_MAX)) : std::nullopt;
}

std::optional<std::vector<std::string>> list_folder(const std::string& folder) {
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(::opendir(folder.c_str()), ::closedir);
  if (!listing) return std::nullopt;
  std::vector<std::string> names;
  while (const dirent* entry = ::readdir(listing.get())) {
    if (entry->d_name[0] != '.') names.emplace_back(entry->d_name);
  }
  return names;
}

}  // namespace rankfit::renumber
