#include "core/text.hpp"
#include "tests/support/gpus.hpp"

namespace rankfit::test {
namespace {

class Cuda : public Faults {
 protected:
  void build_app(const std::string& compiler = "g++ -x c++", const std::string& options = "-O2") const {
    const bool has_mpi = options.find("WITH_MPI") != std::string::npos;
    const std::string source = source_path("tests/programs/faults/gpu.cu");
    ASSERT_THAT(
        run(real_gpus() > 0 ? fmt::format("nvcc -arch=native -std=c++17 -g {} {} -o app {}", options, source,
                                          has_mpi ? "-ccbin " + mpis().front().tool("mpicxx") : "")
                            : fmt::format("{} -std=c++17 -g {} {} -o app {}", compiler, options, source,
                                          compiler.starts_with("nvcc")
                                              ? "-cudart none -lcuda -L" + build_path("tests/stand-ins")
                                              : with_stand_in("cuda"))),
        Succeeds());
  }

  /// The start of a launch line on which the programs find the stand-ins.
  static std::string with_cupti(const std::string& settings = "") {
    if (real_gpus() > 0) return "env " + settings + " ";
    return fmt::format("env LD_LIBRARY_PATH={}:{} {} ", build_path("tests/stand-ins"),
                       build_path("tests/stand-ins/cupti"), settings);
  }

  double collect(const std::string& mode, const std::string& collectors = "cuda") const {
    return profile("--collect " + collectors, with_cupti() + "./app " + mode);
  }

  static std::string line(const std::string& name) { return planted("gpu.cu", name); }

  static json at_line(const json& list, const std::string& name) {
    for (const json& entry : list) {
      if (entry.at("location").get<std::string>().ends_with(line(name))) return entry;
    }
    throw std::runtime_error("nothing is at " + line(name) + " in " + list.dump());
  }

