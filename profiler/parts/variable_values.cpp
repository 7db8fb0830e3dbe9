#include "profiler/parts/variable_values.hpp"

#include <algorithm>
#include <initializer_list>
#include <string_view>

namespace rankfit::parts {
namespace {

constexpr std::size_t none = std::string_view::npos;
constexpr std::string_view name_letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789abcdefghijklmnopqrstuvwxyz";

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

bool is_name(std::string_view text) {
  return !text.empty() && text.find_first_not_of(name_letters) == none && (text[0] < '0' || text[0] > '9');
}

bool is_capital_name(std::string_view text) {
  return is_name(text) && std::ranges::none_of(text, [](char letter) { return letter >= 'a'; });
}

bool is_assignment(std::string_view word) {
  return word.find('=') != none && is_name(word.substr(0, word.find('=')));
}

bool bears_on_placement(std::string_view name) {
  const auto starts = [&](std::string_view start) { return name.starts_with(start); };
  return name.ends_with("_NUM_THREADS") || name.ends_with("_VISIBLE_DEVICES") ||
         std::ranges::any_of(
             std::initializer_list<std::string_view>{"I_MPI_PIN", "MPICH_RANK_REORDER_", "OMPI_MCA_rmaps",
                                                     "OMPI_MCA_hwloc", "PRTE_MCA_rmaps", "PRTE_MCA_hwloc",
                                                     "SLURM_NTASKS", "SLURM_CPU", "SRUN_CPU"},
             starts) ||
         is_one_of(name,
                   {"OMP_PLACES", "OMP_PROC_BIND", "GOMP_CPU_AFFINITY", "KMP_AFFINITY", "ZE_AFFINITY_MASK",
                    "UCX_NET_DEVICES", "I_MPI_PERHOST", "I_MPI_JOB_RESPECT_PROCESS_PLACEMENT",
                    "I_MPI_HYDRA_HOST_FILE", "HYDRA_HOST_FILE", "SLURM_HOSTFILE", "SLURM_DISTRIBUTION",
                    "SLURM_HINT", "SLURM_THREADS_PER_CORE", "SLURM_TRES_PER_TASK"});
}

/// The first of the `ends` that is neither quoted nor escaped.
std::size_t end_of_value(std::string_view text, std::size_t at, std::string_view ends) {
  for (char quote = 0; at < text.size() && (quote != 0 || ends.find(text[at]) == none); ++at) {
    if (text[at] == '\\' && quote != '\'') {
      ++at;
    } else if (quote == 0 ? text[at] == '"' || text[at] == '\'' : text[at] == quote) {
      quote = quote == 0 ? text[at] : '\0';
    }
  }
  return std::min(at, text.size());
}

class ValueFinder {
 public:
  explicit ValueFinder(const std::vector<std::string>& command) : command_(command) {}

  std::vector<VariableValue> run() && {
    bool takes_assignments = true;  // at the start of the line, and after env
    bool follows_shell = false;
    for (; word_ < command_.size(); ++word_) {
      const std::string_view word = command_[word_];
      const std::string_view file = word.substr(word.rfind('/') + 1);
      if (is_assignment(word)) {
        if (takes_assignments) read_list(0, "");
      } else if (!word.starts_with('-')) {
        takes_assignments = file == "env";
        follows_shell =
            (follows_shell && word == "pipefail") || is_one_of(file, {"sh", "bash", "dash", "ksh", "zsh"});
      } else if (takes_assignments && is_one_of(word, {"-u", "--unset", "-C", "--chdir"})) {
        ++word_;
      } else if ((takes_assignments && word == "-S") ||
                 (follows_shell && !word.starts_with("--") && word.find('c') != none)) {
        if (++word_ < command_.size()) read_shell_line();
      } else {
        read_option(word);
      }
    }
    return std::move(found_);
  }

 private:
  std::string_view word_at(std::size_t i) const {
    return i < command_.size() ? command_[i] : std::string_view();
  }

  void add(std::string_view name, std::size_t begin, std::size_t end, bool is_in_shell_line = false) {
    if (end > begin && !bears_on_placement(name))
      found_.push_back({std::string(name), word_, begin, end, is_in_shell_line});
  }

