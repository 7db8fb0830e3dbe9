#include "planner/options.hpp"

#include "core/parameter.hpp"
#include "profiler/format/input.hpp"

namespace rankfit {

std::string InputOptions::name() const { return file.value_or(name_of(Parameter::grid)); }

Profile InputOptions::read() const {
  Selection with_events = selection;
  with_events.wants_events = true;
  if (file) return read_input(*file, matrix, with_events);
  Profile profile;
  profile.traffic = grid_traffic(grid.value());
  return profile;
}

}  // namespace rankfit
