#include "profiler/collectors/common/modules.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#include <algorithm>
#include <charconv>

namespace rankfit::collectors {
namespace {

constexpr std::uint32_t most_modules = 2048;
constexpr std::string_view hex_digits = "0123456789abcdef";

/// Apart from the modules, so that a search reads few cache lines. The size is set last, and is 0 once the
/// module is gone.
struct Range {
  Address start;
  std::atomic<Address> size;
};

constinit std::array<Range, most_modules> ranges{};
constinit std::array<Module, most_modules> modules{};
std::atomic<std::uint32_t> module_count = 0;
Address first_link = 0;

void copy_text(Address from, char* to, const char* end, SafeMemory& memory) {
  for (; to + 1 < end && (*to = memory.read<char>(from++).value_or('\0')) != '\0';) ++to;
}

/// A relative name is taken to be in the present folder.
void set_path(Module& module, Address name, SafeMemory& memory) {
  const char first = memory.read<char>(name).value_or('\0');
  char* at = module.path.data();
  if (first == '\0') {
    [[maybe_unused]] const ssize_t length = ::readlink("/proc/self/exe", at, module.path.size() - 1);
    return;
  }
  const bool is_kernels = module.bias == ::getauxval(AT_SYSINFO_EHDR);
  if (first != '/' && !is_kernels && ::syscall(SYS_getcwd, at, module.path.size() - 1) > 0) {
    at += std::strlen(at);
    *at++ = '/';
  }
  copy_text(name, at, module.path.end(), memory);
}

void read_build_id(Module& module, const ElfW(Phdr) & notes, SafeMemory& memory) {
  const auto aligned = [&](Address size) {
    return notes.p_align == 8 ? (size + 7) & ~7UL : (size + 3) & ~3UL;
  };
  const Address start = module.bias + notes.p_vaddr;
  for (Address at = start; at < start + notes.p_memsz;) {
    const auto note = memory.read<ElfW(Nhdr)>(at);
    if (!note) return;
    const Address content = aligned(at + sizeof *note + note->n_namesz);
    at = aligned(content + note->n_descsz);
    if (note->n_type != NT_GNU_BUILD_ID || note->n_namesz != 4 ||
        2 * std::size_t{note->n_descsz} >= module.stamp.size())
      continue;
    module.mark_at = content;
    for (std::size_t i = 0; i < note->n_descsz; ++i) {
      const std::uint8_t byte = memory.read<std::uint8_t>(content + i).value_or(0);
      module.stamp[2 * i] = hex_digits[byte / 16];
      module.stamp[2 * i + 1] = hex_digits[byte % 16];
    }
  }
}

void stamp_by_file(Module& module) {
  struct stat file {};
  if (::stat(module.path.data(), &file) != 0) return;
  char* at = std::to_chars(module.stamp.begin(), module.stamp.end(), file.st_size).ptr;
  *at++ = '-';
  std::to_chars(at, module.stamp.end(), file.st_mtim.tv_sec * 1'000'000'000 + file.st_mtim.tv_nsec);
}

Module::Owner owner_of(std::string_view path) {
  const std::string_view name = path.substr(path.rfind('/') + 1);
  if (name.starts_with("librankfit-openmpi") || name.starts_with("librankfit-mpich") ||
      name.starts_with("librankfit-abi"))
    return Module::Owner::mpi_runtime;
  return name.starts_with("librankfit-") ? Module::Owner::collectors : Module::Owner::program;
}

struct LoadedObject {
  Address bias;
  Address name;
  Address headers;
  std::size_t header_count;
  bool can_be_unloaded;
};

template <class Visit>
void for_each_segment(const LoadedObject& loaded, SafeMemory& memory, Visit visit) {
  for (std::size_t i = 0; i < loaded.header_count; ++i) {
    if (const auto segment = memory.read<ElfW(Phdr)>(loaded.headers + i * sizeof(ElfW(Phdr))))
      visit(*segment);
  }
}

/// Adds nothing unless `wanted` is 0 or in it.
const Module* add_module(const LoadedObject& loaded, Address wanted, SafeMemory& memory) {
  Address start = UINTPTR_MAX;
  Address end = 0;
  for_each_segment(loaded, memory, [&](const ElfW(Phdr) & segment) {
    if (segment.p_type != PT_LOAD) return;
    start = std::min(start, loaded.bias + segment.p_vaddr);
    end = std::max(end, loaded.bias + segment.p_vaddr + segment.p_memsz);
  });
  if (start >= end || (wanted != 0 && (wanted < start || wanted >= end)) || module_count >= most_modules)
    return nullptr;
  const std::uint32_t number = module_count++;
  if (number >= most_modules) return nullptr;
  Module& module = modules[number];
  module.number = number;
  module.bias = loaded.bias;
  module.mark_at = start + offsetof(ElfW(Ehdr), e_shoff);
  set_path(module, loaded.name, memory);
  module.owner = owner_of(module.path.data());
  for_each_segment(loaded, memory, [&](const ElfW(Phdr) & segment) {
    if (segment.p_type == PT_GNU_EH_FRAME) module.unwind_index = loaded.bias + segment.p_vaddr;
    if (segment.p_type == PT_NOTE) read_build_id(module, segment, memory);
  });
  if (module.stamp[0] == '\0') stamp_by_file(module);
  module.mark = memory.read<std::uint64_t>(module.mark_at).value_or(0);
  if (!loaded.can_be_unloaded) module.mark_at = 0;
  ranges[number].start = start;
  ranges[number].size.store(end - start, std::memory_order_release);
  return &module;
}

/// Another thread may be changing the list, and so nothing in it is trusted.
template <class Visit>
void for_each_link(SafeMemory& memory, Visit visit) {
  std::optional<link_map> link = memory.read<link_map>(first_link);
  for (std::uint32_t seen = 0; link && seen < 2 * most_modules; ++seen) {
    visit(*link);
    link = memory.read<link_map>(reinterpret_cast<Address>(link->l_next));
  }
}

const Module* discover(Address address, SafeMemory& memory) {
  link_map nearest{};
  for_each_link(memory, [&](const link_map& link) {
    if (link.l_addr <= address && link.l_addr > nearest.l_addr) nearest = link;
  });
  const auto header = memory.read<ElfW(Ehdr)>(nearest.l_addr);
  if (!header || std::memcmp(header->e_ident, ELFMAG, SELFMAG) != 0) return nullptr;
  return add_module({.bias = nearest.l_addr,
                     .name = reinterpret_cast<Address>(nearest.l_name),
                     .headers = nearest.l_addr + header->e_phoff,
                     .header_count = header->e_phnum,
                     .can_be_unloaded = true},
                    address, memory);
}

std::uint32_t known_modules() { return std::min(module_count.load(), most_modules); }

}  // namespace

void find_program_module() {
  link_map* link = nullptr;
  ::dlinfo(::dlopen(nullptr, RTLD_LAZY), RTLD_DI_LINKMAP, &link);
  first_link = reinterpret_cast<Address>(link);
  ::dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t, void*) {
        SafeMemory memory;
        add_module({.bias = info->dlpi_addr,
                    .name = reinterpret_cast<Address>(info->dlpi_name),
                    .headers = reinterpret_cast<Address>(info->dlpi_phdr),
                    .header_count = info->dlpi_phnum,
                    .can_be_unloaded = false},
                   0, memory);
        return 1;  // the program comes first
      },
      nullptr);
}

