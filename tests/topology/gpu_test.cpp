#include <fmt/format.h>

#include <sstream>

#include "tests/support/sandbox.hpp"
#include "topology/machine_file.hpp"
#include "topology/node/gpu_topology.hpp"
#include "topology/node/hwloc_node.hpp"

namespace rankfit::test {
namespace {

class GpuLinks : public Sandbox {
 protected:
  static Node with_topology(const std::string& text, const std::string& node = "package:2 core:2") {
    LineReader lines("topo", text);
    return read_gpu_topology(lines).added_to(load_node(node, {}));
  }
  static std::string sample(const std::string& name) { return read(source_file("tests/data/gpus/" + name)); }

  static std::string replaced(std::string text, std::string_view old, std::string_view fresh) {
    for (std::size_t at = 0; (at = text.find(old, at)) != std::string::npos; at += fresh.size())
      text.replace(at, old.size(), fresh);
    return text;
  }

  /// A node of one core with these cards, and a matrix among the objects whose indices count from 100.
  static Node with_matrix(const std::vector<std::string>& cards, const std::string& name,
                          const std::string& types, const std::string& values) {
    const std::string sets =
        R"(os_index="0" cpuset="0x1" complete_cpuset="0x1" nodeset="0x1" complete_nodeset="0x1")";
    std::string xml = fmt::format(
        R"(<topology version="2.0"><object type="Machine" {0} allowed_cpuset="0x1" allowed_nodeset="0x1" gp_index="1">
      <object type="NUMANode" {0} gp_index="2"/><object type="PU" {0} gp_index="3"/>)",
        sets);
    for (const std::string& card : cards) xml += card;
    std::string indices;
    std::size_t count = 0;
    for (const char type : types)
      indices += fmt::format("{}:{} ", type == 'p' ? "PCIDev" : "OSDev", 100 + count++);
    return node_from_xml(
        xml +
            fmt::format(
                R"(</object><distances2hetero nbobjs="{}" kind="25" name="{}"><indexes length="{}">{}</indexes>
      <u64values length="{}">{}</u64values></distances2hetero></topology>)",
                count, name, indices.size(), indices, values.size(), values),
        {"xml"});
  }

  static std::string nvidia_card(int number) {
    return fmt::format(
        R"(<object type="PCIDev" gp_index="{}" pci_busid="0000:0{}:00.0" pci_type="0302 [10de:0001] [0000:0000] 00">
      <object type="OSDev" gp_index="{}" name="nvml{}" osdev_type="1"/></object>)",
        50 + number, number + 1, 100 + number, number);
  }

  const std::vector<GpuLink> links_{{0, 1, 25e9}, {0, 2, 25e9}, {0, 3, 50e9}, {1, 2, 50e9}, {2, 3, 25e9}};
};

TEST_F(GpuLinks, BothToolsGiveTheSameNode) {
  for (const char* file : {"nvidia-smi.txt", "nccl.xml"}) {
    const Node node = with_topology(sample(file));
    EXPECT_EQ(node.gpu_links, links_) << file;
    EXPECT_THAT(node.gpus.at(2).near_cores, ElementsAre(2, 3));
    EXPECT_EQ(node.gpus.at(2).settings.at("CUDA_VISIBLE_DEVICES"), "2");
    EXPECT_EQ(node.nics.at(1).name, "mlx5_3");
    EXPECT_THAT(node.nics.at(1).near_cores, ElementsAre(2, 3));
  }
}

TEST_F(GpuLinks, ATableIsReadAsItIsPasted) {
  const std::string plain = replaced(replaced(sample("nvidia-smi.txt"), "\033[4m", ""), "\033[0m", "");
  for (const std::string& text :
       {"Our node, with GPU0 first\n$ nvidia-smi topo -m\n\n" + plain, replaced(plain, "\t", "    "),
        replaced(plain, "\n", "\r\n"), replaced(plain, "\t", ";"), plain + plain,
        "0: " + replaced(plain, "\n", "\n0: "), replaced(plain, "\t", "\xc2\xa0"),
        replaced(plain, "NV1", "\033[1;32mNV1\033[m"), replaced(replaced(plain, "NV", "nv"), "GPU", "gpu")})
    EXPECT_EQ(with_topology(text).gpu_links, links_) << text;
}

