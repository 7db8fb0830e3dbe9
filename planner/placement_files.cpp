#include "planner/placement_files.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "core/io/output_file.hpp"
#include "core/parameter.hpp"
#include "core/process/environment.hpp"
#include "core/text.hpp"
#include "emitters/line/shown_line.hpp"

namespace rankfit {
namespace {

std::string launch_line_of(const JobLayout& layout, const LaunchRequest& request) try {
  const Launcher* launcher = layout.format.launcher;
  if (launcher == nullptr)
    return fmt::format("no launcher reads this format; choose the launcher's own with {}", Parameter::format);
  if (can_launch(layout)) return printable(shown_line(launcher->start(request)));
  return fmt::format("none: this file is for {}, which the program does not use; map with {} {}",
                     launcher->serves, Parameter::format, fitting_format(layout.job).name);
} catch (const InputError& error) {
  return fmt::format("none: {}", error.what());
}

}  // namespace

Destination destination_of(const std::string& output) {
  std::error_code ignored;
  return is_standard_output(output) || output.starts_with("/dev/") ||
                 std::filesystem::is_other(output, ignored)
             ? Destination::stream
             : Destination::file;
}

Delivery delivery_by_files(const JobLayout& layout, DeviceChoice devices, Destination destination) {
  // The slots of a bare hierarchy may stand for any CPUs.
  const bool can_keep_table = destination == Destination::file && !layout.machine.parts().fills_in_slot_order;
  return can_keep_table || layout.format.holds != Format::Holds::hosts || devices.any()
             ? Delivery::with_bind_table
             : Delivery::launcher_file;
}

bool can_launch(const JobLayout& layout) {
  const Launcher* launcher = layout.format.launcher;
  return launcher != nullptr &&
         (layout.profile.mpi_library.empty() || launcher->can_start(layout.job.library));
}

void PlacementFiles::write(const JobLayout& layout, const Placement& placement) const {
  write_output(path, [&](std::ostream& out) {
    layout.format.write(out, layout.machine, placement);
    if (!table.empty() && out.flush())
      write_output(table_path, [&](std::ostream& beside) { beside << table; });
  });
}

PlacementFiles placement_files(const JobLayout& layout, const Placement& placement, DeviceChoice devices,
                               const std::string& output) {
  PlacementFiles files{output, output + std::string(table_suffix), {}, {}};
  LaunchRequest request{layout.job,
                        layout.launch_options,
                        layout.machine,
                        placement,
                        is_standard_output(output) ? "FILE" : output,
                        {},
                        devices};
  if (layout.delivery != Delivery::launcher_file) {
    request.wrapper = [&](const BindTable& table) {
      if (destination_of(output) == Destination::stream) return Command{own_path(), "bind", table.text('+')};
      files.table = table.text('\n') + "\n";
      return Command{own_path(), "bind", files.table_path};
    };
  }
  files.launch_line = launch_line_of(layout, request);
  return files;
}

ReadPlacement read_placement(LineReader& lines, const JobLayout& layout) {
  const Machine& machine = layout.machine;
  const Format& format = layout.format;
  const std::uint32_t ranks = layout.job.ranks;
  if (format.holds == Format::Holds::order) {
    const Machine filled = machine.limited_to(machine.ranks_per_host(layout.baseline.placement));
    return {machine, machine.carried_from(filled, format.read(lines, filled, ranks))};
  }
  ReadPlacement read{format.holds == Format::Holds::cores ? machine.with_every_core() : machine, {}};
  read.placement = format.read(lines, read.machine, ranks);
  const std::string table_path = lines.path() + std::string(table_suffix);
  if (std::error_code ignored;
      format.holds != Format::Holds::hosts || !std::filesystem::exists(table_path, ignored))
    return read;
  const Machine whole = machine.with_every_core();
  const std::optional<Placement> bound = placement_in(read_bind_table(table_path), whole, ranks);
  if (bound && hosts_of(whole, *bound) == hosts_of(machine, read.placement)) {
    read = {whole, *bound};
  } else {
    read.notes.push_back(quote(table_path) +
                         " is for another placement or machine, so the cores are the launcher's own");
  }
  return read;
}

}  // namespace rankfit