const Module* module_at(Address address, SafeMemory& memory) {
  for (std::uint32_t number = 0, count = known_modules(); number < count; ++number) {
    const Address size = ranges[number].size.load(std::memory_order_acquire);
    if (address - ranges[number].start >= size) continue;
    const Module& module = modules[number];
    if (module.mark_at == 0 || memory.read<std::uint64_t>(module.mark_at) == module.mark) return &module;
    ranges[number].size = 0;
    ++unloaded_count;
  }
  return address == 0 ? nullptr : discover(address, memory);
}

bool has_library(std::string_view part_of_name) {
  SafeMemory memory;
  bool found = false;
  for_each_link(memory, [&](const link_map& link) {
    std::array<char, 1024> name{};
    copy_text(reinterpret_cast<Address>(link.l_name), name.data(), name.end(), memory);
    found = found || std::string_view(name.data()).find(part_of_name) != std::string_view::npos;
  });
  return found;
}

void write_modules(runtime::PartFile& out) {
  out << R"("modules":[)";
  for (std::uint32_t number = 0, count = known_modules(); number < count; ++number) {
    write_text(out << (number == 0 ? "[" : ",["), modules[number].path.data());
    out << ",\"" << modules[number].stamp.data() << "\"]";
  }
  out << "]";
}

}  // namespace rankfit::collectors