  /// A real GPU takes a while to start, which the program's share leaves out.
  static std::optional<double> unless_real(double share) {
    return real_gpus() > 0 ? std::nullopt : std::optional(share);
  }
};

TEST_F(Cuda, ASlowKernelIsTheFirstFinding) {
  build_app();
  expect_first_finding("gpu-kernel", line("slow kernel"), unless_real(collect("slow")));
  const json gpus = report().at("gpus");
  EXPECT_EQ(entry_with(gpus.at("kernels"), "name", "smooth").at("count"), 80);
  EXPECT_NEAR(entry_with(gpus.at("kernels"), "name", "solve").at("seconds"), 0.72, 0.005);
  EXPECT_EQ(at_line(gpus.at("lines"), "second launch").at("count"), 40);
  EXPECT_EQ(at_line(gpus.at("waits"), "wait").at("count"), 40);
  EXPECT_NEAR(gpus.at("busy_seconds"), 0.8, 0.005);
}

TEST_F(Cuda, AnIdleGpuIsBlamedOnTheLineThatRanMeanwhile) {
  build_app();
  expect_first_finding("gpu-idle", line("idle GPU"), unless_real(collect("idle")));
}

TEST_F(Cuda, NeitherKernelsSideBySideNorALongWaitCountForMoreThanTheirTime) {
  build_app();
  collect("workers");
  const json all = report();
  EXPECT_NEAR(all.at("gpus").at("kernels").at(0).at("seconds"), 2.4, 0.01);
  EXPECT_NEAR(entry_with(all.at("advice"), "kind", "gpu-kernel").at("seconds"),
              all.at("gpus").at("busy_seconds"), 0.001);
  const json idle = all.at("gpus").at("idle");
  EXPECT_GT(at_line(idle, "before the workers").at("seconds"), 0.15) << idle;
}

TEST_F(Cuda, NobodyIsToldToMoveCudasOwnStartToTheGpu) {
  build_app();
  profile("--collect cuda", with_cupti("STAND_IN_SLOW=1") + "./app graph");
  EXPECT_THAT(at_line(report().at("advice"), "start").at("remedy"), HasSubstr("CUDA itself takes this time"));
}

TEST_F(Cuda, TheCodeThatNvccWrapsALaunchInIsLookedThrough) {
  if (!has_program("nvcc")) GTEST_SKIP() << "needs nvcc";
  for (const char* optimisation : {"-O0", "-O2"}) {
    build_app("nvcc", optimisation);
    collect("slow");
    expect_first_finding("gpu-kernel", line("slow kernel"), std::nullopt);
    EXPECT_EQ(report().at("gpus").at("kernels").at(0).at("name"), "solve");
  }
}

TEST_F(Cuda, TinyKernelsAreNamed) {
  build_app();
  collect("tiny");
  expect_first_finding("gpu-launches", line("tiny kernels"), std::nullopt);
}

TEST_F(Cuda, AGraphsKernelsAreChargedToItsLaunch) {
  build_app();
  collect("graph", "cuda,trace");
  const json lines = report().at("gpus").at("lines");
  EXPECT_EQ(lines.size(), 1);
  EXPECT_EQ(at_line(lines, "graph").at("count"), 150);

  const json events = json_of("rankfit export rankfit.profile --format chrome").at("traceEvents");
  EXPECT_EQ(std::ranges::count_if(events,
                                  [](const json& event) {
                                    return event.value("cat", "") == "gpu" && event.at("name") == "smooth";
                                  }),
            150);
  EXPECT_THAT(events.dump(), HasSubstr("GPU 0: stream "));
  EXPECT_LT(entry_with(events, "cat", "gpu").at("ts"), 1e6 * report().at("seconds").get<double>())
      << "on the host's clock";
}

TEST_F(Cuda, CopiesHaveTheirBytesAndRates) {
  build_app();
  collect("copies");
  const json copies = report().at("gpus").at("copies");
  const json upload = at_line(copies, "upload");
  EXPECT_EQ(upload.at("name"), "copy to GPU, pageable");
  EXPECT_EQ(upload.at("bytes"), 3'000'000'000);
  EXPECT_EQ(entry_with(copies, "name", "copy from GPU, pageable").at("bytes"), 60'000);
  EXPECT_EQ(entry_with(copies, "name", "memset").at("count"), 1);
  if (real_gpus() > 0) return;
  EXPECT_NEAR(upload.at("bytes_per_second"), 10e9, 1e6);
  expect_first_finding("gpu-copies", line("upload"), std::nullopt);

  ASSERT_THAT(run(R"(sed -i '/"kind":"gpus"/s/""]/"8000-8001"]/' rankfit.profile)"), Succeeds());
  expect_first_finding("gpu-far", line("upload"), std::nullopt);
}

TEST_F(Cuda, EachThreadsLaunchesKeepTheirOwnCallers) {
  build_app();
  for (const char* mode : {"threads", "alloca"}) {
    collect(mode);
    std::vector<int> counts;
    const json code = records("code").at(0);
    for (const json& entry : code.at("cuda").at("entries")) {
      if (entry.at(0) == "kernel") counts.push_back(entry.at(3));
    }
    EXPECT_THAT(counts, testing::UnorderedElementsAre(8000, 16000)) << mode;
  }
}

TEST_F(Cuda, TheProfileSaysWhichGpuEachRankUsed) {
  build_app(mpis().front().tool("mpicxx") + " -x c++", "-O2 -DWITH_MPI");
  const auto used = [&](const std::string& options, const std::string& mode) {
    profile(options, with_cupti("STAND_IN_GPUS=2") + mpis().front().launcher(4) + " ./app " + mode);
    std::map<int, int> gpus;
    for (const json& record : records("gpus")) {
      if (!record.at("used").empty()) gpus[record.at("rank")] = record.at("used").back().at(0);
    }
    return gpus;
  };
  const int second = real_gpus() == 1 ? 0 : 1;
  const std::map<int, int> expected{{0, 0}, {1, 0}, {2, second}, {3, second}};
  EXPECT_EQ(used("", "nothing"), expected) << "without any collector";
  EXPECT_EQ(used("--collect cuda", "graph reset"), expected);
  EXPECT_EQ(report().at("gpus").at("kernels").at(0).at("count"), 4 * 150);
}

TEST_F(Cuda, AJobIsNotCalledHealthyWhileItsGpuIsUnseen) {
  build_app(mpis().front().tool("mpicxx") + " -x c++", "-O2 -DWITH_MPI");
  profile("", with_cupti() + mpis().front().launcher(1) + " ./app graph");
  EXPECT_THAT(output_of("rankfit report rankfit.profile"), HasSubstr("includes its waits for the GPUs"));
}

TEST_F(Cuda, AKilledJobKeepsItsEarlierKernelsAndTheRestIsNotCalledIdle) {
  STAND_IN_ONLY();
  build_app();
  run("rankfit profile --collect cuda -- " + with_cupti() + "timeout 1.9 ./app steady 1000 10000000");
  const json gpus = report().at("gpus");
  EXPECT_GT(gpus.at("kernels").at(0).at("count"), 0);
  EXPECT_LT(gpus.at("idle_seconds").get<double>() + gpus.at("busy_seconds").get<double>(),
            gpus.at("seconds"));
}

TEST_F(Cuda, TheJobRunsUnchangedWhenCuptiCannotBeHad) {
  STAND_IN_ONLY();
  build_app();
  const auto notes = [&](const std::string& before, const std::string& launch) {
    const Result result = run(before + " rankfit profile --collect cuda -- " + launch);
    EXPECT_THAT(result, Succeeds());
    EXPECT_THAT(result.out, Not(IsEmpty()));
    return report().at("notes").dump();
  };
  EXPECT_THAT(notes("", with_cupti("STAND_IN_CUPTI=held") + "./app graph"),
              HasSubstr("another tool holds CUPTI"));
  EXPECT_THAT(notes("", with_cupti("STAND_IN_CUPTI=future") + "./app graph"),
              HasSubstr("CUPTI has version 150000"));
  EXPECT_THAT(notes("", with_cupti("STAND_IN_CUPTI=full") + "./app graph"),
              HasSubstr("75 records of kernels"));
  EXPECT_THAT(notes("CUDA_INJECTION64_PATH=/other.so", with_cupti() + "./app graph"),
              HasSubstr("names another tool"));
  // A real one for CUDA 12, if this machine has it, finds no GPU to work with.
  EXPECT_THAT(notes("", with_cupti("STAND_IN_OLD=1") + "./app graph"),
              testing::AnyOf(HasSubstr("no libcupti.so was found"), HasSubstr("CUPTI refused")));
  EXPECT_THAT(notes("", "/bin/echo done"),
              testing::AnyOf(HasSubstr("no NVIDIA driver"), HasSubstr("did not start CUDA")));
}

TEST_F(Cuda, OurDeclarationsAreThoseOfNvidiasHeader) {
  const std::string home = output_of("printf %s \"${RANKFIT_TEST_CUPTI:-${CUDA_HOME:-/usr/local/cuda}}\"");
  const std::string header = run("find -L " + home + " -name cupti.h -printf %h -quit").out;
  const std::string library = run("find -L " + home + " -name libcupti.so -printf %h -quit").out;
  SKIP_UNLESS(!header.empty() && !library.empty(), "needs CUPTI, under RANKFIT_TEST_CUPTI or CUDA_HOME");
  ASSERT_THAT(run(fmt::format("g++ -std=c++20 -I{0} -I{1} -I{2}/include "
                              "{0}/tests/programs/gpu/cupti_declarations.cpp -L{3} -Wl,-rpath,{3} -lcupti",
                              source_path(""), header, home, library)),
              Succeeds());
  const std::string names = run("./a.out").out;
  SKIP_UNLESS(!names.empty(),
              "the header agrees, but from CUDA 13.2 on, CUPTI does nothing without a driver");
  for (const char* name : {"cudaLaunchKernel", "cuLaunchKernelEx", "cudaGraphLaunch", "cudaMemcpyAsync",
                           "cuMemcpyHtoD", "cudaMemset", "cudaDeviceSynchronize", "cuStreamSynchronize"})
    EXPECT_THAT(words(names, "\n"), testing::Contains(name));
  EXPECT_THAT(names, AllOf(Not(HasSubstr("Malloc")), Not(HasSubstr("AddMemcpyNode"))));
}

}  // namespace
}  // namespace rankfit::test
