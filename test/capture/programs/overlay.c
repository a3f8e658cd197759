// A preloaded library of the user's. It wraps functions by RTLD_NEXT and by handle, and makes the GPU seem slow:
// no fence is ever signalled, so every frame waits in its pixel buffer.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

enum { GL_TIMEOUT_EXPIRED = 0x911b };
static int swaps, polls;

static unsigned never_signalled(void) { return polls++, GL_TIMEOUT_EXPIRED; }

int usleep(unsigned microseconds) { return ((int (*)(unsigned))dlsym(RTLD_NEXT, "usleep"))(microseconds); }

void *eglGetProcAddress(const char *name) {
  void *(*real)(const char *) = dlsym(dlopen("libEGL.so.1", RTLD_NOW), "eglGetProcAddress");
  return strcmp(name, "glClientWaitSync") == 0 ? never_signalled : real(name);
}

unsigned eglSwapBuffers(void *display, void *surface) {
  swaps++;
  return ((unsigned (*)(void *, void *))dlsym(dlopen("libEGL.so.1", RTLD_NOW), "eglSwapBuffers"))(display, surface);
}

__attribute__((destructor)) static void report(void) {
  if (swaps) fprintf(stderr, "overlay: %d swaps, %s\n", swaps, polls ? "polled" : "never polled");
}
