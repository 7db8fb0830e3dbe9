/* Each rank exchanges messages with the one whose number differs by the bits of `partner`. The settings are
 * words such as "partner=2", from the file 'settings' if there is one, from the arguments, and from $PATTERN.
 * Unknown ones, such as a seed, change nothing.
 *
 *   partner, bytes, steps  the traffic
 *   pause                  the milliseconds that a step takes beside that
 *   status                 the exit status, after MPI_Finalize
 *   read=FILE              more settings; "-" is the standard input
 *   write=FILE             an output, which is another in each run
 *
 * Each rank first does with the file $OWN_FILE what $OWN_USE says: "r", "w", "t" to write and remove it, or
 * "m" to write and rename it. A %d at the end of the name stands for the rank. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct { int partner, bytes, steps, pause, status; } settings = {2, 65536, 20, 0, 0};

static void take(const char* word) {
  sscanf(word, "partner=%d", &settings.partner);
  sscanf(word, "bytes=%d", &settings.bytes);
  sscanf(word, "steps=%d", &settings.steps);
  sscanf(word, "pause=%d", &settings.pause);
  sscanf(word, "status=%d", &settings.status);
  FILE* file = NULL;
  if (strncmp(word, "write=", 6) == 0 && (file = fopen(word + 6, "w")) != NULL)
    fprintf(file, "by %d\n", getpid());
  if (strncmp(word, "read=", 5) == 0 &&
      (file = strcmp(word, "read=-") == 0 ? stdin : fopen(word + 5, "r")) != NULL) {
    for (char next[256]; ftell(file) < 4096 && fscanf(file, "%255s", next) == 1;) take(next);
  }
  if (file != NULL) fclose(file);
}

static void use_own_file(const char* name, const char* use, int rank) {
  char path[256];
  const char* const mark = strstr(name, "%d");
  snprintf(path, sizeof path, mark != NULL ? "%.*s%d" : "%.*s", (int)strcspn(name, "%"), name, rank);
  FILE* file = fopen(path, *use == 'r' ? "r" : "w");
  if (file == NULL) MPI_Abort(MPI_COMM_WORLD, 3);
  if (*use != 'r') fprintf(file, "of %d\n", rank);
  fclose(file);
  if (*use == 't') remove(path);
  char other[260];
  snprintf(other, sizeof other, "%s.ok", path);
  if (*use == 'm') rename(path, other);
}

int main(int argc, char** argv) {
  int rank, ranks;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  if (rank == 0) {
    take("read=settings");
    for (int i = 1; i < argc; ++i) take(argv[i]);
    if (getenv("PATTERN") != NULL) take(getenv("PATTERN"));
  }
  if (getenv("OWN_FILE") != NULL) use_own_file(getenv("OWN_FILE"), getenv("OWN_USE"), rank);
  MPI_Bcast(&settings, sizeof settings, MPI_BYTE, 0, MPI_COMM_WORLD);
  const int partner = (rank ^ settings.partner) < ranks ? rank ^ settings.partner : MPI_PROC_NULL;
  char* buffer = calloc(settings.bytes, 1);
  for (int step = 0; step < settings.steps; ++step) {
    if (settings.pause > 0) usleep(1000 * settings.pause);
    MPI_Sendrecv_replace(buffer, settings.bytes, MPI_BYTE, partner, 0, partner, 0, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
  }
  free(buffer);
  MPI_Finalize();
  return settings.status;
}
