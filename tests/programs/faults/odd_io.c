// What the wrappers of I/O must leave as it is. It prints what each call returns.
#define _GNU_SOURCE
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

int call_own_getline(void);

int main(void) {
  char buffer[8] = {0};
  FILE* volatile none = NULL;
  volatile size_t nothing = 0;
  printf("%zu %zu\n", fwrite(buffer, 8, nothing, none), fread(buffer, 8, nothing, none));
  printf("%d\n", call_own_getline());

  FILE* full = fopen("/dev/full", "w");
  setvbuf(full, NULL, _IOLBF, 0);
  const int first = fputc('x', full);
  printf("%d %d\n", first, fputc('\n', full));

  // A socket gets the number of a folder.
  closedir(fdopendir(open(".", O_RDONLY)));
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0) abort();
  printf("%zd\n", write(ends[0], buffer, 7));
  return 0;
}
