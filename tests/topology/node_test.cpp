#include "tests/support/generators.hpp"
#include "tests/support/sandbox.hpp"
#include "topology/machine_file.hpp"
#include "topology/node/hwloc_node.hpp"
#include "topology/node/nearest_devices.hpp"

namespace rankfit::test {
namespace {

/// The sample has two packages, each with two performance cores, an efficiency core, a GPU and an adapter.
/// CPU 9 is disallowed, the GPUs are not in the packages' order, and a third adapter is down.
class Nodes : public Sandbox {
 protected:
  const std::string sample = source_file("tests/data/gpu-node.xml");
};

std::vector<std::vector<std::uint32_t>> cores_of_slots(const Machine& machine) {
  std::vector<std::vector<std::uint32_t>> cores;
  for (Slot slot; slot.value < machine.slots(); ++slot.value) cores.push_back(machine.cores(slot));
  return cores;
}

TEST_F(Nodes, XmlGivesCpusMemoryAndDevices) {
  const Node node = load_node(sample, {});
  EXPECT_EQ(node.core_count(), 6);
  EXPECT_THAT(node.cores[0].cpus, ElementsAre(OsCpu(0), OsCpu(6)));
  EXPECT_THAT(node.cores[4].cpus, ElementsAre(OsCpu(4)));
  EXPECT_EQ(node.memory_bytes, 8'000'000'000);
  ASSERT_EQ(node.gpus.size(), 2);
  EXPECT_THAT(node.gpus[0].near_cores, ElementsAre(3, 4, 5));
  EXPECT_EQ(node.gpus[1].settings.at("CUDA_VISIBLE_DEVICES"), "1");
  EXPECT_EQ(node.gpus[1].address, "0000:8a:00.0");
  const Node stored = *read_machine_file(source_file("tests/formats/v2.machine.json")).nodes.default_node();
  EXPECT_TRUE(stored.is_like({node.cores, node.levels, node.gpus, node.nics, node.memory_bytes}));
  EXPECT_EQ(stored.memory_bytes, node.memory_bytes);
  EXPECT_EQ(load_node("package:2 numa:1 core:2", {}).memory_bytes, 0) << "hwloc's made-up size is no limit";
  EXPECT_EQ(load_node("package:2 numa:1(memory=3000) core:2", {}).memory_bytes, 6000);
}

TEST_F(Nodes, EachPartitionOrTileOfACardIsAGpu) {
  const auto gpus = [](const std::string& file, const char* variable) {
    std::string text;
    for (const Device& gpu : load_node(file, {}).gpus)
      text += gpu.settings.at(variable) + "@" + std::to_string(gpu.near_cores.front()) + " ";
    return text;
  };
  EXPECT_EQ(gpus(source_file("tests/data/gpu-partitions.xml"), "ROCR_VISIBLE_DEVICES"),
            "0@0 1@0 2@0 3@3 4@3 5@3 ");
  EXPECT_EQ(gpus(source_file("tests/data/gpu-tiles.xml"), "ZE_AFFINITY_MASK"), "0@0 1@0 2@2 3@2 ");
  run("sed '/name=\"ze.\\../d; s/name=\"ze/name=\"card/' " + source_path("tests/data/gpu-tiles.xml") +
      " >bare.xml");
  EXPECT_EQ(gpus("bare.xml", "ZE_AFFINITY_MASK"), "0@0 1@0 2@2 3@2 ")
      << "hwloc lacks its plugin for Level Zero";
}

TEST_F(Nodes, XmlThatIsTooNewIsRefusedWithTheRemedy) {
  std::string text = read(sample);
  text.replace(text.find("\"2.0\""), 5, "\"9.0\"");
  EXPECT_THAT(refusal([&] { load_node(write("new.xml", text), {}); }),
              AllOf(HasSubstr("new.xml:3: XML version '9.0'"), HasSubstr("--export-xml-flags v2")));
}

TEST_F(Nodes, AnObjectWithoutItsSetsIsRefusedBeforeHwlocCrashes) {
  const std::string whole = read(sample);
  const std::string set = R"(complete_cpuset="0x41")";
  for (const char* other : {"", R"(complete_cpuset="")"}) {
    write("node.xml", std::string(whole).replace(whole.find(set), set.size(), other));
    EXPECT_THAT(refusal([] { load_node("node.xml", {}); }), HasSubstr("node.xml:7: a set of CPUs"));
  }
}

TEST_F(Nodes, EfficiencyCoresAreTakenLast) {
  EXPECT_THAT(cores_of_slots(cluster(sample, "a:4")),
              ElementsAre(ElementsAre(0), ElementsAre(1), ElementsAre(3), ElementsAre(4)));
}

TEST_F(Nodes, SlotsKeepInsideADomainWhereTheRanksFit) {
  const std::string node = "package:2 numa:1 core:3";
  EXPECT_THAT(cores_of_slots(cluster(node, "a:2", 2)), ElementsAre(ElementsAre(0, 1), ElementsAre(3, 4)));
  EXPECT_THAT(cores_of_slots(cluster(node, "a:3", 2)),
              ElementsAre(ElementsAre(0, 1), ElementsAre(2, 3), ElementsAre(4, 5)));
}

TEST_F(Nodes, AJobsShareKeepsItsCoreNumbers) {
  MachineDescription description;
  description.hosts = parse_hosts("a", {});
  description.nodes.set_default(load_node(sample, {}).restricted_to(std::vector<std::uint32_t>{1, 5, 8}));
  const Machine machine(parts_of(description));
  EXPECT_THAT(cores_of_slots(machine), ElementsAre(ElementsAre(1), ElementsAre(3), ElementsAre(5)));
  EXPECT_THAT(machine.cpus(Slot(1)), ElementsAre(8));
  EXPECT_LT(machine.distance(Slot(1), Slot(2)), machine.distance(Slot(0), Slot(1)));
}

TEST_F(Nodes, EachKeepsItsDistancesBesideOtherShapes) {
  const std::vector<std::string> shapes{"core:3", "package:2 numa:2 l3:2 core:2", "package:2 core:2",
                                        "l3:2 l2:2 core:2"};
  MachineDescription description;
  description.hosts = parse_hosts("n[0-3]", {});
  for (std::size_t i = 0; i < shapes.size(); ++i)
    description.nodes.set({&description.hosts->at(i).name, 1}, load_node(shapes[i], {}));
  const Machine mixed(parts_of(description));
  for (std::uint32_t host = 0; host < shapes.size(); ++host) {
    const Machine alone = cluster(shapes[host], "a");
    const SlotRange slots = mixed.slots_of_host(host);
    ASSERT_EQ(slots.size(), alone.slots());
    for (std::uint32_t i = 0; i < slots.size(); ++i)
      EXPECT_EQ(mixed.distance(Slot(slots.begin), Slot(slots.begin + i)), alone.distance(Slot(0), Slot(i)))
          << shapes[host];
  }
}

/// Slots 0 to 2 are in the first package, with cuda1 and mlx5_0. The others are with cuda0 and mlx5_1.
class DeviceSharing : public Nodes {
 protected:
  std::vector<std::string> gpus_of(const std::vector<Slot>& slots) const {
    return given(slots, &Node::gpus, false);
  }
  std::vector<std::string> nics_of(const std::vector<Slot>& slots) const {
    return given(slots, &Node::nics, true);
  }

 private:
  std::vector<std::string> given(const std::vector<Slot>& slots, std::vector<Device> Node::*devices,
                                 bool is_nic) const {
    std::vector<std::string> names;
    NearestDevices nearest(machine_, devices, is_nic);
    for (const Device* device : nearest.of(slots)) names.push_back(device->name);
    return names;
  }

  const Machine machine_ = cluster(sample, "a");
};

TEST_F(DeviceSharing, RanksShareTheGpuOfTheirPackage) {
  EXPECT_THAT(gpus_of({Slot(0), Slot(1), Slot(3), Slot(4)}), ElementsAre("cuda1", "cuda1", "cuda0", "cuda0"));
}

TEST_F(DeviceSharing, AFarGpuIsUsedRatherThanLeftIdle) {
  EXPECT_THAT(gpus_of({Slot(0), Slot(1)}), ElementsAre("cuda1", "cuda0"));
}

TEST_F(DeviceSharing, RanksKeepTheNearAdapterHoweverManyShareIt) {
  EXPECT_THAT(nics_of({Slot(0), Slot(3), Slot(4), Slot(5)}),
              ElementsAre("mlx5_0", "mlx5_1", "mlx5_1", "mlx5_1"));
}

}  // namespace
}  // namespace rankfit::test
