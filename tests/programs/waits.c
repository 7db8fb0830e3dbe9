// waits STEPS [wildcards|pauses]: a ring that completes its messages in every way that MPI has, one way a
// step.
#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ways = 9 };

static void complete(int way, MPI_Request requests[2]) {
  MPI_Status statuses[2];
  int indices[2];
  int flag = 0;
  int count = 0;
  if (way == 0) MPI_Waitall(2, requests, statuses);
  while (way == 1 && !flag) MPI_Testall(2, requests, &flag, statuses);
  for (int i = 0; i < 2; ++i) {
    if (way == 2) MPI_Wait(&requests[i], statuses);
    if (way == 3) MPI_Waitany(2, requests, indices, statuses);
    if (way == 4) MPI_Waitsome(2, requests, &count, indices, statuses);
    for (flag = 0; way == 5 && !flag;) MPI_Test(&requests[i], &flag, statuses);
  }
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const int next = (rank + 1) % ranks;
  const int has_wildcards = argc > 2 && strcmp(argv[2], "wildcards") == 0;
  const int previous = has_wildcards ? MPI_ANY_SOURCE : (rank + ranks - 1) % ranks;
  // Its ranks run against those of the world.
  MPI_Comm reversed;
  MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
  int out = 0;
  int in = 0;
  MPI_Request persistent[2];
  MPI_Recv_init(&in, 1, MPI_INT, previous, 0, MPI_COMM_WORLD, &persistent[0]);
  MPI_Send_init(&out, 1, MPI_INT, next, 0, MPI_COMM_WORLD, &persistent[1]);
  for (int step = 0; step < atoi(argv[1]); ++step) {
    MPI_Request requests[2];
    MPI_Message message;
    const int tag = step % 1000;
    if (argc > 2 && !has_wildcards) usleep(200);
    if (step % ways == 6) {
      MPI_Startall(2, persistent);
      complete(0, persistent);
    } else if (step % ways == 7) {
      MPI_Sendrecv(&out, 1, MPI_INT, ranks - 1 - next, tag, &in, 1, MPI_INT,
                   has_wildcards ? previous : ranks - 1 - previous, tag, reversed, MPI_STATUS_IGNORE);
    } else if (step % ways == 8) {
      MPI_Isend(&out, 1, MPI_INT, next, tag, MPI_COMM_WORLD, &requests[0]);
      MPI_Mprobe(previous, tag, MPI_COMM_WORLD, &message, MPI_STATUS_IGNORE);
      MPI_Mrecv(&in, 1, MPI_INT, &message, MPI_STATUS_IGNORE);
      MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
      MPI_Iallreduce(&out, &in, 1, MPI_INT, MPI_SUM, reversed, &requests[0]);
      MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    } else {
      MPI_Irecv(&in, 1, MPI_INT, previous, tag, MPI_COMM_WORLD, &requests[0]);
      MPI_Isend(&out, 1, MPI_INT, next, tag, MPI_COMM_WORLD, &requests[1]);
      complete(step % ways, requests);
    }
  }
  MPI_Request_free(&persistent[0]);
  MPI_Request_free(&persistent[1]);
  MPI_Comm_free(&reversed);
  return MPI_Finalize();
}
