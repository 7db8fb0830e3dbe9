// For each kind of I/O call: its nanoseconds when it goes to the C library directly, and what it takes more
// through any preloaded library. The two take turns in short rounds, since a system call's time drifts.
#include <dlfcn.h>
#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { calls = 2000, rounds = 301 };
static const char* const name = "io_calls.dat";
static int descriptor;
static FILE* stream;
static char data[8];

typedef struct {
  ssize_t (*pwrite)(int, const void*, size_t, off_t);
  ssize_t (*pread)(int, void*, size_t, off_t);
  size_t (*fwrite)(const void*, size_t, size_t, FILE*);
  int (*fprintf)(FILE*, const char*, ...);
  int (*open)(const char*, int, ...);
  int (*close)(int);
} Library;

static void by_pwrite(const Library* c) { c->pwrite(descriptor, data, sizeof data, 0); }
static void by_pread(const Library* c) { c->pread(descriptor, data, sizeof data, 0); }
static void by_fwrite(const Library* c) { c->fwrite(data, sizeof data, 1, stream); }
static void by_fprintf(const Library* c) { c->fprintf(stream, "%d\n", descriptor); }
static void by_open_and_close(const Library* c) { c->close(c->open(name, O_RDONLY)); }

static double time_of(void (*call)(const Library*), const Library* library) {
  rewind(stream);
  const double start = MPI_Wtime();
  for (int i = 0; i < calls; ++i) call(library);
  return 1e9 * (MPI_Wtime() - start) / calls;
}

static int ascending(const void* a, const void* b) {
  return (*(const double*)a > *(const double*)b) - (*(const double*)a < *(const double*)b);
}

static double median_of(double* values) {
  qsort(values, rounds, sizeof *values, ascending);
  return values[rounds / 2];
}

static void measure(const char* what, void (*call)(const Library*), int calls_in_one) {
  void* libc = dlopen("libc.so.6", RTLD_NOW);
  const Library direct = {dlsym(libc, "pwrite"),  dlsym(libc, "pread"), dlsym(libc, "fwrite"),
                          dlsym(libc, "fprintf"), dlsym(libc, "open"),  dlsym(libc, "close")};
  const Library usual = {pwrite, pread, fwrite, fprintf, open, close};
  double alone[rounds];
  double added[rounds];
  for (int round = 0; round < rounds; ++round) {
    alone[round] = time_of(call, &direct) / calls_in_one;
    added[round] = time_of(call, &usual) / calls_in_one - alone[round];
  }
  printf("%s %.1f %.1f\n", what, median_of(alone), median_of(added));
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  descriptor = open(name, O_RDWR | O_CREAT, 0600);
  stream = fdopen(dup(descriptor), "w");
  measure("pwrite", by_pwrite, 1);
  measure("pread", by_pread, 1);
  measure("fwrite", by_fwrite, 1);
  measure("fprintf", by_fprintf, 1);
  measure("open,close", by_open_and_close, 2);
  MPI_Finalize();
  return 0;
}
