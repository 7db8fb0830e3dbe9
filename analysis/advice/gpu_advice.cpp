#include "analysis/advice/gpu_advice.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/gpu_groups.hpp"
#include "analysis/views.hpp"
#include "core/io/quantities.hpp"
#include "core/parameter.hpp"
#include "core/text.hpp"
#include "topology/node/node.hpp"

namespace rankfit {
namespace {

using schema::GpuWork;

/// A launch takes the CPU about half as long as this.
constexpr double tiny_kernel_seconds = 10e-6;

/// Such as cudaMalloc or cuInit.
bool is_cuda_function(std::string_view name) {
  const std::size_t prefix = name.starts_with("cuda") ? 4 : 2;
  return name.starts_with("cu") && name.size() > prefix && name[prefix] >= 'A' && name[prefix] <= 'Z';
}

class GpuAdviser {
 public:
  GpuAdviser(const RunData& run, GpuSummary summary, std::vector<Advice>& advice)
      : run_(run), summary_(std::move(summary)), advice_(advice) {}

  void advise() {
    const std::set<std::string> launching_lines = on_tiny_kernels();
    for (const GpuGroupTotals& kernel : summary_.kernels) {
      if (mean_seconds(kernel) >= tiny_kernel_seconds) on_kernel(kernel);
    }
    for (const GpuGroupTotals& line : summary_.idle) {
      if (!launching_lines.contains(line_name(run_.tree, line.node))) on_idle_time(line);
    }
    for (const GpuGroupTotals& copy : summary_.copies) {
      if (crosses_pcie(copy.work)) on_copy(copy);
    }
    on_far_gpus();
  }

 private:
  static bool crosses_pcie(GpuWork work) { return work == GpuWork::to_gpu || work == GpuWork::from_gpu; }

  double mean_seconds(const GpuGroupTotals& group) const {
    return group.seconds * static_cast<double>(summary_.ranks) /
           static_cast<double>(std::max<std::uint64_t>(1, group.count));
  }
  double percent_of_run(double seconds) const { return 100 * seconds / run_.seconds(); }
  const CodeFrame& place_of(CallTree::Node node) const { return run_.tree.frame(run_.tree.owner(node)); }

  void on_kernel(const GpuGroupTotals& kernel) {
    const double seconds = kernel.seconds * summary_.unshared;
    advice_.push_back(
        {"gpu-kernel",
         fmt::format("the kernel {} takes {:.1f}% of the time", kernel.name, percent_of_run(seconds)),
         fmt::format("it ran {} times, for {} each time, mostly from {}", with_separators(kernel.count),
                     duration_text(mean_seconds(kernel)), run_.tree.path_text(kernel.node)),
         "make it faster, or launch it less often; Nsight Compute shows what holds a kernel up", seconds,
         place_of(kernel.node)});
  }

  const char* remedy_for_idling(CallTree::Node node) const {
    if (run_.tree.is_in_mpi(node))
      return "launch the kernels that need no messages first, so that they run during the communication";
    if (is_cuda_function(run_.tree.callee(node)))
      return "CUDA itself takes this time, as when it starts or allocates: make the call less often, or do "
             "more work in each run";
    return "move this work to the GPU, or launch the next kernels before it, so that both run at once";
  }

  void on_idle_time(const GpuGroupTotals& line) {
    const std::string callee = run_.tree.callee(line.node);
    advice_.push_back({"gpu-idle",
                       fmt::format("the GPU stands idle for {:.1f}% of the time while the CPU is {}",
                                   percent_of_run(line.seconds), callee.empty() ? "here" : "in " + callee),
                       fmt::format("it is idle for {} of {} in all; the heaviest path is {}",
                                   duration_text(summary_.idle_seconds), duration_text(summary_.seconds),
                                   run_.tree.path_text(line.node)),
                       remedy_for_idling(line.node), line.seconds, place_of(line.node)});
  }

