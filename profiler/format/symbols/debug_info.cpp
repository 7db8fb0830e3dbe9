#include "profiler/format/symbols/debug_info.hpp"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <map>
#include <memory>
#include <set>

#include "profiler/format/symbols/demangle.hpp"

namespace rankfit {
namespace {

const char* text_of(Dwarf_Die& entry, unsigned attribute) {
  Dwarf_Attribute found;
  return ::dwarf_formstring(::dwarf_attr_integrate(&entry, attribute, &found));
}

Dwarf_Word number_of(Dwarf_Die& entry, unsigned attribute) {
  Dwarf_Attribute found;
  Dwarf_Word number = 0;
  ::dwarf_formudata(::dwarf_attr(&entry, attribute, &found), &number);
  return number;
}

std::string name_of(Dwarf_Die& function) {
  const char* linked = text_of(function, DW_AT_linkage_name);
  const char* plain = text_of(function, DW_AT_name);
  return linked != nullptr && (plain == nullptr || std::string_view(linked).starts_with("_Z"))
             ? demangled(linked)
         : plain != nullptr ? plain
                            : "";
}

template <class Visit>
void for_each_child(Dwarf_Die& parent, Visit visit) {
  Dwarf_Die child;
  for (int end = ::dwarf_child(&parent, &child); end == 0; end = ::dwarf_siblingof(&child, &child))
    visit(child);
}

/// Entries by the code that they describe.
class RangeIndex {
 public:
  void add(Dwarf_Die& entry) {
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    for (std::ptrdiff_t at = 0; (at = ::dwarf_ranges(&entry, at, &base, &start, &end)) > 0;) {
      if (start > 1 && start < end)
        ranges_[start] = {end, entry};  // the linker moves discarded code to 0 or 1
    }
  }

  Dwarf_Die* find(Dwarf_Addr address) {
    auto range = ranges_.upper_bound(address);
    return range != ranges_.begin() && address < (--range)->second.first ? &range->second.second : nullptr;
  }

 private:
  std::map<Dwarf_Addr, std::pair<Dwarf_Addr, Dwarf_Die>> ranges_;
};

/// libdw's own search for scopes reads a whole unit for each address, and needs a table that Clang does not
/// write.
class SourceIndex {
 public:
  explicit SourceIndex(Dwfl_Module* module) {
    for (Dwarf_Die* unit = nullptr; (unit = ::dwfl_module_nextcu(module, unit, &bias_)) != nullptr;) {
      units_.add(*unit);
      if (const char* name = text_of(*unit, DW_AT_name)) folders_of_files_[name].insert(folder_of(*unit));
    }
  }

  std::vector<SourceLine> lines_at(Dwarf_Addr address) {
    Dwarf_Die* unit = units_.find(address -= bias_);
    if (unit == nullptr) return {};
    const auto [functions, is_new] = functions_.try_emplace(::dwarf_dieoffset(unit));
    if (is_new) add_functions(*unit, functions->second);
    std::vector<SourceLine> lines(1);
    if (Dwarf_Die* function = functions->second.find(address)) {
      lines.back().function = name_of(*function);
      add_inlined(*unit, *function, address, lines);
    }
    int number = 0;
    if (Dwarf_Line* line = ::dwarf_getsrc_die(unit, address); ::dwarf_lineno(line, &number) == 0)
      place(lines.back(), *unit, ::dwarf_linesrc(line, nullptr, nullptr), number);
    return lines;
  }

 private:
  static void add_functions(Dwarf_Die& parent, RangeIndex& functions) {
    for_each_child(parent, [&](Dwarf_Die& child) {
      if (::dwarf_tag(&child) == DW_TAG_subprogram) functions.add(child);
      add_functions(child, functions);
    });
  }

  static std::string folder_of(Dwarf_Die& unit) {
    const char* folder = text_of(unit, DW_AT_comp_dir);
    return fmt::format("{}/", folder != nullptr ? folder : "");
  }

  /// A file is named as the compiler was given it, unless another folder has one of that name.
  void place(SourceLine& line, Dwarf_Die& unit, const char* file, Dwarf_Word number) const {
    if (file == nullptr || number == 0) return;
    const std::string prefix = folder_of(unit);
    line.file = prefix.size() > 2 && std::string_view(file).starts_with(prefix) ? file + prefix.size() : file;
    if (const auto folders = folders_of_files_.find(line.file);
        folders != folders_of_files_.end() && folders->second.size() > 1)
      line.file = std::filesystem::path(prefix) / line.file;
    line.file = std::filesystem::path(line.file).lexically_normal();
    line.line = static_cast<std::uint32_t>(number);
  }

