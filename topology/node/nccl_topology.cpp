#include <fmt/format.h>
#include <pugixml.hpp>

#include <algorithm>
#include <charconv>
#include <map>

#include "core/text.hpp"
#include "topology/node/devices.hpp"
#include "topology/node/gpu_topology.hpp"

namespace rankfit {
namespace {

/// system > cpu > pci > ... > pci, which is a GPU or an adapter by its class.
class NcclTopologyReader {
 public:
  explicit NcclTopologyReader(LineReader& lines)
      : path_(lines.path()), text_(lines.rest(max_description_bytes)) {
    if (const pugi::xml_parse_result result = document_.load_buffer(text_.data(), text_.size()); !result)
      fail(result.offset, "the XML is damaged: " + lowercase(result.description()));
  }

  GpuTopology read() && {
    for (const pugi::xml_node cpu : document_.child("system").children("cpu")) read_cpu(cpu);
    for (const auto& [address, card] : gpus_) {
      const bool is_amd = !card.element.child("gpu").attribute("gcn").empty() ||
                          card.element.attribute("vendor").as_uint() == 0x1002 ||
                          has_class(card.element, "0x0380");
      add(gpu_of(is_amd ? GpuMaker::amd : GpuMaker::nvidia, node_.gpus.size()), address, card, node_.gpus);
    }
    for (const auto& [address, card] : nics_) {
      // Before NCCL has filled a site's file in, an adapter has no name to select it by.
      const pugi::xml_node net = card.element.child("nic").child("net");
      const std::string name = net.attribute("name").as_string(address.c_str());
      const int port = net.attribute("port").as_int();
      add(port > 0 ? fabric_adapter(name, port) : Device{name, {}, {}}, address, card, node_.nics);
    }
    read_links();
    const bool lacks_gpus = std::ranges::any_of(gpus_, [&](const auto& entry) {
      return entry.second.element.child("gpu").attribute("dev").as_uint() >= gpus_.size();
    });
    return {path_, std::move(node_), lacks_gpus};
  }

 private:
  struct Card {
    pugi::xml_node element;
    std::vector<std::uint32_t> near_cpus;
  };

  Where where_at(std::ptrdiff_t offset) const {
    const std::string_view before = std::string_view(text_).substr(0, std::max<std::ptrdiff_t>(0, offset));
    return {path_, 1 + static_cast<std::size_t>(std::ranges::count(before, '\n'))};
  }

  [[noreturn]] void fail(std::ptrdiff_t offset, const std::string& cause) const {
    throw InputError(where_at(offset), cause, "have NCCL write it again, with NCCL_TOPO_DUMP_FILE");
  }

  static bool has_class(pugi::xml_node element, std::string_view start, const char* key = "class") {
    return lowercase(element.attribute(key).value()).starts_with(start);
  }

  static void add(Device device, const std::string& address, const Card& card, std::vector<Device>& devices) {
    device.address = address;
    device.near_cores = card.near_cpus;
    devices.push_back(std::move(device));
  }

  /// The mask is in words of 32 bits, the highest first.
  std::vector<std::uint32_t> cpus_of(pugi::xml_node cpu) const {
    constexpr std::uint32_t bits = 32;
    const std::vector<std::string_view> mask = words(cpu.attribute("affinity").value(), ", ");
    if (mask.size() * bits > max_cpus_per_node) fail(cpu.offset_debug(), "the affinity has too many CPUs");
    std::vector<std::uint32_t> cpus;
    for (std::uint32_t i = 0; i < mask.size(); ++i) {
      const std::string_view text = mask[mask.size() - 1 - i];
      std::uint32_t word = 0;
      if (const auto [end, error] = std::from_chars(text.begin(), text.end(), word, 16);
          error != std::errc() || end != text.end())
        fail(cpu.offset_debug(), quote(text) + " is not part of a mask of CPUs");
      for (std::uint32_t bit = 0; bit < bits; ++bit) {
        if ((word >> bit & 1) != 0) cpus.push_back(i * bits + bit);
      }
    }
    return cpus;
  }

  void read_cpu(pugi::xml_node cpu) {
    const std::vector<std::uint32_t> cpus = cpus_of(cpu);
    for (std::vector open{cpu}; !open.empty();) {
      const pugi::xml_node parent = open.back();
      open.pop_back();
      for (const pugi::xml_node pci : parent.children("pci")) {
        open.push_back(pci);
        const bool is_gpu = has_class(pci, "0x03") || has_class(pci, "0x12");
        if (!is_gpu && !has_class(pci, "0x02")) continue;
        const std::string address = lowercase(pci.attribute("busid").value());
        std::map<std::string, Card>& cards = is_gpu ? gpus_ : nics_;
        if (!cards.try_emplace(address, Card{pci, cpus}).second)
          fail(pci.offset_debug(),
               fmt::format("the device {} stands twice, as in a file of several hosts", quote(address)));
        if (cards.size() > max_devices_per_node)
          fail(pci.offset_debug(), "there are too many devices for one node");
      }
    }
  }

  void read_links() {
    constexpr int first_with_double_links = 100;
    constexpr std::string_view switch_class = "0x068000";
    std::vector<double> to_switches(gpus_.size(), 0);
    std::uint32_t from = 0;
    for (const auto& entry : gpus_) {
      const pugi::xml_node gpu = entry.second.element.child("gpu");
      for (const pugi::xml_node link : gpu.children()) {
        const std::string_view kind = link.name();
        if (kind != "nvlink" && kind != "xgmi") continue;
        const std::optional<std::uint64_t> count = parse_digits(link.attribute("count").value());
        if (!count || *count > most_links)
          fail(link.offset_debug(), "the link's count is not a small number");
        const double each =
            kind == "xgmi"
                ? xgmi_bandwidth
                : nvlink_bandwidth * (gpu.attribute("sm").as_int() >= first_with_double_links ? 2 : 1);
        const double bandwidth = each * static_cast<double>(*count);
        if (const auto target = gpus_.find(lowercase(link.attribute("target").value()));
            target != gpus_.end())
          node_.link_gpus(from, static_cast<std::uint32_t>(std::distance(gpus_.begin(), target)), bandwidth);
        if (has_class(link, switch_class, "tclass")) to_switches[from] += bandwidth;
      }
      for (std::uint32_t earlier = 0; earlier < from; ++earlier)
        node_.link_gpus(earlier, from, std::min(to_switches[earlier], to_switches[from]));
      ++from;
    }
  }

  std::string path_;
  std::string text_;
  pugi::xml_document document_;
  std::map<std::string, Card> gpus_;  // by address
  std::map<std::string, Card> nics_;
  Node node_;
};

}  // namespace

GpuTopology read_nccl_topology(LineReader& lines) { return NcclTopologyReader(lines).read(); }

}  // namespace rankfit
