#include <cstdlib>
#include <filesystem>
#include <map>

#include "core/io/line_reader.hpp"
#include "core/process/capture.hpp"
#include "core/process/environment.hpp"
#include "core/text.hpp"
#include "emitters/launchers/openmpi/openmpi.hpp"

namespace rankfit {

std::map<std::string, std::string> site_parameters_of(const std::string& mpirun, std::uint32_t version) {
  std::error_code ignored;
  const std::filesystem::path program =
      std::filesystem::canonical(find_program(mpirun).value_or(mpirun), ignored);
  std::map<std::string, std::string> parameters;
  const std::filesystem::path prefix = program.parent_path().parent_path();
  const std::filesystem::path settings = prefix == "/usr" ? "/etc/openmpi" : prefix / "etc";
  const std::string hosts = settings / (version < 5 ? "openmpi-default-hostfile" : "prte-default-hostfile");
  if (std::filesystem::is_regular_file(hosts, ignored) && LineReader(hosts).next_uncommented())
    parameters["orte_default_hostfile"] = hosts;
  const std::filesystem::path home(environment("HOME"));
  std::vector<std::filesystem::path> files{settings / "openmpi-mca-params.conf",
                                           settings / "prte-mca-params.conf",
                                           home / ".openmpi/mca-params.conf", home / ".prte/mca-params.conf"};
  for (const std::string_view file : words(environment("OMPI_MCA_mca_base_param_files"), ",:"))
    files.emplace_back(file);
  for (const std::filesystem::path& file : files) {
    if (!std::filesystem::is_regular_file(file, ignored) ||
        (version < 5 && file.string().find("prte") != std::string::npos))
      continue;
    LineReader lines(file);
    while (const auto line = lines.next_uncommented()) {
      const std::size_t equals = line->find('=');
      const std::string name(trim(line->substr(0, equals)));
      std::string value(equals == std::string_view::npos ? "" : trim(line->substr(equals + 1)));
      std::erase(value, '"');
      parameters[name] = value;
      if (value.empty() || is_among(value, "false 0")) parameters.erase(name);
    }
  }
  return parameters;
}

/// Version 4 refuses our -x beside such a list, so it is asked itself. Version 5 takes both, and its
/// ompi_info takes half a second.
EnvironmentList configured_environment_list(const std::string& mpirun, std::uint32_t version) {
  const bool asks = version < 5;
  const std::string info =
      std::filesystem::path(find_program(mpirun).value_or(mpirun)).replace_filename("ompi_info");
  // Loading the components would take most of its time.
  const std::string report =
      asks ? cached_output_of({"env", "OMPI_MCA_mca_base_component_path=/dev/null", info, "--parsable",
                               "--param", "mca", "base", "--level", "9"})
           : "";
  const auto in_files = asks ? std::map<std::string, std::string>() : site_parameters_of(mpirun, version);
  const auto value_of = [&](const std::string& parameter, const std::string& usual) {
    if (const char* value = std::getenv(("OMPI_MCA_" + parameter).c_str())) return std::string(value);
    const std::string key = parameter + ":value:";
    const std::size_t at = report.find(key);
    if (at == std::string::npos) return in_files.contains(parameter) ? in_files.at(parameter) : usual;
    const std::string value = report.substr(at + key.size(), report.find('\n', at) - at - key.size());
    return value.starts_with('"') ? value.substr(1, value.size() - 2) : value;
  };
  return {value_of("mca_base_env_list", ""), value_of("mca_base_env_list_delimiter", ";")};
}

}  // namespace rankfit