TEST_F(GpuLinks, BadFilesNameTheirLine) {
  const auto fault = [&](const std::string& text) { return refusal([&] { with_topology(text); }); };
  const std::string table = sample("nvidia-smi.txt");
  EXPECT_THAT(fault(replaced(table, "PHB\tSYS\t0", "PHP\tSYS\t0")),
              HasSubstr("topo:3: 'php' is no kind of connection"));
  EXPECT_THAT(fault(replaced(table, "GPU1\tNV1", "GPU1")),
              HasSubstr("topo:3: this is not the whole row of GPU1"));
  EXPECT_THAT(fault(table.substr(0, table.find("GPU3\tNV2"))), HasSubstr("lacks the row of gpu3"));
  EXPECT_THAT(fault(table.substr(table.find('\n'))), HasSubstr("no heading"));
  EXPECT_THAT(fault(table + replaced(table, "NV2", "NV4")), HasSubstr("differs from the one before"));
  EXPECT_THAT(fault(replaced(table, "GPU1\tNV1", "GPU1\tNV3")),
              HasSubstr("topo:3: GPU1 has 'nv3' to GPU0, but"));
  EXPECT_THAT(refusal([&] { with_topology(table, "core:2"); }),
              HasSubstr("is near CPU 2, which the node lacks"));
  const std::string xml = sample("nccl.xml");
  EXPECT_THAT(fault(replaced(xml, "dev=\"3\" sm", "dev=\"7\" sm")),
              HasSubstr("only some of its node's GPUs"));
  EXPECT_THAT(fault(xml.substr(0, 600)), HasSubstr("the XML is damaged"));
  EXPECT_THAT(fault(replaced(xml, "c0c", "c0x")), HasSubstr("topo:24: '00000c0x' is not part of a mask"));
  EXPECT_THAT(refusal([&] { with_topology(xml, source_file("tests/data/gpu-node.xml")); }),
              HasSubstr("it has 4 GPUs, and the node has 2"));
  EXPECT_THAT(refusal([&] { load_node(source_file("tests/data/gpus/nccl.xml"), {}); }),
              HasSubstr("give it with --gpu-topology"));
}

TEST_F(GpuLinks, SwitchesJoinAllPairs) {
  const Node by_nccl = with_topology(replaced(sample("nccl.xml"), "0x068001", "0x068000"));
  EXPECT_EQ(by_nccl.bandwidth_between(1, 3), 50e9);
  const auto port = [](int number) {
    return fmt::format(
        R"(<object type="PCIDev" gp_index="{}" subtype="NVSwitch" pci_busid="0000:1{}:00.0" pci_type="0680 [10de:0002] [0000:0000] 00"/>)",
        100 + number, number);
  };
  const Node by_hwloc =
      with_matrix({nvidia_card(0), nvidia_card(1), port(2), port(3)}, "NVLinkBandwidth", "oopp",
                  "1000000 0 50000 25000 0 1000000 50000 25000 50000 50000 1000000 0 25000 25000 0 1000000 ");
  EXPECT_EQ(by_hwloc.gpu_links, (std::vector<GpuLink>{{0, 1, 75e9}}));
}

TEST_F(GpuLinks, HwlocsMatricesAreReadForCardsAndTiles) {
  EXPECT_EQ(with_matrix({nvidia_card(0), nvidia_card(1), nvidia_card(2)}, "NVLinkBandwidth", "ooo",
                        "1000000 50000 0 50000 1000000 25000 0 25000 1000000 ")
                .gpu_links,
            (std::vector<GpuLink>{{0, 1, 50e9}, {1, 2, 25e9}}));
  const auto intel_card = [](int number) {
    return fmt::format(
        R"(<object type="PCIDev" gp_index="{1}" pci_busid="0000:0{0}:00.0" pci_type="0380 [8086:0bd6] [0000:0000] 00">
      <object type="OSDev" gp_index="{2}" name="ze{0}" osdev_type="5"><object type="OSDev" gp_index="{3}" name="ze{0}.0" osdev_type="5"/>
      <object type="OSDev" gp_index="{4}" name="ze{0}.1" osdev_type="5"/></object></object>)",
        number, 50 + number, 60 + number, 100 + 2 * number, 101 + 2 * number);
  };
  EXPECT_EQ(with_matrix({intel_card(0), intel_card(1)}, "XeLinkBandwidth", "oooo",
                        "1000000 0 0 20000 0 1000000 20000 0 0 20000 1000000 0 20000 0 0 1000000 ")
                .gpu_links,
            (std::vector<GpuLink>{{0, 1, 40e9}, {0, 3, 20e9}, {1, 2, 20e9}, {2, 3, 40e9}}));
}

TEST_F(GpuLinks, ASavedMachineKeepsThem) {
  const MachineDescription stored = read_machine_file(source_file("tests/formats/v2.gpus.machine.json"));
  EXPECT_EQ(stored.nodes.default_node()->gpu_links, links_);
  EXPECT_EQ(stored.nodes.default_node()->gpu_at("0000:8a:00.0"), 2);
  std::ostringstream out;
  write_machine_file(out, stored);
  EXPECT_EQ(*read_machine_file(write("again.json", out.str())).nodes.default_node(),
            *stored.nodes.default_node());
}

}  // namespace
}  // namespace rankfit::test
