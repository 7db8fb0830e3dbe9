#include <fmt/format.h>

#include <array>

#include "cli/input.hpp"
#include "cli/machine_options.hpp"
#include "cli/map_summary.hpp"
#include "core/output_file.hpp"
#include "core/parallel.hpp"
#include "core/text.hpp"

namespace rankfit {
namespace {

constexpr std::uint32_t max_threads = 1024;
/// More would gain little, and login nodes are shared.
constexpr int most_default_threads = 16;

struct EffortName {
  std::string_view name;
  Effort effort;
};
constexpr std::array efforts{EffortName{"fast", Effort::fast}, EffortName{"default", Effort::standard},
                             EffortName{"strong", Effort::strong}};

struct Objective {
  std::string_view name;
};
constexpr std::array objectives{Objective{"distance"}};

std::chrono::steady_clock::time_point deadline_after(const std::string& text) {
  const std::chrono::duration<double> limit(parse_time(text, 0.001, "--time-limit"));
  return std::chrono::steady_clock::now() + std::chrono::ceil<std::chrono::microseconds>(limit);
}

std::string heuristics_help() {
  std::string help = "A heuristic, and any refiners after it, as in metis+anneal:";
  for (const Heuristic& heuristic : catalog()) {
    help += fmt::format("\n  {:<9}{}{}", heuristic.name, heuristic.role == Role::refiner ? "refiner: " : "",
                        heuristic.summary);
  }
  return help;
}

class MapCommand final : public Subcommand {
  std::vector<Argument> arguments() override {
    return machine_.after(
        {{"input", "FILE", "A profile, or a Matrix Market matrix of bytes", &input_},
         phase_argument(phases_),
         {"-o,--output", "FILE", "Instead of standard output", &output_},
         {"--format", "NAME", choices(formats()) + "; by default slurm in a Slurm job, else openmpi",
          &format_},
         {"--heuristic", "NAME", heuristics_help(), &heuristic_},
         {"--effort", "NAME", choices(efforts), &effort_},
         {"--objective", "NAME", "What to lower; distance is the sum of bytes times distance", &objective_},
         {"--pack", "", "Let a host take more ranks than it does by default", &pack_},
         {"--time-limit", "SECONDS", "Stop searching then, and give the best so far", &time_limit_},
         {"--seed", "N", "The same seed gives the same placement", &seed_},
         {"--threads", "N", "By default one for each CPU, up to 16", &threads_}});
  }

  Search search() const {
    find_by_name(objectives, objective_, "objective", {"--objective"});
    const auto seed = parse_digits(seed_);
    if (!seed)
      throw InputError({"--seed"}, fmt::format("{} is not a seed", quote(seed_)),
                       "give a whole number from 0 to 2^64 - 1");
    return {*seed, find_by_name(efforts, effort_, "effort", {"--effort"}).effort,
            time_limit_ ? std::optional(deadline_after(*time_limit_)) : std::nullopt};
  }

  int threads() const {
    if (threads_)
      return static_cast<int>(parse_number(*threads_, 1, max_threads, "thread count", {"--threads"}));
    return std::min(available_threads(), most_default_threads);
  }

  int run() override {
    const Search settings = search();
    const int thread_count = threads();
    const Chain chain = parse_chain(heuristic_, {"--heuristic"});
    const Format* chosen_format =
        format_ ? &find_by_name(formats(), *format_, "format", {"--format"}) : nullptr;
    std::vector<std::optional<std::string>> inputs = machine_.files();
    inputs.emplace_back(input_);
    check_output(output_, inputs);
    const Profile profile = read_input(input_, phases_);
    const Job job = job_of(profile);
    const Machine machine = machine_.machine(job);
    require_room(machine, job.ranks, input_);

    const Format& format = chosen_format != nullptr ? *chosen_format : usual_format(job);
    const Baseline baseline = baseline_for(profile, machine, machine_.launcher(&format, job));
    MapRequest request{profile.traffic, machine, baseline.placement, chain, settings, thread_count, {}};
    // A bare matrix or hierarchy poses an abstract problem, in which every slot is as good as any other.
    request.may_pack = pack_ || profile.loads.empty() || machine.parts().fills_in_slot_order;
    if (format.as_launched != nullptr)
      request.as_launched = std::bind_front(format.as_launched, std::cref(machine));
    const Mapping mapping = find_mapping(request);
    write_output(output_, [&](std::ostream& out) { format.write(out, machine, mapping.placement); });
    fmt::print(stderr, "{}",
               summarise({profile, machine, baseline, format, output_,
                          evaluate(profile.traffic, machine, request.baseline), mapping}));
    return 0;
  }

  MachineOptions machine_;
  std::string input_;
  std::optional<std::string> phases_;
  std::string output_;
  std::optional<std::string> format_;
  std::string heuristic_ = "auto";
  std::string effort_ = "default";
  std::string objective_ = "distance";
  std::optional<std::string> time_limit_;
  bool pack_ = false;
  std::string seed_ = "1";
  std::optional<std::string> threads_;
};

}  // namespace

Subcommand& map_command() {
  static MapCommand command;
  return command;
}

}  // namespace rankfit