  void add_inlined(Dwarf_Die& unit, Dwarf_Die& scope, Dwarf_Addr address,
                   std::vector<SourceLine>& lines) const {
    bool is_found = false;
    for_each_child(scope, [&](Dwarf_Die& child) {
      if (is_found || ::dwarf_tag(&child) == DW_TAG_subprogram || ::dwarf_haspc(&child, address) != 1) return;
      is_found = true;
      if (Dwarf_Files* files = nullptr; ::dwarf_tag(&child) == DW_TAG_inlined_subroutine) {
        if (::dwarf_getsrcfiles(&unit, &files, nullptr) == 0) {
          place(lines.back(), unit,
                ::dwarf_filesrc(files, number_of(child, DW_AT_call_file), nullptr, nullptr),
                number_of(child, DW_AT_call_line));
        }
        lines.push_back({name_of(child), "", 0});
      }
      add_inlined(unit, child, address, lines);
    });
  }

  Dwarf_Addr bias_ = 0;
  RangeIndex units_;
  std::map<std::string, std::set<std::string>> folders_of_files_;
  std::map<Dwarf_Off, RangeIndex> functions_;
};

/// Even a stripped file lists where its functions start, for unwinding.
std::vector<std::uint64_t> function_starts(Elf* file) {
  constexpr std::string_view usual_encodings = "\x01\x1b\x03\x3b";
  constexpr std::size_t header_words = 3;
  std::vector<std::uint64_t> starts;
  GElf_Phdr segment;
  for (int i = 0; ::gelf_getphdr(file, i, &segment) != nullptr; ++i) {
    const Elf_Data* index = segment.p_type == PT_GNU_EH_FRAME
                                ? ::elf_getdata_rawchunk(file, static_cast<std::int64_t>(segment.p_offset),
                                                         segment.p_filesz, ELF_T_SWORD)
                                : nullptr;
    if (index == nullptr ||
        !std::string_view(static_cast<char*>(index->d_buf), index->d_size).starts_with(usual_encodings))
      continue;
    const std::span words(static_cast<const std::int32_t*>(index->d_buf),
                          index->d_size / sizeof(std::int32_t));
    for (std::size_t at = header_words; at < words.size(); at += 2)
      starts.push_back(segment.p_vaddr + words[at]);
  }
  return starts;
}

std::string stamp_of(Dwfl_Module* module, const struct stat& file) {
  const unsigned char* id = nullptr;
  GElf_Addr where = 0;
  const int size = ::dwfl_module_build_id(module, &id, &where);
  if (size > 0) return fmt::format("{:02x}", fmt::join(id, id + size, ""));
  return fmt::format("{}-{}", file.st_size, file.st_mtim.tv_sec * 1'000'000'000 + file.st_mtim.tv_nsec);
}

}  // namespace

ResolvedOffsets resolve_offsets(const ModuleFile& file, std::span<const std::uint64_t> offsets) {
  // A compute node would wait for minutes for a server that it cannot reach.
  [[maybe_unused]] static const int has_no_servers = ::unsetenv("DEBUGINFOD_URLS");
  static constexpr Dwfl_Callbacks callbacks{nullptr, ::dwfl_standard_find_debuginfo,
                                            ::dwfl_offline_section_address, nullptr};
  ResolvedOffsets resolved{"", std::vector<std::vector<SourceLine>>(offsets.size())};
  if (!file.path.starts_with('/')) return resolved;  // the kernel's own code
  struct stat status {};
  const std::unique_ptr<Dwfl, void (*)(Dwfl*)> session(::dwfl_begin(&callbacks), ::dwfl_end);
  Dwfl_Module* module = ::stat(file.path.c_str(), &status) == 0 && S_ISREG(status.st_mode)
                            ? ::dwfl_report_elf(session.get(), "", file.path.c_str(), -1, 0, true)
                            : nullptr;
  ::dwfl_report_end(session.get(), nullptr, nullptr);
  GElf_Addr bias = 0;
  Elf* elf = module != nullptr ? ::dwfl_module_getelf(module, &bias) : nullptr;
  if (elf == nullptr) return resolved.fault = "it cannot be read here", resolved;
  if (stamp_of(module, status) != file.stamp)
    return resolved.fault = "it has been rebuilt since the run", resolved;

  SourceIndex sources(module);
  const std::vector<std::uint64_t> starts = function_starts(elf);
  std::map<std::uint64_t, std::string> names;  // by start, as a search of the symbols reads them all
  for (std::size_t i = 0; i < offsets.size(); ++i) {
    std::vector<SourceLine>& lines = resolved.lines[i] = sources.lines_at(offsets[i] + bias);
    if (lines.empty()) lines.emplace_back();
    if (!lines.front().function.empty()) continue;
    const auto after = std::ranges::upper_bound(starts, offsets[i]);
    const std::uint64_t start = after == starts.begin() ? offsets[i] : *(after - 1);
    GElf_Off within = 0;
    GElf_Sym symbol;
    const auto [name, is_new] = names.try_emplace(start);
    if (is_new) {
      const char* found =
          ::dwfl_module_addrinfo(module, start + bias, &within, &symbol, nullptr, nullptr, nullptr);
      name->second =
          found != nullptr && within < symbol.st_size
              ? demangled(found)
              : fmt::format("{}+{:#x}", std::filesystem::path(file.path).filename().string(), start);
    }
    lines.front().function = name->second;
  }
  return resolved;
}

}  // namespace rankfit
