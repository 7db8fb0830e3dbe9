#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <regex>

#include "core/text.hpp"
#include "topology/node/devices.hpp"
#include "topology/node/gpu_topology.hpp"

namespace rankfit {
namespace {

constexpr std::string_view table_remedy = "save all that 'nvidia-smi topo -m' prints";

/// The ways over PCIe, the shortest first.
constexpr std::array pcie_paths{"pix", "pxb", "phb", "node", "sys", "soc"};

/// In lower case, without the codes that underline or colour, and without the task's number that 'srun -l'
/// puts first. A comma within a list of CPUs parts no cells.
std::vector<std::string> cells_of(std::string_view line) {
  constexpr std::size_t longest_line = 1 << 14;
  static const std::regex decoration("\033?\\[[0-9;]{0,20}m|\xc2\xa0|^[0-9]{1,9}:");
  static const std::regex loose_comma(", {1,4}(?=[0-9])");
  const std::string plain = std::regex_replace(
      std::regex_replace(lowercase(line.substr(0, longest_line)), decoration, " "), loose_comma, ",");
  const std::vector<std::string_view> cells = words(plain, " \t|;\"");
  return {cells.begin(), cells.end()};
}

class NvidiaSmiReader {
 public:
  explicit NvidiaSmiReader(LineReader& lines) : lines_(lines) {}

  Node read() && {
    while (const auto line = lines_.next()) {
      const std::vector<std::string> cells = cells_of(*line);
      if (cells.empty()) continue;
      if (columns_.empty() && cells.front() == "gpu0") {
        read_heading(cells);
      } else if (const auto earlier =
                     std::ranges::find(rows_, cells.front(), [](const auto& row) { return row.front(); });
                 earlier != rows_.end()) {
        if (cells != *earlier && cells != heading_)
          lines_.fail("this table differs from the one before it", "keep only that of one node");
      } else if (node_.gpus.size() < gpus_ && cells.front().starts_with("gpu")) {
        if (cells != heading_) read_row(cells);
      } else if (cells.size() == 2 && cells.front().ends_with(':')) {
        names_[cells.front().substr(0, cells.front().size() - 1)] = cells.back();
      }
    }
    if (node_.gpus.size() < gpus_ || columns_.empty())
      lines_.fail(columns_.empty() ? "the table has no heading"
                                   : "the table lacks the row of " + columns_[node_.gpus.size()],
                  table_remedy);
    for (std::size_t column = gpus_; column < columns_.size(); ++column) add_adapter(column);
    return std::move(node_);
  }

 private:
  void read_heading(const std::vector<std::string>& cells) {
    heading_ = cells;
    columns_.assign(cells.begin(), std::ranges::find(cells, "cpu"));
    if (columns_.size() > max_devices_per_node)
      lines_.fail("there are too many devices for one node", table_remedy);
    while (gpus_ < columns_.size() && columns_[gpus_] == fmt::format("gpu{}", gpus_)) ++gpus_;
    if (gpus_ < columns_.size() && (columns_[gpus_] == "x" || columns_[gpus_].starts_with("gpu")))
      lines_.fail("the table has no heading with the GPUs in order", table_remedy);
  }

  void read_row(const std::vector<std::string>& cells) {
    const auto row = static_cast<std::uint32_t>(node_.gpus.size());
    if (cells.front() != columns_[row] || cells.size() <= columns_.size() || cells[row + 1] != "x")
      lines_.fail(fmt::format("this is not the whole row of GPU{}", row), table_remedy);
    std::vector<std::ptrdiff_t>& lengths = path_lengths_.emplace_back();
    for (std::uint32_t column = 0; column < columns_.size(); ++column) {
      const std::string& cell = cells[column + 1];
      const bool is_link = cell.starts_with("nv") && column < gpus_;
      if (is_link)
        node_.link_gpus(
            row, column,
            nvlink_bandwidth * parse_number(cell.substr(2), 1, most_links, "count of links", lines_.where()));
      lengths.push_back(std::ranges::find(pcie_paths, cell) - pcie_paths.begin());
      if (!is_link && column != row && lengths.back() == std::ssize(pcie_paths))
        lines_.fail(quote(cell) + " is no kind of connection", table_remedy);
      if (column < row && cell != rows_[column][row + 1])
        lines_.fail(fmt::format("GPU{0} has {1} to GPU{2}, but GPU{2} has {3} to GPU{0}", row, quote(cell),
                                column, quote(rows_[column][row + 1])),
                    table_remedy);
    }
    rows_.push_back(cells);
    Device& gpu = node_.gpus.emplace_back(gpu_of(GpuMaker::nvidia, row));
    if (const std::size_t cpus = columns_.size() + 1; cpus < cells.size() && cells[cpus] != "n/a")
      gpu.near_cores = parse_ranges(cells[cpus], max_cpus_per_node, "CPU", lines_.where());
    std::ranges::sort(gpu.near_cores);
  }

  /// It is near the CPUs of its nearest GPU. The table does not say whether its port is up, so it is not
  /// selected.
  void add_adapter(std::size_t column) {
    const auto nearest =
        std::ranges::min_element(path_lengths_, {}, [&](const auto& row) { return row[column]; });
    const bool is_far =
        (*nearest)[column] >= std::ranges::find(pcie_paths, std::string_view("sys")) - pcie_paths.begin();
    node_.nics.push_back(
        {names_.try_emplace(columns_[column], columns_[column]).first->second,
         is_far ? std::vector<std::uint32_t>() : node_.gpus[nearest - path_lengths_.begin()].near_cores,
         {}});
  }

  LineReader& lines_;
  std::vector<std::string> heading_;
  std::vector<std::vector<std::string>> rows_;  // of the GPUs
  std::vector<std::string> columns_;            // the GPUs, and then the adapters
  std::size_t gpus_ = 0;
  std::vector<std::vector<std::ptrdiff_t>> path_lengths_;  // by GPU and column
  std::map<std::string, std::string> names_;               // of the adapters, by the legend
  Node node_;
};

}  // namespace

GpuTopology read_nvidia_smi_topology(LineReader& lines) {
  return {lines.path(), NvidiaSmiReader(lines).read()};
}

}  // namespace rankfit
