#include "emitters/formats.hpp"

#include <sstream>

#include "emitters/known_formats.hpp"
#include "tests/support/generators.hpp"
#include "tests/support/sandbox.hpp"

namespace rankfit::test {
namespace {

class Formats : public Sandbox {
 protected:
  static std::string written(const Format& format, const Machine& machine, const Placement& placement) {
    std::ostringstream out;
    format.write(out, machine, placement);
    return out.str();
  }
  static Placement parse(const std::string& text, const Machine& machine, std::uint32_t ranks) {
    LineReader lines(write("p", text));
    return detect_format(lines).read(lines, machine, ranks);
  }

  const Machine two_hosts = cluster("package:2 numa:1 core:2 pu:2", "a,b");
};

Placement slots(std::initializer_list<std::uint32_t> numbers) {
  return Placement(numbers.begin(), numbers.end());
}

TEST_F(Formats, EachHasItsLaunchersSyntax) {
  EXPECT_EQ(written(openmpi_format, two_hosts, slots({7, 0})), "rank 0=b slot=3\nrank 1=a slot=0\n");
  EXPECT_EQ(written(openmpi_format, cluster("package:2 core:2", "a", 2), slots({1})), "rank 0=a slot=2-3\n");
  EXPECT_EQ(written(slurm_format, two_hosts, slots({7, 0})), "b\na\n");
  EXPECT_EQ(written(mpich_format, two_hosts, slots({7, 0, 4})),
            "b:1 binding=user:6+7,0+1\na:1 binding=user:0+1\n");
  EXPECT_EQ(written(mpich_format, two_hosts, slots({7, 0, 4, 5})),
            "b:1 binding=user:6+7\na:1 binding=user:0+1\nb:2 binding=user:0+1,2+3\n");
  EXPECT_EQ(written(intel_format, two_hosts, slots({7, 0, 1, 4})), "b:1\na:2\nb:1\n");
  EXPECT_EQ(written(cray_format, two_hosts, slots({1, 2, 0})), "2,0,1\n")
      << "an entry is the rank of a place";
  EXPECT_EQ(written(plain_format, two_hosts, slots({7, 0})), "7\n0\n");
  EXPECT_THAT(written(json_format, two_hosts, slots({7})),
              HasSubstr(R"({"rank":0,"slot":7,"host":"b","cores":[3],"cpus":[6,7]})"));
}

TEST_F(Formats, WhatIsWrittenReadsBack) {
  Random random(10);
  for (int round = 0; round < 40; ++round) {
    const Machine machine = random_machine(random);
    const std::uint32_t ranks = 1 + random.below(machine.slots());
    const Placement placement = random_placement(random, ranks, machine);
    const Machine filled = machine.limited_to(machine.ranks_per_host(placement));
    for (const Format& format : formats()) {
      const Machine& own = format.holds == Format::Holds::order ? filled : machine;
      const Placement given = own.carried_from(machine, placement);
      LineReader lines(write("p", written(format, own, given)));
      if (format.name != "flux" && ranks > 1) {
        EXPECT_EQ(detect_format(lines).name, format.name);
      }
      EXPECT_EQ(format.read(lines, own, ranks),
                format.holds == Format::Holds::hosts
                    ? bound_by_launcher(own, hosts_of(own, given), format.launcher->policy({}).binding)
                    : given)
          << format.name;
    }
  }
}

TEST_F(Formats, RankfilesAsUsersWriteThem) {
  for (const char* text :
       {"rank 0=b slot=3\nrank 1=a slot=1\n",
        "# mine\r\nRank 1 = A  slot = 0:1\r\n\r\nrank 0=b.example.org\tslot=1:1",
        "Rank file of March\n======\n\nrank 0=b slot=3\nrank 1=a slot=1\n",
        "Mine\nrank 0 b slot 3\nrank 1=a slot=1\n", "rank 0=+n1 slot=3-3\nrank 1=me@a slot=1 # last\n"}) {
    EXPECT_EQ(parse(text, two_hosts, 2), slots({7, 1})) << text;
  }
  EXPECT_EQ(parse("rank 0=a slot=1:*\nrank 1=a slot=2\n", two_hosts, 2), slots({3, 2}));
}

TEST_F(Formats, FaultsAreNamedWithTheirLine) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"rank 0=a slot=0\nrank 1=c slot=0\n", "p:2: host 'c' is not in the machine"},
      {"rank 0=a slot=0\nrank 1=a slot=4\n", "p:2: core"},
      {"rank 0=a slot=0\nrank 1=a slot=0\n", "p:2: ranks 0 and 1 share slot 0"},
      {"rank 0=a slot=0\nrank 0=a slot=1\n", "p:2: rank 0 is placed twice"},
      {"rank 0=a slot=0\nrank 1=a\n", "p:2: 'rank 1=a' is not a rankfile line"},
      {"Mine\nrank 0=a slot=0\nrank 1=a slot=4\n", "p:3: core"},
      {"rank 0=a slot=0\nThe others\nrank 1=a slot=1\n", "p:2: 'The others' is not a rankfile line"},
      {"rank 0=a slot=0\n", "places 1 of 2 ranks"},
      {"0\n-1\n", "p:2: slot"},
      {"0\n1\n2\n", "p:3: the file places more than"},
      {"", "no placement"}};
  for (const auto& fault : cases)
    EXPECT_THAT(refusal([&] { parse(fault.first, two_hosts, 2); }), HasSubstr(fault.second));
}

TEST_F(Formats, DefaultsDifferBetweenLaunchers) {
  const auto usual = [](const Format& format, const Machine& machine, const std::string& library = "") {
    const DefaultPolicy policy =
        format.launcher->policy(RecordedJob(5, {}, {}, MpiLibrary::from_version_text(library)));
    return bound_by_launcher(machine,
                             distribute(machine, std::vector<std::uint32_t>{4, 4}, 5, policy, {}).value(),
                             policy.binding);
  };
  EXPECT_EQ(usual(openmpi_format, two_hosts), slots({0, 2, 1, 3, 4}));
  EXPECT_EQ(usual(openmpi_format, two_hosts, "Open MPI v5.0.8"), slots({0, 1, 2, 3, 4}));
  EXPECT_EQ(usual(slurm_format, two_hosts), slots({0, 2, 1, 4, 6}));
  EXPECT_EQ(usual(mpich_format, two_hosts), slots({0, 4, 2, 6, 1}));
  EXPECT_EQ(usual(intel_format, two_hosts), slots({0, 1, 2, 3, 4}));
  EXPECT_EQ(usual(flux_format, two_hosts), slots({0, 1, 2, 4, 6}));
}

}  // namespace
}  // namespace rankfit::test
