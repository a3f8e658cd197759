// The boundary between the double and its interpreter of PTX. One module loads, or one grid runs, at a time.
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MESSAGE_BYTES = 320 };

struct extent {
  unsigned x, y, z;
};

struct parameter {
  int offset, bytes;
};

/** A kernel, decoded. */
struct entry {
  const char *name;
  struct parameter *parameters;
  int parameter_count, parameter_bytes, shared_bytes;
  /** Zero where the text sets no limit, or asks for no shape. */
  unsigned max_threads;
  struct extent required_block;
  const struct program *program;
  struct entry *next;
};

struct ptx {
  struct entry *entries;
  int steps;
  /** Whether its kernels use a global variable, of which each load needs its own. */
  bool has_state;
};

/** Null, with the reason and the line in `error`, for text that the interpreter cannot run. */
const struct ptx *load_ptx(const char *text, char error[MESSAGE_BYTES]);
void unload_ptx(const struct ptx *ptx);

/** Addresses that the running kernel may touch without asking again. */
struct window {
  uintptr_t start, end;
};

enum outcome { FINISHED, BAD_ADDRESS, MISALIGNED, UNDEFINED };

struct launch {
  struct extent grid, block;
  unsigned dynamic_shared_bytes;
  char *parameters;
  /** Says why an access is illegal, or returns null and gives a window around it. */
  const char *(*open_window)(void *owner, uintptr_t address, size_t bytes, bool writing, struct window *window);
  void *owner;
};

enum outcome run_grid(const struct entry *entry, const struct launch *launch, char fault[MESSAGE_BYTES]);
