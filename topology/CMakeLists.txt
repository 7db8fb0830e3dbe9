rankfit_library(topology
  SOURCES distance_matrix.cpp machine.cpp machine_description.cpp machine_file.cpp speeds.cpp
          allocation/allocation.cpp allocation/host_list.cpp allocation/hosts.cpp
          network/fabric.cpp network/host_distances.cpp network/host_paths.cpp network/infiniband.cpp
          network/network.cpp network/site_links.cpp
          network/network_file.cpp network/network_json.cpp network/slurm_topology.cpp network/slurm_yaml.cpp
          network/topology_addresses.cpp
          node/affinity.cpp node/devices.cpp node/gpu_topology.cpp node/hwloc_devices.cpp node/hwloc_gpu_links.cpp
          node/hwloc_node.cpp node/nccl_topology.cpp node/nearest_devices.cpp node/node.cpp node/node_json.cpp
          node/nvidia_smi_topology.cpp node/slots.cpp
  USES core
  PRIVATE imported::hwloc imported::yaml-cpp pugixml::pugixml)
