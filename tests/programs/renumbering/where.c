/* Each rank prints "RANK SLURM'S-NODE". Its arguments make it do things that renumbering must notice:
 *
 *   before=NAME, after=NAME  print that variable too, as read before or after MPI_Init
 *   plugin=FILE              print the rank that this library finds too, which is loaded with RTLD_DEEPBIND
 *   move                     bind itself to one CPU after MPI_Init */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char* setting(char** words, const char* start) {
  for (; *words != NULL; ++words) {
    if (strncmp(*words, start, strlen(start)) == 0) return *words + strlen(start);
  }
  return NULL;
}

static const char* variable(const char* name) { return name && getenv(name) ? getenv(name) : ""; }

int main(int argc, char** argv) {
  const char* before = variable(setting(argv, "before="));
  int (*plugins_rank)(void) = NULL;
  if (setting(argv, "plugin="))
    *(void**)&plugins_rank = dlsym(dlopen(setting(argv, "plugin="), RTLD_NOW | RTLD_DEEPBIND), "own_rank");
  int rank = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (setting(argv, "move")) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
  }
  char plugins[16] = "";
  if (plugins_rank) snprintf(plugins, sizeof plugins, "%d", plugins_rank());
  printf("%d %s%s%s%s\n", rank, variable("SLURMD_NODENAME"), before, variable(setting(argv, "after=")),
         plugins);
  MPI_Finalize();
  return 0;
}
