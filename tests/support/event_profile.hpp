#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <string>
#include <utility>
#include <vector>

namespace rankfit::test {

/// Writes the profile of a made-up run, call by call. Times are seconds.
class EventProfile {
 public:
  EventProfile(int ranks, int ranks_on_a_host) : ranks_(ranks), ranks_on_a_host_(ranks_on_a_host) {}

  double clock(int rank) const { return ranks_[rank].clock; }

  void compute(int rank, double seconds) {
    ranks_[rank].clock += seconds;
    ranks_[rank].computing += seconds;
    ranks_[rank].all_computing += seconds;
  }

  void send(int rank, int to, std::uint64_t bytes) {
    auto& [sum, messages] = ranks_[rank].sent[to];
    sum += bytes;
    post(rank, 0, fmt::format("{},0,{},{}", to, messages++, bytes));
  }

  void receive(int rank, int from) {
    post(rank, 1, from < 0 ? "-1,0,0" : fmt::format("{},0,{}", from, ranks_[rank].received[from]++));
    has_wildcards_ = has_wildcards_ || from < 0;
  }

  void enter(int rank, const std::string& operation, int root = 0, int bytes = 0) {
    post(rank, 3,
         fmt::format(R"("{}",1,{},{},{},{},{})", operation, ranks_.size(), rank, ranks_[rank].collectives++,
                     root, bytes));
  }

  /// For all that the rank has posted.
  void wait_until(int rank, double time) {
    ranks_[rank].clock = std::max(ranks_[rank].clock, time);
    add(rank, 2, fmt::format("{0},{0}", std::exchange(ranks_[rank].posted, 0)));
  }

  /// It takes no time once the last rank has entered it.
  void barrier() {
    double last = 0;
    for (const RankState& rank : ranks_) last = std::max(last, rank.clock);
    for (int rank = 0; rank < std::ssize(ranks_); ++rank) enter(rank, "barrier"), wait_until(rank, last);
  }

  /// Each host's clock is `skew` ahead of the previous host's.
  std::string text(double skew = 0) const {
    std::string text = fmt::format(
        R"({{"format":"rankfit-profile","version":1,"ranks":{0},"recorded_ranks":{0},"complete":true,"launch":[]}})"
        "\n",
        ranks_.size());
    for (int number = 0; number < std::ssize(ranks_); ++number) {
      const RankState& rank = ranks_[number];
      const int host = number / ranks_on_a_host_;
      text += fmt::format(R"({{"kind":"rank","rank":{},"host":"n{}","cpus":"{}","wall_ns":{},"mpi_ns":{},)"
                          R"("user_ns":0,"system_ns":0,"peak_memory_bytes":0}})"
                          "\n",
                          number, host, number % ranks_on_a_host_, ns(rank.clock),
                          std::max<std::int64_t>(0, ns(rank.clock - rank.all_computing)));
      for (const auto& [to, volume] : rank.sent) {
        text += fmt::format(R"({{"kind":"traffic","rank":{},"channel":"send","peers":[[{},{},{}]]}})"
                            "\n",
                            number, to, volume.first, volume.second);
      }
      text += fmt::format(
          R"({{"kind":"events","rank":{},"begin_ns":{},"from_start":true,"wildcards":{},"events":[{}]}})"
          "\n",
          number, ns(1000 + host * skew), has_wildcards_, fmt::join(rank.events, ","));
    }
    return text + "{\"kind\":\"end\"}\n";
  }

 private:
  struct RankState {
    double clock = 0;
    std::int64_t last_event = 0;
    double computing = 0;
    double all_computing = 0;
    int posted = 0;
    int collectives = 0;
    std::map<int, std::pair<std::uint64_t, std::uint64_t>> sent;
    std::map<int, int> received;
    std::vector<std::string> events;
  };

  static std::int64_t ns(double seconds) { return std::llround(1e9 * seconds); }

  void add(int rank, int kind, const std::string& fields) {
    RankState& state = ranks_[rank];
    state.events.push_back(fmt::format("[{},{},{},{}]", kind, ns(state.clock) - state.last_event,
                                       ns(std::exchange(state.computing, 0)), fields));
    state.last_event = ns(state.clock);
  }

  void post(int rank, int kind, const std::string& fields) {
    add(rank, kind, fields);
    ++ranks_[rank].posted;
  }

  std::vector<RankState> ranks_;
  int ranks_on_a_host_;
  bool has_wildcards_ = false;
};

/// Eight ranks on two hosts. Each computes for `computing`, and then trades 50 kB with its counterpart on the
/// other host, over NICs of `rate` bytes a second that serve the ranks in turn.
inline EventProfile exchange_between_two_hosts(double rate, double computing, int steps = 20) {
  constexpr int bytes = 50'000;
  EventProfile run(8, 4);
  for (int step = 0; step < steps; ++step) {
    for (int rank = 0; rank < 8; ++rank) {
      run.compute(rank, computing * (1 + 1e-3 * (rank % 4)));
      run.receive(rank, rank ^ 4);
      run.send(rank, rank ^ 4, bytes);
    }
    const double start = run.clock(0);
    for (int rank = 0; rank < 8; ++rank) run.wait_until(rank, start + (rank % 4 + 1) * bytes / rate);
    run.barrier();
  }
  return run;
}

}  // namespace rankfit::test
