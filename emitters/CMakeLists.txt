rankfit_library(emitters
  SOURCES default_placement.cpp formats.cpp job.cpp launcher.cpp launcher_queries.cpp slurm_step.cpp
          files/bind_table.cpp files/host_order.cpp files/json.cpp files/placement_builder.cpp files/plain.cpp
          files/rankfile.cpp
          launchers/cray.cpp launchers/flux.cpp
          launchers/hydra/hydra.cpp launchers/hydra/intel.cpp launchers/hydra/mpich.cpp
          launchers/openmpi/openmpi.cpp launchers/openmpi/options.cpp launchers/openmpi/site_settings.cpp
          launchers/openmpi/variables.cpp
          launchers/slurm/node_map.cpp launchers/slurm/options.cpp launchers/slurm/slurm.cpp
          line/launch_line.cpp line/launch_options.cpp line/option_table.cpp line/shown_line.cpp
  USES core parts topology)
