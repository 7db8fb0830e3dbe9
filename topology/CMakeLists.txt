rankfit_library(topology
  SOURCES allocation.cpp distance_table.cpp host_list.cpp hosts.cpp machine.cpp machine_description.cpp machine_file.cpp node.cpp
  USES core
  PRIVATE imported::hwloc)
