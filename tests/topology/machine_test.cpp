#include "tests/support/generators.hpp"
#include "tests/support/sandbox.hpp"
#include "topology/allocation/allocation.hpp"
#include "topology/allocation/host_list.hpp"
#include "topology/machine_file.hpp"

namespace rankfit::test {
namespace {

using Topology = Sandbox;

testing::Matcher<Host> host_with_slots(const std::string& name, std::uint32_t slots) {
  return AllOf(testing::Field("name", &Host::name, name),
               testing::Field("slots", &Host::slots, testing::Optional(slots)));
}

TEST_F(Topology, AHierarchyNumbersItsSlotsInnermostFirst) {
  const Machine machine = hierarchy("2:2:3:2", "1:10:100:200");
  EXPECT_EQ(machine.slots(), 24);
  EXPECT_EQ(machine.hosts().size(), 6);
  std::vector<std::uint32_t> distances;
  for (const std::uint32_t slot : {0, 1, 2, 3, 4, 11, 12})
    distances.push_back(machine.distance(Slot(0), Slot(slot)));
  EXPECT_THAT(distances, ElementsAre(0, 1, 10, 10, 100, 100, 200));
}

TEST_F(Topology, BadHierarchiesAreRefused) {
  EXPECT_THAT(refusal([] { hierarchy("8:0"); }), HasSubstr("--hierarchy: level size '0' is out of range"));
  EXPECT_THAT(refusal([] { hierarchy("8:two"); }), HasSubstr("level size 'two' is not a whole number"));
  EXPECT_THAT(refusal([] { hierarchy("8:2:4", "1:10"); }), HasSubstr("2 distances for 3 levels"));
  EXPECT_THAT(refusal([] { hierarchy("8:2", "1:-10"); }),
              HasSubstr("--distances: distance '-10' is negative"));
  EXPECT_THAT(refusal([] { hierarchy("65536:65536:65536"); }), HasSubstr("more than 33554432 cores"));
}

TEST_F(Topology, HardwareThreadsAreNotSlots) {
  const Machine machine = cluster("package:2 l3:2 core:2 pu:2", "a,b");
  EXPECT_EQ(machine.slots(), 16);
  EXPECT_THAT(machine.core(Slot(9)).cpus, ElementsAre(OsCpu(2), OsCpu(3)));
  EXPECT_LT(machine.distance(Slot(0), Slot(1)), machine.distance(Slot(0), Slot(2)));
  EXPECT_LT(machine.distance(Slot(0), Slot(2)), machine.distance(Slot(0), Slot(4)));
  EXPECT_LT(machine.distance(Slot(0), Slot(4)), machine.distance(Slot(0), Slot(8)));
}

TEST_F(Topology, RanksWithSeveralCoresKeepInsideAPackage) {
  const Machine machine = cluster("package:2 core:5 pu:1", "a", 4);
  ASSERT_EQ(machine.slots(), 2);
  EXPECT_THAT(machine.cores(Slot(1)), ElementsAre(5, 6, 7, 8));
}

TEST_F(Topology, XmlGivesTheSameNodeAsItsDescription) {
  SKIP_UNLESS(has_program("lstopo-no-graphics"), "needs lstopo, from the package hwloc");
  ASSERT_THAT(
      run("lstopo-no-graphics -i 'package:2 numa:2 core:3 pu:2' node.xml && head -c 900 node.xml >cut.xml"),
      Succeeds());
  const Machine from_xml = cluster("node.xml", "a");
  const Machine described = cluster("package:2 numa:2 core:3 pu:2", "a");
  ASSERT_EQ(from_xml.slots(), 12);
  for (Slot slot; slot.value < 12; ++slot.value)
    EXPECT_EQ(from_xml.distance(Slot(0), slot), described.distance(Slot(0), slot));
  EXPECT_THAT(refusal([] { cluster("cut.xml", "a"); }), HasSubstr("truncated"));
}

TEST_F(Topology, BadNodesAreRefused) {
  EXPECT_THAT(refusal([] { cluster("missing.xml", "a"); }), HasSubstr("missing.xml: cannot open"));
  EXPECT_THAT(refusal([] { cluster(write("page.xml", "<html/>"), "a"); }),
              HasSubstr("page.xml:1: this is not an hwloc"));
  EXPECT_THAT(refusal([] { cluster("sockets:2 kernels:4", "a"); }), HasSubstr("cannot read the node"));
  EXPECT_THAT(refusal([] { cluster("package:9999 core:9999 pu:9", "a"); }), HasSubstr("more than 8192"));
  EXPECT_THAT(refusal([] { cluster("core:4", "a:64"); }), HasSubstr("has 64 slots"));
}

TEST_F(Topology, HostListsExpand) {
  EXPECT_THAT(expand_host_list("n[08-10,3],r[1-2]c[1-2] x", {}),
              ElementsAre("n08", "n09", "n10", "n3", "r1c1", "r1c2", "r2c1", "r2c2", "x"));
}

TEST_F(Topology, BadHostListsAreRefused) {
  const auto refusal_of = [](const char* list) { return refusal([&] { parse_hosts(list, {"--hosts"}); }); };
  EXPECT_THAT(refusal_of("n[3-1]"), HasSubstr("--hosts: '3-1' is not a rising range"));
  EXPECT_THAT(refusal_of("n[1-"), HasSubstr("--hosts: the brackets in 'n[1-' do not match"));
  EXPECT_THAT(refusal_of("n[a]"), HasSubstr("--hosts: host number 'a' is not a whole number"));
  EXPECT_THAT(refusal_of("n[0-999999999]"), HasSubstr("--hosts: the list has more than 1048576 hosts"));
  EXPECT_THAT(refusal_of("a;reboot"), HasSubstr("--hosts: 'a;reboot' is not a host name"));
  EXPECT_THAT(refusal_of("$(id)"), HasSubstr("--hosts: '$(id)' is not a host name"));
  EXPECT_THAT(refusal_of(""), HasSubstr("--hosts: no host is named"));
}

TEST_F(Topology, EveryKindOfHostFileGivesTheSameHosts) {
  for (const char* text :
       {"a slots=2\nb slots=1\n", "# my hosts\r\n\r\na\tSLOTS = 2 max_slots=8\r\nb slots=1 # small",
        "a:2\nb:1\n", "a 2\nb 1\n", "a\na\nb\n", "a\nb\nA\n"}) {
    EXPECT_THAT(read_hostfile(write("hosts", text)),
                ElementsAre(host_with_slots("a", 2), host_with_slots("b", 1)))
        << text;
  }
  EXPECT_THAT(refusal([] { read_hostfile(write("hosts", "a\nb slotz=2\n")); }),
              HasSubstr("hosts:2: unknown key 'slotz'"));
  for (const char* text : {"Hosts:\na slots=2\n", "hostname\na\nb\n"})
    EXPECT_THAT(refusal([&] { read_hostfile(write("hosts", text)); }), HasSubstr("looks like a heading"));
  EXPECT_THAT(read_hostfile(write("hosts", "hosts slots=2\n")), ElementsAre(host_with_slots("hosts", 2)));
  EXPECT_THAT(refusal([] { read_hostfile(write("hosts", "a slots=-2\n")); }),
              HasSubstr("hosts:1: slot count '-2' is negative"));
}

TEST_F(Topology, ASlurmJobGivesItsHosts) {
  ::setenv("SLURM_JOB_NODELIST", "n[1-3]", 1);
  ::setenv("SLURM_TASKS_PER_NODE", "4(x2),3", 1);
  EXPECT_THAT(present_allocation().value().hosts,
              ElementsAre(host_with_slots("n1", 4), host_with_slots("n2", 4), host_with_slots("n3", 3)));
}

TEST_F(Topology, AnAbsurdAmountOfMemoryIsNoLimit) {
  ::setenv("SLURM_JOB_NODELIST", "n1", 1);
  ::setenv("SLURM_MEM_PER_NODE", "2048", 1);
  EXPECT_EQ(present_allocation().value().hosts.at(0).memory_bytes, std::uint64_t{1} << 31);
  ::setenv("SLURM_MEM_PER_NODE", "17592186044416", 1);
  EXPECT_EQ(present_allocation().value().hosts.at(0).memory_bytes, std::nullopt);
}

TEST_F(Topology, AMachineFileFindsItsNeighbours) {
  std::filesystem::create_directory("site");
  write("site/hosts", "x\ny\n");
  const Machine machine = Machine(parts_of(read_machine_file(write(
      "site/m.json", R"({"Node": "package:2 core:2", "hostfile": "hosts", "distances": [1, 2, 30]})"))));
  EXPECT_EQ(machine.host_name(Slot(4)), "y");
  EXPECT_EQ(machine.distance(Slot(0), Slot(4)), 30);
}

TEST_F(Topology, FaultsInAMachineFileAreNamedWithTheirLine) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"{\n\"hierarchy\": \"2:2\",\n\"distance\": \"1:2\"}", "m.json:3: unknown key 'distance'; use one of:"},
      {"{\n\"hierarchy\": [2, -2]}", "m.json:2: level size '-2' is negative"},
      {"{\"hierarchy\": \"2\",\n\"hierarchy\": \"4\"}", "m.json:2: key 'hierarchy' is given twice"},
      {"{\n\"hierarchy\": \"2", "m.json:2: this is not valid JSON"},
      {R"({"version": 3, "novelty": 1})", "m.json:1: machine file version 3 is newer"},
      {"", "m.json: the file is empty"}};
  for (const auto& fault : cases) {
    EXPECT_THAT(refusal([&] { parts_of(read_machine_file(write("m.json", fault.first))); }),
                HasSubstr(fault.second));
  }
}

}  // namespace
}  // namespace rankfit::test
