rankfit_library(topology
  SOURCES affinity.cpp allocation.cpp distance_table.cpp fabric.cpp host_list.cpp host_paths.cpp hosts.cpp
          hwloc_devices.cpp hwloc_node.cpp infiniband.cpp link_map.cpp machine.cpp machine_description.cpp
          machine_file.cpp nearest_devices.cpp network.cpp network_file.cpp network_json.cpp node.cpp node_json.cpp
          slurm_topology.cpp slurm_yaml.cpp speeds.cpp time_model.cpp topology_addresses.cpp
  USES core
  PRIVATE imported::hwloc imported::yaml-cpp)
