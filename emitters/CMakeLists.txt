rankfit_library(emitters
  SOURCES bind_table.cpp cray.cpp default_placement.cpp flux.cpp formats.cpp host_order.cpp hydra.cpp intel.cpp
          job.cpp json.cpp launch_line.cpp mpich.cpp openmpi.cpp openmpi_variables.cpp plain.cpp rankfile.cpp
          seating.cpp shown_line.cpp slurm.cpp
  USES core parts topology)
