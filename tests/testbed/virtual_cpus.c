/* Preloaded on every host: CPU affinity calls act on the host's virtual CPUs, not the machine's.
 *
 * Masks are appended to a file of the host. A process keeps the end offset of its mask in its
 * soft RLIMIT_LOCKS, which Linux does not enforce but hands on through fork and exec, whatever
 * becomes of the environment. "Unlimited" means unbound. A process has one mask, that of its
 * main thread: binding another thread succeeds and changes nothing. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#define CPUS "/run/testbed/cpus" /* the host's CPUs: "0,1,2,..." */
#define MASKS "/run/cpu_masks"

/* These files stand for the kernel's own state, so a profiler must not take them for the program's. */
static int open_unseen(const char* path, int flags) {
  return (int)syscall(SYS_openat, AT_FDCWD, path, flags);
}

static int fail(int error) {
  errno = error;
  return -1;
}

static ssize_t read_at(const char* path, void* to, size_t size, off_t at) {
  int fd = open_unseen(path, O_RDONLY | O_CLOEXEC);
  if (fd < 0) return -1;
  ssize_t got = pread(fd, to, size, at);
  close(fd);
  return got;
}

static void host_cpus(cpu_set_t* set) {
  char text[5 * CPU_SETSIZE] = "", *p = text;
  read_at(CPUS, text, sizeof text - 1, 0);
  CPU_ZERO(set);
  for (; *p >= '0' && *p <= '9'; p++) {
    long cpu = strtol(p, &p, 10);
    CPU_SET(cpu, set);
  }
}

int sched_getaffinity(pid_t pid, size_t size, cpu_set_t* to) {
  struct rlimit limit;
  cpu_set_t set;
  if (prlimit(pid, RLIMIT_LOCKS, NULL, &limit)) return -1;
  if (limit.rlim_cur == RLIM_INFINITY ||
      read_at(MASKS, &set, sizeof set, (off_t)(limit.rlim_cur - sizeof set)) != sizeof set)
    host_cpus(&set);
  memset(to, 0, size);
  memcpy(to, &set, size < sizeof set ? size : sizeof set);
  return CPU_COUNT_S(size, to) == CPU_COUNT(&set) ? 0 : fail(EINVAL);
}

int sched_setaffinity(pid_t pid, size_t size, const cpu_set_t* from) {
  struct rlimit limit;
  cpu_set_t set = {0}, all;
  memcpy(&set, from, size < sizeof set ? size : sizeof set);
  host_cpus(&all);
  CPU_AND(&set, &set, &all);
  if (!CPU_COUNT(&set)) return fail(EINVAL);
  if (!pid) pid = gettid();
  if (prlimit(pid, RLIMIT_LOCKS, NULL, &limit)) return -1;
  if (tgkill(pid, pid, 0)) return 0; /* not a main thread */

  int fd = open_unseen(MASKS, O_WRONLY | O_APPEND | O_CLOEXEC);
  if (fd < 0) return -1;
  ssize_t written = write(fd, &set, sizeof set);
  limit.rlim_cur = lseek(fd, 0, SEEK_CUR);
  close(fd);
  return written == sizeof set ? prlimit(pid, RLIMIT_LOCKS, &limit, NULL) : fail(ENOSPC);
}

int pthread_getaffinity_np(pthread_t thread, size_t size, cpu_set_t* to) {
  (void)thread;
  return sched_getaffinity(0, size, to) ? errno : 0;
}

int pthread_setaffinity_np(pthread_t thread, size_t size, const cpu_set_t* from) {
  return pthread_equal(thread, pthread_self()) && sched_setaffinity(0, size, from) ? errno : 0;
}

/* Otherwise pthread_create would ask the kernel for CPUs that the machine lacks. */
int pthread_attr_setaffinity_np(pthread_attr_t* attr, size_t size, const cpu_set_t* from) {
  (void)attr, (void)size, (void)from;
  return 0;
}

int sched_getcpu(void) {
  cpu_set_t set;
  if (sched_getaffinity(0, sizeof set, &set)) return -1;
  for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
    if (CPU_ISSET(cpu, &set)) return cpu;
  return fail(ENOSYS);
}
