/* A serial program that uses MPI only if it was linked with it. As a library, it asks when it is called. */
#include <stdio.h>

extern int MPI_Init(int*, char***) __attribute__((weak));
extern int MPI_Finalize(void) __attribute__((weak));
static int (*const volatile kept_in_data)(void) = MPI_Finalize;

void greet(void) {
  if (MPI_Init) MPI_Init(NULL, NULL), MPI_Finalize();
  puts(MPI_Init || kept_in_data ? "parallel" : "serial");
}

int main(void) { greet(); }
