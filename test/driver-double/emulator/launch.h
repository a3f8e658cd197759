// The boundary between the double and a file of kernels built for the host.
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct extent {
  unsigned x, y, z;
};

/** Addresses that the running kernel may touch without asking again. */
struct window {
  uintptr_t start, end;
};

enum outcome { FINISHED, BAD_ADDRESS, MISALIGNED, UNDEFINED };

struct launch {
  struct extent grid, block;
  const void *parameter;
  /** Says why an access is illegal, or returns null and gives a window around it. */
  const char *(*open_window)(void *owner, uintptr_t address, size_t bytes, bool writing, struct window *window);
  void *owner;
  enum outcome outcome;
  char fault[256];
};

/** Each entry NAME is exported as `emulated_NAME`. */
struct kernel {
  int parameter_bytes;
  void (*run)(struct launch *launch);
};
