#include "core/text.hpp"
#include "tests/support/mpi.hpp"

namespace rankfit::test {
namespace {

class Installation : public MpiSandbox {
 protected:
  void install() const {
    ASSERT_THAT(run("cmake --install " + build_path(".") + " --prefix first && mv first moved"), Succeeds());
  }

  /// What bash offers for the last of these words, if the programs on the PATH are those in one/ and two/.
  std::string completions(const std::string& line) const {
    return run("mkdir -p one; ln -sf \"$(type -P sort)\" one; PATH=$PWD/one:$PWD/two; source " +
               build_path("share/bash-completion/completions/rankfit") + "; COMP_WORDS=(rankfit " + line +
               "); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _rankfit; echo ${COMPREPLY[*]}")
        .out;
  }
};

TEST_F(Installation, TheVersionSaysWhatIsBuiltIn) {
  const std::string text = run("rankfit --version").out;
  EXPECT_THAT(text, testing::ContainsRegex("^rankfit [0-9.]+\n"));
  for (const Mpi& mpi : mpis()) EXPECT_THAT(text, HasSubstr(" " + mpi.built_as));
  const bool reads_traces =
      run("touch t.otf2; rankfit export t.otf2").err.find("built without") == std::string::npos;
  EXPECT_THAT(text,
              testing::ContainsRegex(reads_traces ? "built with:[^\n]* OTF2" : "built without:[^\n]* OTF2"));
}

TEST_F(Installation, BashCompletesCommandsFlagsAndValues) {
  EXPECT_EQ(completions("d"), "diff doctor\n");
  EXPECT_EQ(completions("map --hier"), "--hierarchy\n");
  EXPECT_EQ(completions("map --effort ''"), "fast default strong\n");
  EXPECT_EQ(completions("export --value ''"), "bytes messages\n");
}

TEST_F(Installation, BashCompletesAProgramOnceAndLeavesItsFlagsAlone) {
  ASSERT_THAT(run("mkdir one two; for folder in one two; do ln -s /bin/true $folder/mpirun; done"),
              Succeeds());
  EXPECT_EQ(completions("run p -- mpir"), "mpirun\n");
  EXPECT_EQ(completions("run p -- mpirun --h"), "\n");
}

TEST_F(Installation, ZshCompletesThemToo) {
  SKIP_UNLESS(has_program("zsh"), "needs zsh");
  write("drive.zsh", R"(zmodload zsh/zpty
zpty shell zsh -f
zpty -w shell "fpath=($1 \$fpath); autoload compinit; compinit -D -u; rankfit() { print -r -- \$@ > typed }"
zpty -w shell $'rankfit ma\t--eff\tstr\t--hier\t; exit'
while zpty -r shell > /dev/null; do :; done)");
  ASSERT_THAT(run("timeout 60 zsh drive.zsh " + build_path("share/zsh/vendor-completions")), Succeeds());
  EXPECT_EQ(read("typed"), "map --effort strong --hierarchy\n");
}

TEST_F(Installation, TheManPageHasEveryFlag) {
  SKIP_UNLESS(has_program("groff"), "needs groff");
  const Result page = run("groff -man -ww -Tascii -P-cbou " + build_path("share/man/man1/rankfit.1"));
  EXPECT_THAT(page.err, IsEmpty());
  const std::string flags = run("for command in map run profile; do rankfit $command --help; done | grep -o "
                                "-- '--[a-z-]*' | grep -v help")
                                .out;
  ASSERT_THAT(flags, HasSubstr("--first-rank"));
  for (const std::string_view flag : words(flags, "\n")) EXPECT_THAT(page.out, HasSubstr(flag));
}

TEST_F(Installation, TheModuleFileFindsAMovedPrefix) {
  SKIP_UNLESS(run("test -e /usr/share/modules/init/bash").status == 0, "needs Environment Modules");
  install();
  const std::string load =
      "; unset MODULEPATH LOADEDMODULES _LMFILES_ ${!__MODULES_@}; source /usr/share/modules/init/bash; "
      "module use $from; module load rankfit; command -v rankfit";
  EXPECT_THAT(run("from=moved/share/modulefiles" + load).out, testing::EndsWith("/moved/bin/rankfit\n"));
  EXPECT_THAT(
      run("from=site; mkdir -p site/rankfit; ln -s $PWD/moved/share/modulefiles/rankfit/* site/rankfit" +
          load)
          .out,
      testing::EndsWith("/moved/bin/rankfit\n"));
}

TEST_F(Installation, TheDoctorNamesWhatIsAmissAndItsRemedy) {
  const Mpi& mpi = mpis().front();
  ASSERT_THAT(run("mkdir bin; printf '#!/bin/sh\\nexec %s \"$@\"' " + mpi.tool("mpiexec") +
                  " > bin/mpirun; chmod +x bin/mpirun"),
              Succeeds());
  const std::string doctor = "PATH=$PWD/bin:$PATH rankfit doctor ";
  const Result healthy = run(doctor + mpi.halo());
  EXPECT_THAT(healthy, Succeeds());
  EXPECT_THAT(healthy.out,
              AllOf(HasSubstr("librankfit-" + mpi.built_as + ".so profiles it"), HasSubstr("hardware thread"),
                    HasSubstr("equally far apart"), HasSubstr("counters")));
  EXPECT_THAT(run(doctor + "--machine " + source_path("configs/switches.json")).out,
              testing::ContainsRegex("ok +network"));
  EXPECT_THAT(run(doctor + "/bin/true").out, HasSubstr("does not link MPI dynamically"));

  install();
  const std::vector<std::pair<std::string, std::string>> faults{
      {"echo '{' > m.json; RANKFIT_MACHINE=m.json " + doctor, "PROBLEM +machine +m.json:1"},
      {"PATH=$PWD/moved/bin rankfit doctor", "PROBLEM +launcher[^\n]*\n +to do: load your MPI's module"},
      {"rm moved/lib/rankfit/rankfit-probe; moved/bin/rankfit doctor", "PROBLEM +hwloc"},
      {"rm moved/lib/rankfit/*.so; PATH=$PWD/bin:$PATH moved/bin/rankfit doctor",
       "PROBLEM +MPI library[^\n]*no runtime"},
      {"echo 'echo " +
           std::string(mpi.is_open_mpi() ? "HYDRA build details: Version: 4"
                                         : "mpirun \\(Open MPI\\) 4.1.4") +
           "' | sed '1i#!/bin/sh' > bin/mpirun; " + doctor + mpi.halo(),
       "PROBLEM +program[^\n]*but mpirun is that of"}};
  for (const auto& [command, line] : faults) {
    const Result result = run(command);
    EXPECT_EQ(result.status, 1) << result;
    EXPECT_THAT(result.out, testing::ContainsRegex(line));
  }
}

}  // namespace
}  // namespace rankfit::test
