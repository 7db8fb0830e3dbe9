// Faults with pthread locks, by name. It prints the share of the run that a thread waited, or a count.
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "work.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t other = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static pthread_spinlock_t spinlock;
static pthread_barrier_t barrier;
static long total;
static double waited;

APART static void* hog(void* unused) {
  for (int round = 0; round < 20; ++round) {
    pthread_mutex_lock(&mutex);  // planted: long
    pthread_barrier_wait(&barrier);
    WORK(0.03);
    pthread_mutex_unlock(&mutex);
    pthread_barrier_wait(&barrier);
    WORK(0.01);
    WORK(0.01);
  }
  return unused;
}

APART static void* victim(void* unused) {
  for (int round = 0; round < 20; ++round) {
    pthread_barrier_wait(&barrier);
    const double start = now();
    pthread_mutex_lock(&mutex);  // planted: victim
    waited += now() - start;
    pthread_mutex_unlock(&mutex);
    pthread_barrier_wait(&barrier);
    WORK(0.01);
    WORK(0.01);
  }
  return unused;
}

APART static void* count(void* unused) {
  for (int round = 0; round < 2000000; ++round) {
    pthread_mutex_lock(&mutex);  // planted: tiny
    ++total;
    pthread_mutex_unlock(&mutex);
  }
  return unused;
}

APART static void* use_each_kind(void* unused) {
  for (int round = 0; round < 1000; ++round) {
    pthread_rwlock_rdlock(&rwlock);
    pthread_rwlock_unlock(&rwlock);
    pthread_rwlock_wrlock(&rwlock);
    pthread_rwlock_unlock(&rwlock);
    pthread_spin_lock(&spinlock);
    pthread_spin_unlock(&spinlock);
  }
  return unused;
}

APART static void* wake(void* unused) {
  pthread_barrier_wait(&barrier);
  pthread_mutex_lock(&mutex);
  total = 1;
  pthread_cond_signal(&condition);  // planted: signal
  pthread_mutex_unlock(&mutex);
  return use_each_kind(unused);
}

APART static void* await(void* unused) {
  pthread_mutex_lock(&mutex);
  pthread_barrier_wait(&barrier);
  while (total == 0) pthread_cond_wait(&condition, &mutex);  // planted: condition
  pthread_mutex_unlock(&mutex);
  return use_each_kind(unused);
}

APART static void* lock_both(void* reversed) {
  pthread_mutex_lock(reversed ? &other : &mutex);
  pthread_barrier_wait(&barrier);
  pthread_mutex_lock(reversed ? &mutex : &other);  // planted: deadlock
  return NULL;
}

APART static void* await_work(void* unused) {
  pthread_mutex_lock(&mutex);
  while (total == 0) pthread_cond_wait(&condition, &mutex);
  return unused;
}

APART static void work_beside_idle_threads(void) {
  pthread_t thread;
  for (int i = 0; i < 3; ++i) pthread_create(&thread, NULL, await_work, NULL);
  WORK(0.25);
  WORK(0.25);
  WORK(0.25);
  WORK(0.25);
}

APART static void* doze(void* unused) {
  usleep(800000);
  return unused;
}

APART static void await_child(void) {
  if (fork() == 0) {
    WORK(2.5);
    _exit(0);
  }
  wait(NULL);
}

static void run_both(void* (*first)(void*), void* (*second)(void*)) {
  pthread_t threads[2];
  pthread_create(&threads[0], NULL, first, NULL);
  pthread_create(&threads[1], NULL, second, threads);
  for (int i = 0; i < 2; ++i) pthread_join(threads[i], NULL);
}

int main(int argc, char** argv) {
  const char* fault = argc > 1 ? argv[1] : "";
  const double start = now();
  pthread_barrier_init(&barrier, NULL, 2);
  pthread_spin_init(&spinlock, PTHREAD_PROCESS_PRIVATE);
  if (strcmp(fault, "long") == 0) run_both(hog, victim);
  if (strcmp(fault, "idle") == 0) work_beside_idle_threads();
  if (strcmp(fault, "doze") == 0) run_both(doze, doze);
  if (strcmp(fault, "child") == 0) await_child();
  if (strcmp(fault, "only-thread") == 0) return unshare(CLONE_THREAD);
  if (strcmp(fault, "tiny") == 0) run_both(count, count);
  if (strcmp(fault, "alone") == 0) count(NULL);
  if (strcmp(fault, "kinds") == 0) run_both(wake, await);
  if (strcmp(fault, "deadlock") == 0) run_both(lock_both, lock_both);
  printf("%f\n", total > 0 ? (double)total : waited / (now() - start));
  return 0;
}
