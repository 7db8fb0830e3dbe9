{"format":"rankfit-profile","version":1,"ranks":2,"recorded_ranks":2,"complete":true,"launch":["mpirun","app"]}
{"kind":"job","mpi_library":"Open MPI v4.1.4","program":["app"]}
{"kind":"rank","rank":0,"complete":true,"host":"a","cpus":"0-1","wall_ns":9000000000,"mpi_ns":2000000000,"io_ns":900000000,"user_ns":8000000000,"system_ns":1000,"peak_memory_bytes":4096}
{"kind":"rank","rank":1,"complete":true,"host":"b","cpus":"0-1","wall_ns":9000000000,"mpi_ns":4000000000,"io_ns":900000000,"user_ns":8000000000,"system_ns":1000,"peak_memory_bytes":4096}
{"kind":"traffic","rank":0,"channel":"send","peers":[[1,4000,4]]}
{"kind":"calls","rank":0,"calls":{"MPI_Send":[4,2000000000]}}
{"kind":"code","rank":0,"thread_cpu_ns":[8000000000,7000000000],"dropped_threads":0,"modules":[["app","1f"]],"paths":[[0,0,16],[1,0,32],[2,"fwrite"]],"samples":{"dropped":0,"dropped_threads":0,"entries":[[0,2,500,5000000000],[0,3,90,900000000]]},"locks":{"dropped":0,"entries":[[1,2,"mutex",64,900,800,3000000000,2000000000,3000000000]]},"openmp":{"state":"attached","dropped":0,"entries":[["parallel",2,9,5000000000,9000000000,3000000000,2000000000,0]]},"io":{"dropped":0,"files":["(further files)","out.dat"],"entries":[[0,3,1,"stdio","small write",90000,5000,900000000]]}}
{"kind":"io","rank":0,"entries":[["stdio","small write",90000,5000,900000000]]}
{"kind":"residence","rank":0,"migrations":0,"numa_memory":[[0,4096]],"threads":[{"name":"app","seen_on":"0","allowed":"0-1","cpu_ns":8000000000,"cpu_wait_ns":3000000000}]}
{"kind":"hang","timeout_ns":1000000000,"aborted":true}
{"kind":"stacks","rank":1,"modules":[["app","1f"]],"paths":[[0,0,16],[1,"MPI_Recv"]],"threads":[{"thread":0,"path":2,"blocked":true,"peers":[0]}]}
{"kind":"symbols","module":["app","1f"],"names":["main","app.c","solve"],"places":[[16,[0,1,3]],[32,[2,1,9],[0,1,4]]]}
{"kind":"end"}
