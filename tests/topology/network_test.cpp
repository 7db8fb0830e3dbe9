#include <fmt/format.h>

#include "core/text.hpp"
#include "tests/support/generators.hpp"
#include "tests/support/sandbox.hpp"
#include "topology/allocation/host_list.hpp"
#include "topology/machine_file.hpp"
#include "topology/network/network_file.hpp"
#include "topology/node/hwloc_node.hpp"

namespace rankfit::test {
namespace {

using Networks = Sandbox;
using Distances = std::vector<std::uint32_t>;

/// From the first of the hosts to each.
Distances distances_in(const Machine& machine, const std::string& hosts) {
  const HostIndex index(machine.hosts());
  const std::vector<std::string> names = expand_host_list(hosts, {});
  Distances distances;
  distances.reserve(names.size());
  for (const std::string& name : names)
    distances.push_back(machine.host_distance(index.find(names.front(), {}), index.find(name, {})));
  return distances;
}

Distances distances_on(const std::string& network, const std::string& hosts) {
  return distances_in(cluster("core:2", hosts, 1, network), hosts);
}

std::string own_sample(const std::string& name) { return source_file("tests/data/networks/" + name); }

void expect_the_rails(const std::string& file) {
  EXPECT_THAT(distances_on(file, "n[1-6]"), ElementsAre(0, 200, 100, 200, 200, 200)) << file;
  EXPECT_THAT(distances_on(file, "n6,N5.example.org,n4-ib0"), ElementsAre(0, 100, 200)) << file;
  EXPECT_EQ(compress_host_list(load_network(file).hosts()), "n[1-6]") << file;
}

TEST_F(Networks, EachFormatGivesTheSameFabric) {
  for (const char* kind : {"conf", "scontrol", "yaml", "addresses", "ibsim", "ibnetdiscover"}) {
    const std::string file = own_sample(std::string("rails.") + kind);
    expect_the_rails(file);
    std::string from_windows = "\xEF\xBB\xBF# mine\r\n\r\n";
    for (const char letter : read(file))
      from_windows += letter == '\n' ? std::string(" \r\n") : std::string(1, letter);
    expect_the_rails(write("saved", from_windows));
  }
}

TEST_F(Networks, WhatIbnetdiscoverPrintsTodayIsRead) {
  SKIP_UNLESS(run("PATH=$PATH:/usr/sbin; type ibsim opensm ibnetdiscover").status == 0,
              "needs ibsim-utils, opensm and infiniband-diags");
  ASSERT_THAT(
      run("export PATH=$PATH:/usr/sbin IBSIM_SOCKNAME=rankfit$$ OSM_CACHE_DIR=$PWD OSM_TMP_DIR=$PWD; ibsim "
          "-s -n " +
          shell_word(own_sample("rails.ibsim")) +
          " >log & trap \"kill $!\" EXIT; until grep -qs rankfit$$ /proc/net/unix; do sleep 0.1; done; "
          "ibsim-run opensm -o -f osm.log && ibsim-run ibnetdiscover >found"),
      Succeeds());
  expect_the_rails("found");
}

TEST_F(Networks, SlotsFollowTheSwitchesAndTheLauncherItsOwnList) {
  const Machine machine = cluster("core:2", "n[1-4]", 1, own_sample("rails.conf"));
  EXPECT_THAT(names_of(machine.hosts()), ElementsAre("n1", "n3", "n2", "n4"));
  EXPECT_THAT(machine.launch_order(), ElementsAre(0, 2, 1, 3));
}

TEST_F(Networks, BlocksRingsAndToriHaveTheirDistances) {
  EXPECT_THAT(distances_on(own_sample("rails.yaml:blocks"), "n[1-4]"), ElementsAre(0, 100, 200, 300));
  EXPECT_THAT(distances_on(own_sample("rails.yaml:box"), "n[1-6]"), ElementsAre(0, 150, 150, 200, 150, 200));
  for (const char* sizes :
       {"BlockSizes=2,4",
        "AggregatedBlock=a,b BlockIndex=3 Nodes=n[1-4] BlockSize=4\nBlockName=d Nodes=(null) BlockSize=2"}) {
    EXPECT_THAT(
        distances_on(
            write("f",
                  std::string("BlockName=a Nodes=n[1-2]\nBlockName=b Nodes=n[3-4]\nblockname=c nodes=n5\n") +
                      sizes),
            "n[1-5]"),
        ElementsAre(0, 100, 200, 200, 300));
  }
  EXPECT_THAT(distances_on(write("f", "RingName=r Nodes=n[1-5]"), "n[1-5]"),
              ElementsAre(0, 150, 200, 200, 150));
}

TEST_F(Networks, ASlurmFileMayBeWrittenByHand) {
  write("more", "SWITCHNAME = b\tNodes=\"n[3-4]\" LinkSpeed=100 # new");
  EXPECT_THAT(distances_on(write("f",
                                 "SwitchName=top \\\n  Switches=mid,b\nswitchname=mid "
                                 "switches=a\nSwitchName=a Nodes=n1,\\\nn2\ninclude more\n"),
                           "n[1-3]"),
              ElementsAre(0, 100, 300));
  EXPECT_THAT(
      distances_on(write("f", "sw.2.1.sw.1.1.n1 switch.switch.node\nsw.2.1.sw.1.2.n2\nsw.2.1.sw.1.1.n3\n"),
                   "n[1-3]"),
      ElementsAre(0, 200, 100));
}

TEST_F(Networks, ATitleChangesNothing) {
  for (const std::string kind : {"addresses", "conf", "ibnetdiscover", "ibsim", "scontrol", "yaml"}) {
    const std::string content = read(own_sample("rails." + kind));
    for (const std::string title : {"Switch layout, 3 March\n------\n\n", "# mine\n$ cat network\n# new\n"})
      expect_the_rails(write("titled." + kind, title + content));
  }
}

TEST_F(Networks, APathNeverLeadsThroughAHost) {
  write("f",
        "SwitchName=a Nodes=n[1-2]\nSwitchName=b Nodes=n[2-3]\nSwitchName=top Switches=a,b\nSwitchName=far "
        "Nodes=n4");
  EXPECT_THAT(distances_on("f", "n[1-4]"), ElementsAre(0, 100, 200, 400));
  EXPECT_THAT(distances_on("f", "n[2,1,3]"), ElementsAre(0, 100, 100));
  EXPECT_THAT(cluster("core:2", "n[1-4]", 1, "f").parts().origins.notes,
              ElementsAre(HasSubstr("no path from n1 to n4")));
}

TEST_F(Networks, DistancesAreThoseOfTheShortestPaths) {
  Random random(51);
  for (int round = 0; round < 100; ++round) {
    const std::uint32_t count = 1 + random.below(7);
    const std::uint32_t hosts = 1 + random.below(8);
    std::vector<Distances> hops(count, Distances(count, 99));
    std::vector<Distances> leaves(hosts);
    for (Distances& own : leaves) own = {random.below(count), random.below(count)};
    SwitchList list;
    for (std::uint32_t i = 0; i < count; ++i) {
      std::vector<std::string> links;
      std::vector<std::string> attached;
      for (int cable = 0; cable < 2 && i > 0; ++cable) {
        const std::uint32_t other = random.below(i);
        hops[i][other] = hops[other][i] = 1;
        links.push_back(fmt::format("s{}", other));
      }
      hops[i][i] = 0;
      for (std::uint32_t host = 0; host < hosts; ++host) {
        if (std::ranges::count(leaves[host], i) > 0) attached.push_back(fmt::format("n{}", host));
      }
      list.add(fmt::format("s{}", i), attached, links, {});
    }
    for (std::uint32_t via = 0; via < count; ++via) {
      for (Distances& row : hops) {
        for (std::uint32_t to = 0; to < count; ++to) row[to] = std::min(row[to], row[via] + hops[via][to]);
      }
    }
    MachineDescription description;
    description.nodes.set_default(load_node("core:2", {}));
    description.hosts = parse_hosts(fmt::format("n[0-{}]", hosts - 1), {});
    description.network = std::move(list).finish("", true);
    const Machine machine(parts_of(description));
    for (std::uint32_t a = 0; a < hosts; ++a) {
      for (std::uint32_t b = 0; b < a; ++b) {
        const Distances& from = leaves[machine.hosts()[a].position];
        const Distances& to = leaves[machine.hosts()[b].position];
        const std::uint32_t least = std::min(
            {hops[from[0]][to[0]], hops[from[0]][to[1]], hops[from[1]][to[0]], hops[from[1]][to[1]]});
        ASSERT_EQ(machine.host_distance(a, b), 100 + 50 * least);
        ASSERT_LE(machine.distance(Slot(2 * a), Slot(2 * b)), machine.host_distance(a, b))
            << "the tree must keep lower bounds valid";
      }
    }
  }
}

TEST_F(Networks, FaultsAreNamedWithTheirLine) {
  const std::string cables = read(own_sample("rails.ibnetdiscover"));
  const std::vector<std::pair<std::string, std::string>> cases{
      {"SwitchName=a Nodes=n[2-9]", "f: host 'n1' is not in this network; add"},
      {"SwitchName=a Switches=b\nSwitchName=b Switches=c,a\nSwitchName=c Nodes=n1",
       "f:2: the switches form a cycle: 'a'"},
      {"SwitchName=a Nodes=n1\nSwitchName=a Nodes=n2", "f:2: switch 'a' is already defined on line 1"},
      {"SwitchName=a Nodes=n1\nSwitchName=b Switches=a,c",
       "f:2: switch 'b' leads to 'c', which is not defined"},
      {"SwitchName=a Nodes=n1 Switches=b", "f:1: a switch has both"},
      {"SwitchName=a Node=n1", "f:1: unknown key 'Node'"},
      {"SwitchName=a Nodes=n[1-99999999]", "f:1: the list has more than 1048576 hosts"},
      {"SwitchName=a Nodes=n[1-4", "f:1: the brackets in 'n[1-4' do not match"},
      {"Include f", "f:1: the files include each other"},
      {"BlockName=a Nodes=n1\nBlockName=b Nodes=n2\nBlockSizes=2,6", "f:3: block size 6"},
      {"- topology: a\n  flat: true\n- topology: b\n  flat: true", "no topology is the cluster's default"},
      {"- topology: a\n  tree:\n    switches:\n      - {switch: a, nodes: n[1-2]}",
       "f:4: this is not valid YAML"},
      {cables.substr(0, cables.rfind("\nvendid")), "has no record"},
      {"Mine\nSwitchName=a Node=n1", "f:2: unknown key 'Node'"},
      {"SwichName=a Nodes=n1\nSwitchName=b Nodes=n1", "f:1: 'SwichName=a Nodes=n1' does not start"},
      {"n1 slots=4", "f:1: 'n1 slots=4' does not start a network"},
      {"# nothing", "describes no network"}};
  for (const auto& fault : cases)
    EXPECT_THAT(refusal([&] { distances_on(write("f", fault.first), "n1"); }), HasSubstr(fault.second));
}

TEST_F(Networks, CompressedListsExpandToTheSameNames) {
  EXPECT_EQ(compress_host_list(expand_host_list("n8,n9,n10,n012,x,r1n1,r1n2", {})), "n[8-10,012],x,r1n[1-2]");
  Random random(52);
  for (int round = 0; round < 200; ++round) {
    std::vector<std::string> names(1 + random.below(8));
    for (std::string& name : names)
      name = random.below(9) == 0 ? "a"
                                  : fmt::format("{}{:0{}}", random.below(4) == 0 ? "a" : "n",
                                                8 + random.below(4), random.below(4));
    EXPECT_EQ(expand_host_list(compress_host_list(names), {}), names);
  }
}

TEST_F(Networks, TheExamplesHaveTheirDistancesAlsoWhenSavedAgain) {
  const std::vector<std::tuple<std::string, std::string, Distances>> cases{
      {"configs/three-tier-fat-tree.json", "n[001,016,017,065]", {0, 100, 200, 400}},
      {"configs/dragonfly.json", "nid[001000,001003,001004,001032]", {0, 100, 200, 300}},
      {"configs/torus.json", "t[001,002,003,007,097,065]", {0, 100, 150, 150, 250, 200}},
      {"configs/switches.json", "c[01,08,09]", {0, 100, 200}},
      {"configs/site.json", "cn[01,12,21]", {0, 100, 200}},
      {"tests/formats/v2.machine.json", "n[1-3,6]", {0, 200, 100, 200}}};
  for (const auto& [file, hosts, expected] : cases) {
    ASSERT_THAT(run("rankfit topology -o saved --machine " + source_path(file)), Succeeds());
    for (const std::string& path : {source_file(file), std::string("saved")}) {
      MachineDescription description = read_machine_file(path);
      description.hosts = parse_hosts(hosts, {});
      EXPECT_EQ(distances_in(Machine(parts_of(description)), hosts), expected) << file;
    }
    const auto drawing = [&](const std::string& path) {
      return output_of("rankfit topology --machine " + path + " | sed 2d");
    };
    EXPECT_EQ(drawing("saved"), drawing(source_path(file)));
  }
}

/// Files of real clusters, which are not the project's to publish.
TEST_F(Networks, RealFilesBesideTheCheckoutAreRead) {
  const std::string samples = source_file("../shared/samples/");
  if (!std::filesystem::exists(samples)) GTEST_SKIP() << "needs the third-party samples";
  const Distances fat_tree{0, 100, 200, 200};
  const std::vector<std::tuple<std::string, std::string, Distances>> cases{
      {"slurm/fattree-multiparent.conf slurm/scontrol-show-topology.txt slurm/multi.yaml ib/fattree-32.txt "
       "ib/fattree-32.net",
       "node[01,08,09,32]", fat_tree},
      {"slurm/dualrail.conf ib/dualrail-16.txt ib/dualrail-16.net", "node[01,08,09,16]", fat_tree},
      {"slurm/dragonfly.conf", "nid[001256,001324,001000,001251]", fat_tree},
      {"slurm/handwritten.conf", "cn001,bigmem1,cn014,r2n04,gpu-a100-10", {0, 100, 200, 300, 300}},
      {"slurm/topograph-tree.conf", "srv[1101,1108,1201,6208]", {0, 100, 200, 300}},
      {"slurm/topograph-block.conf", "srv[1101,1108,1201,2101,3101]", {0, 100, 200, 300, 400}},
      {"slurm/two-fabrics.conf", "worker-[0,3,4],cpu-0", {0, 100, 200, 400}},
      {"slurm/ring-torus.yaml", "node[01,02,04,05,19]", {0, 150, 150, 150, 300}},
      {"ib/dgx-ndr-rails.txt", "a08-p1-dgx-04-c[01,17],a07-p1-dgx-03-c01,b08-p1-dgx-08-c01", fat_tree}};
  for (const auto& [files, hosts, expected] : cases) {
    for (const std::string_view file : words(files))
      EXPECT_EQ(distances_on(samples + std::string(file), hosts), expected) << file;
  }
  const std::map<std::string, std::array<std::size_t, 3>> nodes{
      // cores, CPUs and GPUs
      {"tioga-epyc-mi250x", {64, 128, 8}}, {"lassen-power9-v100", {40, 160, 4}},
      {"corona-naples-gpu", {48, 96, 4}},  {"g4dn-cascadelake-t4", {48, 96, 8}},
      {"quartz-broadwell", {36, 36, 0}},   {"knl-snc4-flat-v1", {68, 272, 0}},
      {"thunderx2-v1", {64, 256, 2}},      {"kunpeng920", {128, 128, 0}},
      {"milan-2x7763", {128, 128, 0}},     {"hybrid-6p8e", {14, 20, 0}},
      {"opteron-disallowed", {10, 10, 0}}, {"xeon-offline", {6, 7, 0}}};
  for (const auto& [name, counts] : nodes) {
    const Node node = load_node(fmt::format("{}hwloc/{}.xml", samples, name), {});
    EXPECT_THAT(counts, ElementsAre(node.core_count(), node.cpu_count(), node.gpus.size())) << name;
    EXPECT_EQ(std::ranges::count(node.cores, true, &Core::is_efficiency_core), name == "hybrid-6p8e" ? 8 : 0)
        << name;
  }
  EXPECT_THAT(refusal([&] { EXPECT_EQ(load_node(samples + "hwloc/gb10-v3.xml", {}).core_count(), 20); }),
              testing::AnyOf("", HasSubstr("--export-xml-flags v2")));
}

}  // namespace
}  // namespace rankfit::test
