rankfit_library(emitters
  SOURCES formats.cpp hydra.cpp json.cpp launch_line.cpp openmpi.cpp
          plain.cpp rankfile.cpp seating.cpp slurm.cpp
  USES core topology)
