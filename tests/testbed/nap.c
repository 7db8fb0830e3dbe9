/* Preloaded on every host: sched_yield sleeps for TESTBED_NAP_US microseconds (0: a real yield),
 * so that ranks polling for a message leave the machine's few cores to those with work to do. */
#define _GNU_SOURCE
#include <sched.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static long nap_us = 500;

__attribute__((constructor)) static void configure(void) {
  const char* text = getenv("TESTBED_NAP_US");
  if (text) nap_us = atol(text);
}

int sched_yield(void) {
  if (nap_us <= 0) return (int)syscall(SYS_sched_yield);
  struct timespec nap = {nap_us / 1000000, nap_us % 1000000 * 1000};
  syscall(SYS_nanosleep, &nap, NULL); /* unlike nanosleep(), not a cancellation point */
  return 0;
}
