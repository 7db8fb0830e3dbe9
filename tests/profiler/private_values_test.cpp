#include <fmt/format.h>

#include "core/text.hpp"
#include "emitters/line/shown_line.hpp"
#include "profiler/parts/variable_values.hpp"
#include "tests/support/sandbox.hpp"

namespace rankfit::test {
namespace {

/// '~' stands for a blank within a word.
Command words_of(std::string_view line) {
  Command command;
  for (const std::string_view word : words(line)) std::ranges::replace(command.emplace_back(word), '~', ' ');
  return command;
}

TEST(PrivateValues, EachWayToPassAVariableLosesItsValue) {
  for (const std::string_view line :
       {"mpirun -x T=@ app", "mpirun --x T=@ app", "mpirun -xT=@ app", "mpirun -n 2 a : -x T=@ b",
        "mpirun --mca mca_base_env_list HOME;T=@;PATH app", "mpiexec -genv T @ app", "mpiexec -env T @ app",
        "mpiexec -genv T=@ app", "mpiexec --env T=@ app", "srun --export=ALL,T=@,PATH app",
        "srun --export T=@ app", "srun --expo=ALL,T=@ app", "flux run --env=T=@ app", "aprun -e T=@ app",
        "jsrun -E T=@ app", "T=@ srun app", "/usr/bin/env -u X -i T=@ srun app",
        "srun ./wrap env OMP_NUM_THREADS=2 T=@ app", "srun apptainer exec --env T=@ image app"}) {
    const auto with = [&](std::string_view value) {
      return words_of(std::string(line).replace(line.find('@'), 1, value));
    };
    EXPECT_EQ(parts::without_private_values(with("se=cret")), with("$T")) << line;
    EXPECT_EQ(parts::without_private_values(with("$T")), with("$T")) << line;
    EXPECT_THAT(shown_line(with("secret")), AllOf(HasSubstr("\"$T\""), Not(HasSubstr("secret"))));
  }
  EXPECT_EQ(parts::without_private_values(words_of("srun --export=T=\"a,B\",U=c,d,V app")),
            words_of("srun --export=T=$T,U=$U,V app"));
  EXPECT_EQ(parts::without_private_values(words_of("srun bash -lc export~t='a~b';~U=c~app~n=1")),
            words_of("srun bash -lc export~t=\"$t\";~U=\"$U\"~app~n=1"));
}

TEST(PrivateValues, SoDoesEachWayInAShellsLine) {
  for (const std::string_view line : {"https_proxy=@~app", "cd~x~&&~export~a=$b~token=@;~app", "(key=@~app)",
                                      "mpirun~-x~key=@~app", "srun~--export=ALL,key=@~app"}) {
    const Command command =
        words_of("bash -o pipefail -ce " + std::string(line).replace(line.find('@'), 1, "hush"));
    EXPECT_THAT(shown_line(command), AllOf(HasSubstr("app"), Not(HasSubstr("hush"))));
  }
}

TEST(PrivateValues, ArgumentsAndWhatBearsOnPlacementStay) {
  for (const std::string_view line : {"mpirun -x OMP_NUM_THREADS=4 -x HOME app N=100 -x",
                                      "srun -x node1 --export=NONE app -env test case.in",
                                      "env CUDA_VISIBLE_DEVICES=0,1 I_MPI_PIN_DOMAIN=omp mpiexec app",
                                      "srun sh -c GPU=$SLURM_LOCALID~app~--size=3", "mpirun -genv"})
    EXPECT_EQ(parts::without_private_values(words_of(line)), words_of(line));
}

}  // namespace
}  // namespace rankfit::test
