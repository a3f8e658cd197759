// A program that knows no CUDA. With PROBE it looks for the driver among what is loaded, as a library might.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>

int main(void) {
#ifdef PROBE
  const char *found = dlsym(RTLD_DEFAULT, "cuMemAlloc_v2") ? "a driver" : "no driver";
  printf("%s, and %s error\n", found, dlerror() ? "an" : "no");
#else
  puts("static");
#endif
}
