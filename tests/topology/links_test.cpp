#include <fmt/format.h>

#include "model/link_map.hpp"
#include "tests/support/generators.hpp"
#include "tests/support/sandbox.hpp"
#include "topology/machine_file.hpp"

namespace rankfit::test {
namespace {

class Links : public Sandbox {
 protected:
  static Machine machine_with(const std::string& hosts, const std::string& rest) {
    return Machine(parts_of(read_machine_file(
        write("m.json", fmt::format(R"({{"node": "core:2", "hosts": "{}", {}}})", hosts, rest)))));
  }

  static std::vector<std::string> way(const Machine& machine, const std::string& from,
                                      const std::string& to) {
    const LinkMap map(machine);
    const HostIndex index(machine.hosts());
    std::vector<std::string> names;
    map.follow({index.find(from, {})}, {index.find(to, {})},
               [&](std::uint32_t link) { names.push_back(map.name_of(link)); });
    return names;
  }

  static double bandwidth_of(const Machine& machine, const std::string& name) {
    const LinkMap map(machine);
    for (std::uint32_t link = 0; link < map.links().size(); ++link) {
      if (map.name_of(link) == name) return 1 / map.links()[link].seconds_per_byte;
    }
    return 0;
  }
};

TEST_F(Links, ATreeIsClimbedToTheLowestCommonSwitch) {
  const std::string tree = R"("network": {"type": "fat-tree", "hosts": "n[0-15]", "fan_out": [2, 4]})";
  const Machine whole = machine_with("n[0-15]", tree);
  EXPECT_THAT(way(whole, "n0", "n1"), ElementsAre("NIC of n0", "NIC of n1"));
  EXPECT_THAT(way(whole, "n0", "n2"),
              ElementsAre("NIC of n0", "NIC of n2", "uplink of leaf1", "uplink of leaf2"));
  EXPECT_EQ(way(whole, "n0", "n15").size(), 6);
  EXPECT_EQ(way(machine_with("n[0,15]", tree), "n0", "n15").size(), 6)
      << "tiers that join no hosts are passed too";
}

TEST_F(Links, JunctionsHaveTheirHostsAndTheLinksThatLeaveThem) {
  const Machine machine =
      machine_with("n[1-4]", R"("network": {"type": "fat-tree", "hosts": "n[0-7]", "fan_out": [2]})");
  const LinkMap map(machine);
  const auto tiers = map.switch_spans();
  ASSERT_EQ(tiers.size(), 1);
  const auto leaf = [](const std::string& name, std::uint32_t first_host) {
    return AllOf(testing::Field("name", &SwitchSpan::name, name),
                 testing::Field("first_host", &SwitchSpan::first_host, first_host));
  };
  EXPECT_THAT(tiers.front(), ElementsAre(leaf("leaf1", 0), leaf("leaf2", 1), leaf("leaf3", 3)));
  for (const SwitchSpan& span : tiers.front())
    EXPECT_EQ(map.name_of(span.links.back()), "uplink of " + span.name);
}

TEST_F(Links, StaticUplinksArePickedByTheDestinationAlsoWhenSavedAgain) {
  machine_with("n[1,4-6]",
               R"("network": {"type": "fat-tree", "hosts": "n[0-7]", "fan_out": [4], "static_uplinks": [2]},
                              "bandwidth": {"uplink": "6 B/s"})");
  std::ostringstream saved;
  write_machine_file(saved, read_machine_file("m.json"));
  const Machine machine(parts_of(read_machine_file(write("saved.json", saved.str()))));
  const LinkMap map(machine);
  const auto last_link_to = [&](std::uint32_t host) {
    std::uint32_t last = 0;
    map.follow({0}, {host}, [&](std::uint32_t link) { last = link; });
    return last;
  };
  EXPECT_TRUE(last_link_to(1) == last_link_to(3) && last_link_to(1) != last_link_to(2));
  EXPECT_EQ(map.name_of(last_link_to(2)), "uplink of leaf2");
  EXPECT_DOUBLE_EQ(bandwidth_of(machine, "uplink of leaf2"), 3);
}

TEST_F(Links, ATorusIsCrossedAxisByAxisTheShortWay) {
  const Machine machine = machine_with(
      "n[0,4,14]",
      R"("network": {"type": "torus", "hosts": "n[0-14]", "dimensions": [5, 3], "periodic": [true, false]})");
  EXPECT_THAT(way(machine, "n0", "n14"),
              ElementsAre("NIC of n0", "NIC of n14", "link from router (0,0) down axis 1",
                          "link from router (4,0) up axis 2", "link from router (4,1) up axis 2"));
}

TEST_F(Links, ADragonflyIsCrossedByOneGlobalLinkAlsoWhenSavedAgain) {
  const std::string dragonfly =
      R"("network": {"type": "dragonfly", "hosts": "n[0-17]", "hosts_per_router": 2, "routers_per_group": 3})";
  machine_with("n[0,4,14]", dragonfly);
  std::ostringstream saved;
  write_machine_file(saved, read_machine_file("m.json"));
  for (const std::string& file : {std::string("m.json"), write("saved.json", saved.str())}) {
    const Machine machine(parts_of(read_machine_file(file)));
    EXPECT_THAT(way(machine, "n0", "n14"),
                ElementsAre("NIC of n0", "NIC of n14", "link from router1 to router3",
                            "link from group1 to group3", "link from router7 to router8"));
    EXPECT_EQ(way(machine, "n4", "n14").size(), 4);
  }
}

TEST_F(Links, WaysAreAsLongAsTheDistancesSay) {
  Random random(5);
  for (int round = 0; round < 60; ++round) {
    const Machine machine = random_fabric(random);
    for (const Host& from : machine.hosts()) {
      for (const Host& to : machine.hosts()) {
        if (&from == &to) continue;
        const auto host = [&](const Host& one) {
          return static_cast<std::uint32_t>(&one - machine.hosts().data());
        };
        ASSERT_EQ(50 * way(machine, from.name, to.name).size(), machine.host_distance(host(from), host(to)));
      }
    }
  }
}

TEST_F(Links, UplinksAreScarceUnlessGivenAndAHostMayHaveItsOwnRate) {
  const std::string tree =
      R"("network": {"type": "fat-tree", "fan_out": [8]}, "bandwidth": {"NIC": "8 kbit/s", )";
  EXPECT_DOUBLE_EQ(bandwidth_of(machine_with("n[0-15]", tree + R"("nic:N3": "1 B/s"})"), "uplink of leaf1"),
                   2000);
  EXPECT_DOUBLE_EQ(bandwidth_of(machine_with("n[0-15]", tree + R"("nic:N3": "1 B/s"})"), "NIC of n3"), 1);
  EXPECT_DOUBLE_EQ(bandwidth_of(machine_with("n[0-15]", tree + R"("uplink1": "5kB/s"})"), "uplink of leaf1"),
                   5000);
}

TEST_F(Links, SpeedsAreReadAsPeopleWriteThemOrRefused) {
  const auto read_as = [](const char* text) {
    Speeds speeds;
    speeds.read_list(std::string(" Nic = ") + text, &Speeds::read_bandwidth, {"--bandwidth"});
    return speeds.bandwidth("nic");
  };
  for (const char* text : {"100Gbit/s", "100 gbit", "100Gbps", "100gbps", "100 Gb/s", "12.5GB/s", "12.5 GBps",
                           "1e11 bit/s", "12500 MByte/s", "100 Gbits/sec"})
    EXPECT_DOUBLE_EQ(read_as(text), 12.5e9) << text;
  EXPECT_DOUBLE_EQ(read_as("1 GiB/s"), 1 << 30);
  for (const char* text : {"10gb/s", "10 GB/S", "10GBPS"})
    EXPECT_THAT(refusal([&] { read_as(text); }), HasSubstr("may be bits or bytes")) << text;
  for (const char* text : {"100", "100G", "-1GB/s", "nanGB/s", ""})
    EXPECT_THAT(refusal([&] { read_as(text); }),
                HasSubstr(fmt::format("--bandwidth: '{}' is not a bandwidth", text)));
  EXPECT_THAT(refusal([&] { read_as("12,5GB/s"); }), HasSubstr("--bandwidth: '12' is not a bandwidth"));
  EXPECT_THAT(refusal([&] { read_as("0GB/s"); }), HasSubstr("--bandwidth: '0GB/s' is no usable bandwidth"));
  EXPECT_THAT(refusal([&] { read_as("1GB/s,nic=2GB/s"); }), HasSubstr("--bandwidth: 'nic' is given twice"));
  EXPECT_THAT(refusal([] { machine_with("a", "\n\"latency\": {\"nic\": 2}"); }),
              HasSubstr("m.json:2: '2' is not a latency"));
  EXPECT_THAT(refusal([] { machine_with("a", R"("bandwidth": {"nik": "1GB/s"})"); }),
              HasSubstr("use one of: core"));
}

TEST_F(Links, TheStoredSampleOfACalibrationOpens) {
  const MachineDescription stored = read_machine_file(source_file("tests/formats/v2.calibrated.json"));
  EXPECT_TRUE(stored.has_default_hosts && stored.hosts.value().size() == 8);
  EXPECT_DOUBLE_EQ(stored.speeds.bandwidth("uplink"), 4.748e6 / 8);
  EXPECT_DOUBLE_EQ(stored.speeds.latency("nic"), 903.2e-6);
}

}  // namespace
}  // namespace rankfit::test
