// Uses each of the C library's ways to read and write, on files in the folder "data".
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

static char buffer[1 << 16];

static void check(int is_right) {
  if (!is_right) abort();
}

static void* by_descriptor(void* name) {
  const int file = open(name, O_RDWR | O_CREAT, 0600);
  const struct iovec pieces[] = {{buffer, 100}, {buffer, 5000}};
  for (long i = 0; i < 3000; ++i) {
    check(write(file, buffer, i * 7) == i * 7);  // planted: write
  }
  check(pwrite(file, buffer, 9000, 3) == 9000 && writev(file, pieces, 2) == 5100 &&
        pwritev(file, pieces, 2, 0) == 5100);
  check(fsync(file) == 0 && fdatasync(file) == 0 && lseek(file, 0, SEEK_SET) == 0);
  const int copy = dup(file);
  while (read(copy, buffer, sizeof buffer) > 0) {
  }
  check(pread(file, buffer, 10, 0) == 10 && readv(file, pieces, 2) == 0 &&
        preadv(file, pieces, 2, 0) == 5100);
  close(copy);
  close(file);
  return NULL;
}

static void by_stream(void) {
  FILE* file = fopen("data/stream", "w");
  for (int i = 0; i < 5000; ++i) fprintf(file, "%d\n", i * i);
  check(fputs("a line\n", file) >= 0 && fputc('x', file) == 'x' && putc('\n', file) == '\n');
  check(fwrite(buffer, 100, 300, file) == 300 && fflush(file) == 0 && fclose(file) == 0);
  file = fopen("data/stream", "r");
  char* line = NULL;
  size_t room = 0;
  for (int i = 0, number = 0; i < 5000; ++i) {
    check(fscanf(file, "%d\n", &number) == 1 && number == i * i);  // NOLINT(cert-err34-c)
  }
  check(getline(&line, &room, file) == 7 && fgetc(file) == 'x' && fgets(buffer, 10, file) != NULL);
  check(fread(buffer, 1, sizeof buffer, file) == 30000 && getc(file) == EOF && fclose(file) == 0);
  free(line);
}

// They get the numbers that the files have had.
static void by_socket(void) {
  int ends[2];
  check(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
  check(write(ends[0], buffer, 77) == 77 && read(ends[1], buffer, 77) == 77);
  close(ends[0]);
  close(ends[1]);
}

int main(int argc, char** argv) {
  by_descriptor("data/plain");
  by_stream();
  by_socket();
  check(open("data/missing", O_RDONLY) < 0);
  if (argc > 1) {
    pthread_t thread;
    pthread_create(&thread, NULL, by_descriptor, argv[1]);
    pthread_join(thread, NULL);
  }
  return 0;
}
