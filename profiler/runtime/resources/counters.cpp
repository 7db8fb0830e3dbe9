#include "profiler/runtime/resources/counters.hpp"

#include <dlfcn.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <optional>

#include "profiler/format/schema.hpp"
#include "profiler/parts/parts.hpp"
#include "profiler/runtime/resources/probe.hpp"

namespace rankfit::runtime {
namespace {

std::vector<std::string> pieces(const std::string& text, char separator) {
  std::vector<std::string> found;
  for (std::size_t at = 0; at < text.size(); at += found.back().size() + 1)
    found.push_back(text.substr(at, text.find(separator, at) - at));
  return found;
}

/// A processor has few counters, and ours would make the program's own take turns.
bool program_uses_counters() {
  const bool found = ::dlsym(RTLD_DEFAULT, "PAPI_library_init") != nullptr ||
                     ::dlsym(RTLD_DEFAULT, "likwid_markerInit") != nullptr;
  ::dlerror();
  return found;
}

int open_event(perf_event_attr& event) {
  // Without privilege only user mode can be counted, where the scheduler's events would always be zero.
  const bool is_software = event.type == PERF_TYPE_SOFTWARE;
  event.exclude_kernel = !is_software || (event.config != PERF_COUNT_SW_CONTEXT_SWITCHES &&
                                          event.config != PERF_COUNT_SW_CPU_MIGRATIONS);
  event.exclude_hv = 1;
  return static_cast<int>(::syscall(SYS_perf_event_open, &event, 0, -1, -1, PERF_FLAG_FD_CLOEXEC));
}

/// Scaled up if the event had to share a counter; nothing if it never got one, or the program has closed it.
std::optional<double> read_event(int descriptor, std::uint64_t id) {
  std::uint64_t present_id = 0;
  struct {
    std::uint64_t value, enabled, running;
  } reading{};
  if (::ioctl(descriptor, PERF_EVENT_IOC_ID, &present_id) != 0 || present_id != id ||
      ::read(descriptor, &reading, sizeof reading) != sizeof reading || reading.running == 0) {
    return std::nullopt;
  }
  return static_cast<double>(reading.value) *
         (static_cast<double>(reading.enabled) / static_cast<double>(reading.running));
}

}  // namespace

/// `text` is a line from the probe. Returns what is wrong, if anything.
std::string Counters::open_terms(const char* text, std::vector<Term>& terms) {
  if (*text == '!') return text + 1;
  perf_event_attr event{};
  event.size = sizeof event;
  event.inherit = 1;
  event.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
  long long factor = 0;
  for (int used = 0; std::sscanf(text, "%lld %u %llu %llu %llu%n", &factor, &event.type, &event.config,
                                 &event.config1, &event.config2, &used) == 5;
       text += used) {
    const int descriptor = open_event(event);
    if (descriptor < 0) {
      const int error = errno;
      for (const Term& term : terms) ::close(term.descriptor);
      terms.clear();
      if (error == EACCES || error == EPERM) return "not permitted; see /proc/sys/kernel/perf_event_paranoid";
      return std::string("this machine does not count it (") + std::strerror(error) + ")";
    }
    ::ioctl(descriptor, PERF_EVENT_IOC_ID,
            &terms.emplace_back(Term{static_cast<double>(factor), descriptor, 0}).id);
  }
  return terms.empty() ? "rankfit-probe gave no events for it" : "";
}

Counters::Counters(const std::string& list, const std::string& usual_answer) {
  if (list == "none") return;
  const std::string wanted = list.empty() ? parts::usual_counters : list;
  const bool yields = list.empty() && program_uses_counters();
  const std::vector<std::string> lines =
      pieces(yields                                  ? ""
             : list.empty() && !usual_answer.empty() ? usual_answer
                                                     : run_probe("counters", wanted).value_or(""),
             '\n');
  for (const std::string& name : pieces(wanted, ',')) {
    const std::size_t line = events_.size();
    Event& event = events_.emplace_back(Event{parts::json_string(name), "", {}});
    const std::string fault = yields                ? "the program uses the counters itself"
                              : line < lines.size() ? open_terms(lines[line].c_str(), event.terms)
                                                    : "rankfit-probe did not run";
    if (!fault.empty()) event.json_fault = parts::json_string(fault);
  }
}

std::set<int> Counters::descriptors() const {
  std::set<int> open;
  for (const Event& event : events_) {
    for (const Term& term : event.terms) open.insert(term.descriptor);
  }
  return open;
}

void Counters::write(PartFile& out, int rank) const {
  if (events_.empty()) return;
  begin_record(out, schema::Kind::counters) << R"(,"rank":)" << rank << R"(,"counters":[)";
  for (const Event& event : events_) {
    std::string_view fault = event.json_fault;
    double value = 0;
    for (const Term& term : event.terms) {
      const std::optional<double> count = read_event(term.descriptor, term.id);
      if (!count) fault = R"("it never got a counter")";
      value += term.factor * count.value_or(0);
    }
    out << (&event == events_.data() ? "" : ",") << R"({"name":)" << event.json_name;
    if (fault.empty()) {
      out << R"(,"value":)" << std::llround(std::max(value, 0.0)) << "}";
    } else {
      out << R"(,"unavailable":)" << fault << "}";
    }
  }
  out << "]}\n";
}

}  // namespace rankfit::runtime
