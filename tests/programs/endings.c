// endings CASE, on 2 ranks: they exchange 5 messages of 8 bytes, and then rank 1 acts as CASE says.
#define _GNU_SOURCE
#include <fcntl.h>
#include <mpi.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const char* act;
static volatile sig_atomic_t signals_seen;

static int is(const char* name) { return strcmp(act, name) == 0; }

static void count_signal(int signal) { signals_seen += signal > 0; }

static void die_by_default(int signal_number) {
  signal(signal_number, SIG_DFL);
  raise(signal_number);
}

static int overflow(volatile const char* above) {
  volatile char frame[4096] = {*above};
  return signals_seen ? 0 : overflow(frame) + frame[1];
}

// Returns whether the program's own handlers behave as POSIX says.
static int handlers_work(void) {
  struct sigaction seen;
  struct sigaction own = {.sa_handler = count_signal, .sa_flags = SA_RESTART};
  if (sigaction(SIGTERM, &own, &seen) != 0 || seen.sa_handler != SIG_DFL) return 0;
  raise(SIGTERM);
  if (sigaction(SIGTERM, NULL, &seen) != 0 || seen.sa_handler != count_signal ||
      (seen.sa_flags & SA_SIGINFO) != 0)
    return 0;
  if (signal(SIGTERM, SIG_IGN) != count_signal) return 0;
  raise(SIGTERM);
  return signal(SIGTERM, SIG_DFL) == SIG_IGN && sysv_signal(SIGTERM, SIG_DFL) == SIG_DFL && signals_seen == 1;
}

// Returns whether the program's children are its only ones, and end as usual.
static int children_work(void) {
  int status = 0;
  if (wait(&status) != -1) return 0;
  const pid_t child = fork();
  if (child == 0) raise(SIGTERM);
  return wait(&status) == child && WIFSIGNALED(status) && WTERMSIG(status) == SIGTERM;
}

// The snapshots can be seen in the folder; the second after now began after now.
static void await_snapshot(void) {
  if (system(
          "for i in 1 2; do f=$(echo $RANKFIT_PARTS/*.2.1.part); touch mark; "
          "until [ $f -nt mark ]; do sleep 0.02; f=$(echo $RANKFIT_PARTS/*.2.1.part); done; done; rm mark") !=
      0) {
    exit(1);
  }
}

// Returns whether a file that is opened after closing standard input always takes its place.
static int descriptors_work(void) {
  for (const double end = MPI_Wtime() + 0.3; MPI_Wtime() < end;) {
    close(0);
    if (open("/dev/null", O_RDONLY) != 0) return 0;
  }
  return 1;
}

static void die_in_ppoll(void) {
  sigset_t term, earlier;
  sigemptyset(&term);
  sigaddset(&term, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &term, &earlier);
  raise(SIGTERM);
  ppoll(NULL, 0, NULL, &earlier);
}

static void die(void) {
  if (is("ppoll")) die_in_ppoll();
  if (is("realtime")) raise(SIGRTMIN);
  if (is("_exit")) _exit(3);
  if (is("plain_pcontrol")) MPI_Pcontrol(1, 1L);
  if (is("mpi_abort")) MPI_Abort(MPI_COMM_WORLD, 3);
  if (is("mpi_error")) MPI_Send(NULL, 0, MPI_INT, 99, 0, MPI_COMM_WORLD);
  if (is("exit")) exit(3);
  if (is("quick_exit")) quick_exit(3);
  if (is("abort")) abort();
  if (is("segv"))
    *(volatile int*)act = *(volatile int*)(size_t)signals_seen;  // NOLINT: the crash is the point
  if (is("overflow")) overflow(act);
  if (is("handled_term")) signal(SIGTERM, die_by_default);
  if (is("term") || is("handled_term")) kill(getpid(), SIGTERM);
  if (is("kill")) await_snapshot(), raise(SIGKILL);
  if (is("hang")) {
    fclose(fopen("hanging", "w"));
    pause();
  }
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  double value = 0;
  for (int i = 0; i < 5; ++i) {
    MPI_Sendrecv_replace(&value, 1, MPI_DOUBLE, 1 - rank, 0, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  act = rank == 1 ? argv[1] : "";
  die();
  if (is("late")) usleep(500000);
  if (strcmp(argv[1], "busy_then_late") == 0) {
    for (int i = 0; i < 200000; ++i) MPI_Barrier(MPI_COMM_SELF);
    if (rank == 1) usleep(1000000);
  }
  if (is("wander") && (chdir("/") != 0 || system("true") != 0)) return 1;
  if (is("handlers") && !(handlers_work() && children_work())) return 1;
  if (is("descriptors") && !descriptors_work()) return 1;
  if (is("shell") && system(argv[2]) != 0) return 1;
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
  return is("status") ? 5 : 0;
}
