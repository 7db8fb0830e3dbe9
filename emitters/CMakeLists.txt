rankfit_library(emitters
  SOURCES default_placement.cpp formats.cpp job.cpp launch_line.cpp shown_line.cpp
          files/bind_table.cpp files/host_order.cpp files/json.cpp files/placement_builder.cpp files/plain.cpp
          files/rankfile.cpp
          launchers/cray.cpp launchers/flux.cpp launchers/hydra.cpp launchers/intel.cpp launchers/mpich.cpp
          launchers/openmpi.cpp launchers/openmpi_variables.cpp launchers/slurm.cpp
  USES core parts topology)
