// Calls functions of plug-ins. Its arguments are pairs of a file and a function, or "-" to call none.
// A file with "deep" in its name is loaded as Julia does it.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stddef.h>
#include <string.h>

int main(int argc, char** argv) {
  for (int i = 1; i + 1 < argc; i += 2) {
    const int scope = strstr(argv[i], "deep") != NULL ? RTLD_DEEPBIND : 0;
    void* plugin = dlopen(argv[i], RTLD_LAZY | scope);
    if (plugin == NULL) return 1;
    if (strcmp(argv[i + 1], "-") != 0) ((void (*)(void))dlsym(plugin, argv[i + 1]))();
  }
  return 0;
}
