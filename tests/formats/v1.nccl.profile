{"format":"rankfit-profile","version":1,"rankfit":"0.2.0","ranks":2,"recorded_ranks":2,"complete":true,"launch":["mpirun","-n","2","./app","mixed"]}
{"kind":"rank","rank":0,"complete":true,"host":"node0","cpus":"0","node_kind":9121237,"wall_ns":7591295,"mpi_ns":35596,"outside_mpi_ns":7555699,"wait_ns":35596,"user_ns":827000,"system_ns":3491000,"cpu_wait_ns":52559,"peak_memory_bytes":15679488,"minor_faults":66,"major_faults":1,"voluntary_switches":20,"involuntary_switches":3}
{"kind":"job","mpi_library":"Open MPI v4.1.4, package: Debian OpenMPI, ident: 4.1.4, repo rev: v4.1.4, May 26, 2022","program":["./app","mixed"]}
{"kind":"calls","rank":0,"calls":{"MPI_Bcast":[1,35596]}}
{"kind":"sizes","rank":0,"sizes":[]}
{"kind":"collective","rank":0,"op":"bcast","members":[[0,2,1]],"series":[[0,128,1]]}
{"kind":"nccl","rank":0,"communicator":"4349491224028375975","size":1,"position":0,"sends":[[0,40017,2]],"collectives":[["allreduce",0,2400,1],["allgather",0,140,1],["reduce_scatter",0,88,1],["bcast",0,4004,1],["reduce",0,333,1]]}
{"kind":"nccl","rank":0,"communicator":"1838131483049763672","size":2,"position":0,"sends":[[1,40017,2]],"collectives":[["allreduce",0,4800,1],["allgather",0,140,1],["reduce_scatter",0,88,1],["bcast",1,4004,1],["reduce",1,333,1]]}
{"kind":"rank","rank":1,"complete":true,"host":"node0","cpus":"1","node_kind":9121237,"wall_ns":18511391,"mpi_ns":9592537,"outside_mpi_ns":8918854,"wait_ns":9592537,"user_ns":10483000,"system_ns":3117000,"cpu_wait_ns":1837808,"peak_memory_bytes":15654912,"minor_faults":64,"major_faults":1,"voluntary_switches":18,"involuntary_switches":8}
{"kind":"calls","rank":1,"calls":{"MPI_Bcast":[1,9592537]}}
{"kind":"sizes","rank":1,"sizes":[]}
{"kind":"nccl","rank":1,"communicator":"4211685653959908971","size":1,"position":0,"sends":[[0,40017,2]],"collectives":[["allreduce",0,2400,1],["allgather",0,140,1],["reduce_scatter",0,88,1],["bcast",0,4004,1],["reduce",0,333,1]]}
{"kind":"nccl","rank":1,"communicator":"1838131483049763672","size":2,"position":1,"sends":[[0,40017,2]],"collectives":[]}
{"kind":"end"}
