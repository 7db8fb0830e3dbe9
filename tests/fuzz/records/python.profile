{"format":"rankfit-profile","version":1,"ranks":2,"recorded_ranks":2,"complete":true,"launch":["mpirun","app"]}
{"kind":"job","mpi_library":"Open MPI v4.1.4","program":["app"]}
{"kind":"rank","rank":0,"complete":true,"host":"a","cpus":"0-1","wall_ns":9000000000,"mpi_ns":2000000000,"io_ns":900000000,"user_ns":8000000000,"system_ns":1000,"peak_memory_bytes":4096}
{"kind":"rank","rank":1,"complete":true,"host":"b","cpus":"0-1","wall_ns":9000000000,"mpi_ns":4000000000,"io_ns":900000000,"user_ns":8000000000,"system_ns":1000,"peak_memory_bytes":4096}
{"kind":"traffic","rank":0,"channel":"send","peers":[[1,4000,4]]}
{"kind":"calls","rank":0,"calls":{"MPI_Send":[4,2000000000]}}
{"kind":"code","rank":0,"thread_cpu_ns":[8000000000,7000000000],"dropped_threads":0,"modules":[["app","1f"]],"paths":[[0,0,16],[1,"<module>%09app.py%091"],[2,"step%09app.py%0912"],[3,"MPI_Send"],[3,0,32]],"samples":{"dropped":0,"dropped_threads":0,"entries":[[0,3,500,5000000000],[0,4,200,2000000000],[1,5,100,1000000000]]}}
{"kind":"code","rank":1,"thread_cpu_ns":[8000000000,7000000000],"dropped_threads":0,"modules":[["app","1f"]],"paths":[[0,0,16],[1,"<module>%09app.py%091"],[2,"step%09app.py%0912"],[3,"MPI_Send"],[3,0,32]],"samples":{"dropped":0,"dropped_threads":0,"entries":[[0,3,500,5000000000],[0,4,200,2000000000],[1,5,100,1000000000]]}}
{"kind":"clock","rank":0,"origin_ns":1000,"meetings":[[0,10,20],[1,900,990]]}
{"kind":"clock","rank":1,"origin_ns":2000,"meetings":[[0,10,20],[1,900,990]]}
{"kind":"trace","rank":0,"thread":0,"dropped":0,"samples":[[10,20,3,2],[30,20,4,1]]}
{"kind":"trace","rank":1,"thread":0,"dropped":0,"calls":[[10,20,"MPI_Recv",1]]}
{"kind":"symbols","module":["app","1f"],"names":["main","app.c","solve"],"places":[[16,[0,1,3]],[32,[2,1,9],[0,1,4]]]}
{"kind":"end"}