  /// A piece without '=' is a name to pass on, or else more of the value before it.
  void read_list(std::size_t begin, std::string_view separators, std::size_t end_in_shell_line = none) {
    const std::string_view text = word_at(word_).substr(0, end_in_shell_line);
    const std::size_t earlier = found_.size();
    for (std::size_t end = 0; begin < text.size(); begin = end + 1) {
      end = end_of_value(text, begin, separators);
      const std::string_view piece = text.substr(begin, end - begin);
      if (is_assignment(piece)) {
        add(piece.substr(0, piece.find('=')), begin + piece.find('=') + 1, end, end_in_shell_line != none);
      } else if (found_.size() > earlier && found_.back().end + 1 == begin && !is_capital_name(piece)) {
        found_.back().end = end;
      }
    }
  }

  void read_option(std::string_view word) {
    const std::size_t start = std::min(word.find_first_not_of('-'), word.size());
    const std::size_t equals = word.find('=');
    const std::string_view option = word.substr(start, equals - start);
    const std::string_view next = word_at(word_ + 1);
    const bool is_export = is_one_of(option, {"exp", "expo", "expor", "export"});
    if (option.ends_with("mca") && next == "mca_base_env_list") {
      word_ += 2;
      read_list(0, ";");
    } else if (is_export || is_one_of(option, {"x", "e", "E", "env", "genv", "setenv"})) {
      const std::string_view separators = is_export ? "," : "";
      if (equals != none) return read_list(equals + 1, separators);
      if (is_name(next) && (option == "genv" || (option == "env" && is_option_of_hydra()))) {
        word_ += 2;
        add(next, 0, word_at(word_).size());
      } else if (next.find('=') != none) {
        ++word_;
        read_list(0, separators);
      }
    } else if (word.starts_with("-x") && is_assignment(word.substr(2))) {
      read_list(2, "");
    }
  }

  /// Its "-env NAME VALUE" has a program after it, unlike a program's own "-env test case.in".
  bool is_option_of_hydra() const {
    return word_ + 3 < command_.size() &&
           std::any_of(command_.data(), command_.data() + word_, [](const std::string& word) {
             return word.find("mpiexec") != none || word.find("mpirun") != none;
           });
  }

  /// Among a program's arguments, a name in small letters is taken for one of its settings.
  void read_shell_line() {
    const std::string_view text = word_at(word_);
    bool takes_assignments = true;
    for (std::size_t begin = 0, end = 0; begin < text.size(); begin = end + 1) {
      end = end_of_value(text, begin, " \t\n;&|<>()");
      const std::string_view word = text.substr(begin, end - begin);
      if (word.starts_with("--export=")) {
        read_list(begin + word.find('=') + 1, ",", end);
      } else if (const std::string_view name = word.substr(0, word.find('=')); is_assignment(word)) {
        // A reference such as $SLURM_LOCALID tells nothing, and the line needs it.
        const std::string_view value = word.substr(name.size() + 1);
        if ((takes_assignments || is_capital_name(name)) && !value.starts_with('$') &&
            !value.starts_with("\"$"))
          add(name, begin + name.size() + 1, end, true);
      } else if (!word.empty()) {
        takes_assignments = is_one_of(word, {"export", "env", "-x", "do", "then", "else", "{"});
      }
      if (end < text.size() && std::string_view("\n;&|(").find(text[end]) != none) takes_assignments = true;
    }
  }

  const std::vector<std::string>& command_;
  std::size_t word_ = 0;
  std::vector<VariableValue> found_;
};

}  // namespace

std::vector<VariableValue> private_values(const std::vector<std::string>& command) {
  return ValueFinder(command).run();
}

std::vector<std::string> without_private_values(std::vector<std::string> command) {
  std::vector<VariableValue> values = private_values(command);
  std::ranges::reverse(values);
  for (const auto& [name, word, begin, end, is_in_shell_line] : values)
    command[word].replace(begin, end - begin, is_in_shell_line ? "\"$" + name + "\"" : "$" + name);
  return command;
}

}  // namespace rankfit::parts
