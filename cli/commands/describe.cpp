#include <fmt/ostream.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <ostream>

#include "cli/command_line.hpp"
#include "core/io/output_file.hpp"
#include "core/text.hpp"

// Writes the man page and the shells' completions from the commands' own tables, as part of the build.

namespace rankfit {
namespace {

std::vector<CommandEntry> public_commands() {
  std::vector<CommandEntry> shown;
  std::ranges::copy_if(subcommands(), std::back_inserter(shown),
                       [](const CommandEntry& entry) { return !entry.summary.empty(); });
  return shown;
}

bool is_flag(const Argument& argument) { return argument.names.starts_with('-'); }
bool names_a_file(const Argument& argument) {
  return argument.value_name == "FILE" || argument.value_name == "FOLDER" || argument.value_name == "NODE";
}

std::string escaped(std::string_view text, std::string_view special) {
  std::string result;
  for (const char c : text)
    result += special.find(c) == std::string_view::npos ? std::string{c} : std::string{'\\', c};
  return result;
}

std::string roff(std::string_view text) {
  std::string result = "\\&";
  for (const char c : text)
    result += c == '\\'   ? "\\e"
              : c == '-'  ? "\\-"
              : c == '\'' ? "\\(aq"
              : c == '\n' ? "\n.br\n\\&"
                          : std::string{c};
  return result;
}

void write_man_page(std::ostream& out) {
  fmt::print(out,
             ".TH RANKFIT 1 \"\" \"rankfit " RANKFIT_VERSION
             "\"\n.nh\n.ad l\n.SH NAME\nrankfit \\- place the ranks of an MPI job\n"
             ".SH SYNOPSIS\n.B rankfit\n.I COMMAND\n[\\fIOPTION\\fR...]\n.SH DESCRIPTION\n{}\n.SH COMMANDS\n",
             roff(purpose));
  for (const CommandEntry& entry : public_commands()) {
    fmt::print(out, ".SS rankfit {0}\n{1}. For example:\n.IP\n.B rankfit {0} {2}\n", entry.name,
               roff(entry.summary), roff(entry.example));
    for (const Argument& argument : entry.command().arguments()) {
      const auto* const usual = std::get_if<std::string*>(&argument.target);
      fmt::print(out, ".TP\n\\fB{}\\fR \\fI{}\\fR\n{}{}\n",
                 roff(fmt::to_string(fmt::join(split(argument.names, ','), ", "))), roff(argument.value_name),
                 roff(argument.help),
                 usual != nullptr && !(*usual)->empty() ? roff("; by default " + **usual) : "");
    }
  }
  out << ".SH EXIT STATUS\n0 for success, 1 for a check that failed, 2 for bad usage or input, and 3 for any "
         "other failure.\n"
         "Once the job has started, \\fBprofile\\fR and \\fBrun\\fR end as it does.\n"
         ".SH ENVIRONMENT\n.TP\n.B RANKFIT_MACHINE\nThe site's machine file.\n.TP\n.B NO_COLOR\nNo colours "
         "in the terminal.\n"
         ".SH SEE ALSO\nThe manual is in \\fIshare/doc/rankfit\\fR under the prefix of the installation.\n";
}

void write_bash_completion(std::ostream& out) {
  out << R"sh(_rankfit() {
  local word=${COMP_WORDS[COMP_CWORD]} words='' flags='' i
  for ((i = 2; i < COMP_CWORD; i++)); do
    [[ ${COMP_WORDS[i]} == -- ]] || continue
    ((i + 1 < COMP_CWORD)) || mapfile -t COMPREPLY < <(compgen -c -- "$word" | sort -u)
    return 0
  done
  case ${COMP_WORDS[1]} in
)sh";
  std::vector<std::string_view> names;
  std::string values;
  for (const CommandEntry& entry : public_commands()) {
    names.push_back(entry.name);
    std::string flags = "--help";
    for (const Argument& argument : entry.command().arguments()) {
      if (is_flag(argument)) flags += fmt::format(" {}", fmt::join(split(argument.names, ','), " "));
      if (const auto& known = argument.completions; !known.empty())
        values += fmt::format("    {}:{}) words='{}' ;;\n", entry.name, split(argument.names, ',').back(),
                              fmt::join(known, " "));
    }
    fmt::print(out, "    {}) flags='{}' ;;\n", entry.name, flags);
  }
  fmt::print(out, R"sh(  esac
  case ${{COMP_WORDS[1]}}:${{COMP_WORDS[COMP_CWORD - 1]}} in
{}  esac
  [[ $word != -* ]] || words=$flags
  ((COMP_CWORD > 1)) || words='--help --version {}'
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}}
complete -o default -F _rankfit rankfit
)sh",
             values, fmt::join(names, " "));
}

void write_zsh_completion(std::ostream& out) {
  out << "#compdef rankfit\n\nif ((CURRENT == 2)); then\n  local -a names=(\n";
  for (const CommandEntry& entry : public_commands())
    fmt::print(out, "    {}\n", shell_word(fmt::format("{}:{}", entry.name, entry.summary)));
  out << R"sh(  )
  _describe command names
  return
fi
local -i marker=${words[(i)--]}
if ((marker < CURRENT)); then
  shift marker words
  ((CURRENT -= marker))
  _normal
  return
fi
shift words
((CURRENT--))
case $words[1] in
)sh";
  for (const CommandEntry& entry : public_commands()) {
    fmt::print(out, "  {}) _arguments --help", entry.name);
    for (const Argument& argument : entry.command().arguments()) {
      if (!is_flag(argument)) continue;
      const auto& known = argument.completions;
      const std::string action = names_a_file(argument) ? "_files"
                                 : known.empty()        ? " "
                                                        : fmt::format("({})", fmt::join(known, " "));
      const std::string value =
          argument.value_name.empty() ? "" : fmt::format(":{}:{}", argument.value_name, action);
      for (const std::string_view name : split(argument.names, ','))
        fmt::print(out, " \\\n    {}",
                   shell_word(fmt::format("{}[{}]{}", name,
                                          escaped(split(argument.help, '\n').front(), "[]:\\"), value)));
    }
    out << " '*:file:_files' ;;\n";
  }
  out << "esac\n";
}

struct Description {
  std::string_view name;
  void (*write)(std::ostream& out);
};
constexpr std::array descriptions{Description{"man", write_man_page},
                                  Description{"bash", write_bash_completion},
                                  Description{"zsh", write_zsh_completion}};

class DescribeCommand final : public Subcommand {
  std::vector<Argument> arguments() override {
    return {{"kind", "NAME", choices(descriptions), &kind_},
            output_argument("Instead of standard output", &output_)};
  }

  int run() override {
    write_output(output_, find_by_name(descriptions, kind_, "kind", {"describe"}).write);
    return 0;
  }

  std::string kind_;
  std::string output_;
};

}  // namespace

Subcommand& describe_command() {
  static DescribeCommand command;
  return command;
}

}  // namespace rankfit
