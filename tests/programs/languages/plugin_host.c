// Loads MPI late and in a local scope, as interpreters do.
#include <dlfcn.h>
#include <stddef.h>

int main(int argc, char** argv) {
  void* plugin = argc == 2 ? dlopen(argv[1], RTLD_NOW | RTLD_LOCAL) : NULL;
  return plugin == NULL ? 1 : ((int (*)(void))dlsym(plugin, "main"))();
}
