#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "tests/support/sandbox.hpp"

namespace rankfit::test {
namespace {

class Machines : public Sandbox {
 protected:
  std::string drawn(const std::string& variables, const std::string& options = "--node core:8") const {
    const Result result = run(variables + " rankfit topology " + options);
    EXPECT_THAT(result, Succeeds());
    return result.out;
  }

  nlohmann::json figures(const std::string& arguments) const {
    const Result result = run("rankfit evaluate --json " + arguments);
    EXPECT_THAT(result, Succeeds());
    return nlohmann::json::parse(result.out);
  }
};

TEST_F(Machines, EachBatchSystemGivesItsHosts) {
  write("nodes", "nid001\nnid001\nnid002\nnid002\nnid009\n");
  for (const auto& [system, variables] : std::vector<std::pair<std::string, std::string>>{
           {"Slurm", "SLURM_JOB_NODELIST='nid[001-002,009]' SLURM_TASKS_PER_NODE='2(x2),1'"},
           {"PBS", "PBS_NODEFILE=nodes"},
           {"Grid Engine", "PE_HOSTFILE=" + write("queues",
                                                  "nid001 2 all.q@nid001 UNDEFINED\nnid002 2 all.q@nid002 "
                                                  "<NULL>\nnid009 1 q@nid009 0,0\n")},
           {"LSF", "LSB_MCPU_HOSTS='nid001 2 nid002 2 nid009 1 '"},
           {"LSF", "CSM_ALLOCATION_ID=1 LSB_MCPU_HOSTS='batch1 1 nid001 2 nid002 2 nid009 1'"},
           {"LSF", "LSB_DJOB_HOSTFILE=nodes"},
           {"LSF", "LSB_HOSTS=\"$(xargs <nodes)\""}}) {
    EXPECT_THAT(drawn(variables, "--node core:8 --network none"),
                AllOf(HasSubstr("hosts from the " + system + " job"), HasSubstr("nodes are equidistant"),
                      HasSubstr("├─ nid[001-002]: 2 slots each\n└─ nid009: 1 slot\n")));
  }
  write("flux", "#!/bin/sh\ntest \"$*\" = 'getattr hostlist' && echo 'f[3-4]'\n");
  EXPECT_THAT(drawn("chmod +x flux; PATH=.:$PATH FLUX_URI=x SLURM_JOB_NODELIST='f[1-9]'"),
              HasSubstr("f[3-4]: 8 slots each"));
}

TEST_F(Machines, ABadAllocationIsNamedAndNeverRun) {
  EXPECT_THAT(run("SLURM_JOB_NODELIST='n[1-2]' SLURM_TASKS_PER_NODE='2(x3)' rankfit topology"),
              IsRefusedWith("SLURM_TASKS_PER_NODE: it covers 3 nodes"));
  EXPECT_THAT(run("SLURM_JOB_NODELIST='n[1-2000000]' rankfit topology"),
              IsRefusedWith("more than 1048576 hosts"));
  EXPECT_THAT(run("LSB_MCPU_HOSTS='a;touch${IFS}x 4' rankfit topology"), IsRefusedWith("is not a host name"));
  EXPECT_THAT(files(), IsEmpty());
}

TEST_F(Machines, TheDrawingHasTheNetworkAndTheNode) {
  EXPECT_EQ(drawn("", "--hosts 'n[1-5],n6:2' --network " + source_path("tests/data/networks/rails.conf") +
                          " --node " + source_path("tests/data/gpu-node.xml") + " | sed 1,3d"),
            R"(spine[1-2] (6 hosts, distance 200)
├─ leaf1 (2 hosts, distance 100)
│  └─ n[1,3]: 6 slots each
├─ leaf2 (2 hosts, distance 100)
│  └─ n[2,4]: 6 slots each
└─ leaf[3-4] (2 hosts, distance 100)
   ├─ n5: 6 slots
   └─ n6: 2 slots

node: 2 packages, 2 NUMA domains, 6 cores, 9 CPUs, 8.0 GB, 2 GPUs, 3 NICs
├─ package 0: cores 0-1, efficiency core 2 (CPUs 0-2,6-7)
│  ├─ GPU cuda1
│  └─ NIC mlx5_0
└─ package 1: cores 3-4, efficiency core 5 (CPUs 3-5,8)
   ├─ GPU cuda0
   └─ NIC mlx5_1, mlx5_2
)");
}

TEST_F(Machines, TheSitesFileServesEachPartitionAndAnyOfItsHosts) {
  const std::string site = "RANKFIT_MACHINE=" + source_path("configs/site.json");
  EXPECT_THAT(drawn(site, ""), HasSubstr("24 hosts"));
  EXPECT_THAT(drawn(site, "--partition large"), HasSubstr("mem[1-2]: 96 slots each"));
  EXPECT_THAT(drawn(site + " SLURM_JOB_PARTITION=large SLURM_JOB_NODELIST=mem2", ""),
              HasSubstr("mem2: 96 slots\n"));
  EXPECT_THAT(drawn(site + " SLURM_JOB_PARTITION=standard SLURM_JOB_NODELIST=cn[02,22]", ""),
              AllOf(HasSubstr("cn02: 32 slots, shape 1"), HasSubstr("cn22: 64 slots, shape 2"),
                    HasSubstr("distance 200")));
  EXPECT_THAT(
      drawn("RANKFIT_MACHINE=" + source_path("configs/fat-tree.json") + " SLURM_JOB_NODELIST=n[08-09]", ""),
      HasSubstr("(2 hosts, distance 200)"));
  EXPECT_THAT(drawn(site, "--hierarchy 2:2"), HasSubstr("2 hosts with 4 slots"));
  EXPECT_THAT(run(site + " rankfit topology --partition small"),
              IsRefusedWith("no partition 'small'; use one of: large standard"));
  EXPECT_THAT(run("RANKFIT_MACHINE=gone rankfit topology"), IsRefusedWith("gone: cannot open"));
  EXPECT_THAT(run("mkdir -p p/bin p/etc/rankfit; cp $(type -p rankfit) p/bin; cp " +
                  source_path("configs/torus.json") + " p/etc/rankfit/machine.json; p/bin/rankfit topology")
                  .out,
              HasSubstr("127 hosts"));
}

TEST_F(Machines, AFaultInsideAPartitionHasItsLine) {
  write("m.json",
        "{\"partitions\": {\n\"a\": {\n\"node\": \"core:2\",\n\"network\": {\"type\": "
        "\"torus\",\n\"dimensions\": [2, 0]}}}}");
  EXPECT_THAT(run("rankfit topology --machine m.json --partition a"),
              IsRefusedWith("m.json:5: count '0' is out of range"));
}

TEST_F(Machines, ALoginNodeDoesNotStandForTheProfilesNodes) {
  const nlohmann::json node{{"kind", "node"},
                            {"node_kind", 7},
                            {"host", "c1"},
                            {"hwloc", read(source_file("tests/data/gpu-node.xml"))}};
  write("p",
        R"({"format":"rankfit-profile","version":1,"ranks":1,"recorded_ranks":1,"complete":true,"launch":[]}
{"kind":"rank","rank":0,"host":"c1","node_kind":7,"cpus":"0","wall_ns":1,"mpi_ns":0,"user_ns":0,"system_ns":0,"peak_memory_bytes":1}
)" + node.dump() +
            "\n{\"kind\":\"end\"}\n");
  EXPECT_THAT(run("rankfit map p --hosts c5,c6").err,
              AllOf(HasSubstr("with 12 slots"), HasSubstr("node shape from the profile")));
  EXPECT_THAT(run("rankfit map p --hosts c5,c6 --node core:2").err, HasSubstr("node shape from --node"));
  EXPECT_THAT(run("rankfit map p --hosts c5,$(hostname)").err, HasSubstr("node shape from this host"));
  EXPECT_THAT(run("rankfit map --grid 2 --hosts c5,c6").err,
              HasSubstr("this host stands for nodes that it may not be like"));
}

TEST_F(Machines, AGridStandsInForTheInput) {
  // Each host has one line of three ranks in row order, and one of two in column order.
  const std::string machine = " --hierarchy 3:2 --distances 0:1";
  EXPECT_EQ(figures("--grid 2x3" + machine).at("cost"), 6);
  EXPECT_EQ(figures("--grid 2x3" + machine).at("bytes"), 14);
  EXPECT_EQ(figures("--grid 2X3 --periodic y" + machine).at("bytes"), 18);
  EXPECT_EQ(figures("--grid 2,3 --periodic 1,0 --grid-weights 10,1" + machine).at("cost"), 120);
  EXPECT_EQ(figures("--grid 3x2 --grid-order column --grid-weights 1,0.5" + machine).at("cost"), 3000);
  for (const auto& [options, fault] : std::vector<std::pair<std::string, std::string>>{
           {"--grid 2x", "--grid: size '' is not a whole number"},
           {"--grid 9999x9999", "more than 16777216 ranks"},
           {"--grid 2x3 --periodic z", "no axis z"},
           {"--grid 2x3 --grid-weights 1", "each of the 2 axes"},
           {"--grid 2 --grid-weights nan", "not a weight"},
           {"m --grid 2", "--grid: 'm' is given too"},
           {"", "input is required"}})
    EXPECT_THAT(run(fmt::format("rankfit map {}{}", options, machine)), IsRefusedWith(fault));
}

TEST_F(Machines, EveryFormatHoldsHostsAndCores) {
  const std::string problem =
      "--grid 6x2 --grid-weights 5,1 --hosts 'n[1-3]' --node 'package:2 core:2 pu:2' --network " +
      source_path("tests/data/networks/rails.conf");
  ASSERT_THAT(run("rankfit map --format json -o best " + problem), Succeeds());
  const nlohmann::json best = figures(problem + " --placement best");
  EXPECT_LT(best.at("cost").get<double>(), best.at("default_cost").get<double>());
  for (const char* format : {"openmpi", "slurm", "mpich", "intel", "cray", "flux"}) {
    ASSERT_THAT(run("rm -f p p.bind; rankfit map -o p " + problem + " --format " + format), Succeeds());
    EXPECT_EQ(figures(problem + " --placement p").at("cost"), best.at("cost")) << format;
  }
  EXPECT_THAT(run("sort -o p p; rankfit evaluate --placement p " + problem).err,
              HasSubstr("'p.bind' is for another placement"));
}

TEST_F(Machines, UsersPortsAndInterfacesOfAHostFileReachTheLaunch) {
  write("ring.csv", "src,dst,bytes\n0,2,900\n1,3,900\n");
  const std::string map = "rankfit map ring.csv --node core:2 --hostfile hosts -o out --format ";
  for (const char* lines :
       {"n1 slots=2 port=2201\nn2 slots=2 port=2202\n", "alice@n1 slots=2\nalice@n2 slots=2\n"}) {
    write("hosts", lines);
    EXPECT_THAT(output_of(map + "openmpi 2>&1"), HasSubstr("--hostfile hosts")) << lines;
  }
  write("hosts", "n1:2 ifhn=n1-ib\nn2:2 ifhn=n2-ib user=alice\n");
  for (const std::string format : {"mpich", "intel"}) {
    ASSERT_THAT(run(map + format), Succeeds());
    EXPECT_THAT(read("out"), AllOf(HasSubstr(" ifhn=n1-ib"), HasSubstr(" ifhn=n2-ib user=alice")));
    EXPECT_THAT(output_of("rankfit evaluate ring.csv --placement out --node core:2 --hostfile hosts"),
                HasSubstr("off-node bytes  0 B"));
  }
  write("hosts", "n1 user=-oProxyCommand\n");
  EXPECT_THAT(run(map + "mpich"), IsRefusedWith("hosts:1: '-oProxyCommand' is no user"));
}

TEST_F(Machines, EmptySwitchesPortListsAndFlatDefaultsAreRead) {
  write("empty.conf", "SwitchName=a\nSwitchName=b Nodes=n[1-2]\nSwitchName=top Switches=a,b\n");
  write("empty.yaml",
        "- topology: ib\n  tree:\n    switches:\n    - {switch: top, children: 'a,b'}\n    - {switch: a}\n   "
        " - {switch: b, nodes: 'n[1-2]'}\n");
  write("ports.txt",
        "CA 2 1 0xa01 4x EDR - SW 1 1 0xb01 ( 'n1 HCA-1' - 'b' )\nCA 3 1 0xa02 4x EDR - SW 1 2 0xb01 ( 'n2 "
        "HCA-1' - 'b' )\n"
        "SW 1 1 0xb01 4x EDR - CA 2 1 0xa01 ( 'b' - 'n1 HCA-1' )\nSW 1 2 0xb01 4x EDR - CA 3 1 0xa02 ( 'b' - "
        "'n2 HCA-1' )\n"
        "SW 1 3 0xb01 4x ??? 'b'\n");
  write("plain.conf", "SwitchName=b Nodes=n[1-2]\n");
  const auto drawing = [&](const std::string& file) {
    return output_of("rankfit topology --node core:2 --network " + file + " | sed s/" + file + "/FILE/");
  };
  for (const char* file : {"empty.conf", "empty.yaml", "ports.txt"})
    EXPECT_EQ(drawing(file), drawing("plain.conf")) << file;

  write("flat.yaml", "- {topology: none, cluster_default: true, flat: true}\n" + read("empty.yaml"));
  EXPECT_THAT(
      output_of("rankfit topology --node core:2 --hosts n1,n2 --network flat.yaml 2>&1"),
      AllOf(HasSubstr("is flat; 'flat.yaml:ib' names another"), Not(HasSubstr("no network is given"))));
}

}  // namespace
}  // namespace rankfit::test
