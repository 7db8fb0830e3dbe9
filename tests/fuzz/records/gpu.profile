{"format":"rankfit-profile","version":1,"ranks":2,"recorded_ranks":2,"complete":true,"launch":["mpirun","app"]}
{"kind":"job","mpi_library":"Open MPI v4.1.4","program":["app"]}
{"kind":"rank","rank":0,"complete":true,"host":"a","cpus":"0-1","wall_ns":9000000000,"mpi_ns":2000000000,"io_ns":900000000,"user_ns":8000000000,"system_ns":1000,"peak_memory_bytes":4096}
{"kind":"rank","rank":1,"complete":true,"host":"b","cpus":"0-1","wall_ns":9000000000,"mpi_ns":4000000000,"io_ns":900000000,"user_ns":8000000000,"system_ns":1000,"peak_memory_bytes":4096}
{"kind":"traffic","rank":0,"channel":"send","peers":[[1,4000,4]]}
{"kind":"calls","rank":0,"calls":{"MPI_Send":[4,2000000000]}}
{"kind":"code","rank":0,"thread_cpu_ns":[8000000000,7000000000],"dropped_threads":0,"modules":[["app","1f"]],"paths":[[0,0,16],[1,0,32],[2,"cudaMemcpy"]],"cuda":{"state":"attached","busy_ns":3000000000,"unreported_ns":5,"dropped":0,"entries":[["kernel","_Z4stepv",2,90000,2000000000,0],["copy to GPU","pageable",3,900,3000000000,8000000000],["call","cudaMemcpy",3,900,4000000000,0],["idle","",2,4,5000000000,0]]}}
{"kind":"gpus","rank":0,"visible":2,"used":[[0,"0000:01:00.0","2-3"]]}
{"kind":"gpus","rank":1,"visible":2,"used":[[1,"0000:02:00.0",""]]}
{"kind":"clock","rank":0,"origin_ns":1000,"meetings":[[0,10,20],[1,900,990]]}
{"kind":"clock","rank":1,"origin_ns":2000,"meetings":[[0,10,20],[1,900,990]]}
{"kind":"stream","rank":0,"gpu":0,"stream":7,"dropped":0,"work":[[30,40,"_Z4stepv",1],[60,20,"copy",2]]}
{"kind":"nccl","rank":0,"communicator":"7","size":2,"position":0,"sends":[[1,400,2]],"collectives":[["allreduce",0,4800,1]]}
{"kind":"nccl","rank":1,"communicator":"7","size":2,"position":1,"sends":[],"collectives":[]}
{"kind":"symbols","module":["app","1f"],"names":["main","app.c","solve"],"places":[[16,[0,1,3]],[32,[2,1,9],[0,1,4]]]}
{"kind":"end"}