  /// Returns the lines that launch them, whose idle time it accounts for.
  std::set<std::string> on_tiny_kernels() {
    constexpr std::uint64_t least_launches = 1000;
    std::set<std::string> lines;
    GpuGroupTotals all{GpuWork::kernel, ""};
    const GpuGroupTotals* commonest = nullptr;
    for (const GpuGroupTotals& line : summary_.lines) {
      if (mean_seconds(line) >= tiny_kernel_seconds ||
          run_.tree.frame(line.node).function.ends_with("GraphLaunch"))
        continue;
      lines.insert(line_name(run_.tree, line.node));
      all.count += line.count;
      all.seconds += line.seconds;
      if (commonest == nullptr || line.count > commonest->count) commonest = &line;
    }
    if (commonest == nullptr || all.count < least_launches * summary_.ranks) return {};
    double idle = 0;
    for (const GpuGroupTotals& line : summary_.idle)
      idle += lines.contains(line_name(run_.tree, line.node)) ? line.seconds : 0;
    advice_.push_back({"gpu-launches", "many tiny kernels keep the GPU waiting for their launches",
                       fmt::format("{} kernels ran for {} each, most of them {}, and the GPU stood idle for "
                                   "{} while they were launched",
                                   with_separators(all.count), duration_text(mean_seconds(all)),
                                   commonest->name, duration_text(idle)),
                       "fuse them into fewer kernels, or capture their launches in a CUDA graph", idle,
                       place_of(commonest->node)});
    return lines;
  }

  void on_copy(const GpuGroupTotals& copy) {
    const double seconds = copy.seconds * summary_.unshared;
    advice_.push_back(
        {"gpu-copies",
         fmt::format("copies {} the GPU take {:.1f}% of the time",
                     copy.work == GpuWork::to_gpu ? "to" : "from", percent_of_run(seconds)),
         fmt::format("{} of them moved {}, at {}/s", with_separators(copy.count), byte_size(copy.bytes),
                     byte_size(static_cast<WideCount>(copy.bytes_per_second(summary_.ranks)))),
         copy.name == schema::pageable_copy
             ? "keep the data on the GPU, or pin the host's buffer with cudaMallocHost or cudaHostRegister"
             : "keep the data on the GPU, or copy in a stream of its own while kernels run",
         seconds, place_of(copy.node)});
  }

  static bool is_far_from_its_gpu(const RankLoad& load) {
    const UsedGpu* gpu = load.gpus.main();
    if (gpu == nullptr || gpu->near_cpus.empty() || load.cpus.empty()) return false;
    const auto cpus_in = [](const std::string& list) {
      return parse_ranges(list, max_cpus_per_node, "CPU", {"the profile"});
    };
    const std::vector<std::uint32_t> near = cpus_in(gpu->near_cpus);
    return std::ranges::find_first_of(near, cpus_in(load.cpus)) == near.end();
  }

  /// The rank that copies longest sets the pace.
  void on_far_gpus() {
    std::map<std::uint32_t, std::map<CallTree::Node, double>> copying;
    for (const GpuTotals& totals : run_.gpu_work) {
      if (crosses_pcie(totals.work)) copying[totals.rank][totals.node] += totals.seconds;
    }
    std::size_t far_ranks = 0;
    const RankLoad* slowest = nullptr;
    double longest = 0;
    for (const RankLoad& load : run_.profile.loads) {
      if (!copying.contains(load.rank.value) || !is_far_from_its_gpu(load)) continue;
      ++far_ranks;
      double seconds = 0;
      for (const auto& path : copying[load.rank.value]) seconds += path.second;
      if (seconds > longest) longest = seconds, slowest = &load;
    }
    if (slowest == nullptr) return;
    const auto heaviest = std::ranges::max_element(copying[slowest->rank.value], {},
                                                   [](const auto& path) { return path.second; });
    advice_.push_back(
        {"gpu-far",
         fmt::format("{} to a GPU that is far from {} CPUs",
                     far_ranks == 1 ? "1 rank copies" : counted(far_ranks, "rank") + " copy",
                     far_ranks == 1 ? "its" : "their"),
         fmt::format("rank {} runs on CPUs {} and copies for {}, but its GPU {} is attached to CPUs {}",
                     slowest->rank.value, slowest->cpus, duration_text(longest),
                     slowest->gpus.main()->address, slowest->gpus.main()->near_cpus),
         fmt::format("give each rank its nearest GPU, with 'rankfit run {}' or srun's --gpu-bind=closest",
                     Parameter::gpu),
         longest, place_of(heaviest->first)});
  }

  const RunData& run_;
  GpuSummary summary_;
  std::vector<Advice>& advice_;
};

}  // namespace

void advise_on_gpus(const RunData& run, std::vector<Advice>& advice) {
  if (std::optional<GpuSummary> summary = summarise_gpus(run))
    GpuAdviser(run, std::move(*summary), advice).advise();
}

}  // namespace rankfit
