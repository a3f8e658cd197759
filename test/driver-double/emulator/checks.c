// The hooks that gcc's sanitizers call from a kernel: every access is checked against the double's address map.
#define _GNU_SOURCE
#include "runtime.h"

#include <link.h>
#include <string.h>

enum { WINDOW_SHIFT = 16, WINDOWS = 512 };

static struct launch *launch;
/** The threads' stacks, this library's constants, and its thread-local data, which is the kernels' shared memory. */
static struct window stacks, image, shared;
static struct window recent[2][WINDOWS];
/** Makes sure that there is thread-local data, and that touching it gives it to this thread. */
static __thread volatile char anchor;

static int find_own_segments(struct dl_phdr_info *library, size_t size, void *unused) {
  struct window loaded = {library->dlpi_addr, library->dlpi_addr}, local = {0};
  for (const ElfW(Phdr) *segment = library->dlpi_phdr; segment < library->dlpi_phdr + library->dlpi_phnum; segment++) {
    uintptr_t data = (uintptr_t)library->dlpi_tls_data;
    if (segment->p_type == PT_LOAD) loaded.end = loaded.start + segment->p_vaddr + segment->p_memsz;
    if (segment->p_type == PT_TLS) local = (struct window){data, data + segment->p_memsz};
  }
  if ((uintptr_t)&launch < loaded.start || (uintptr_t)&launch >= loaded.end) return 0;
  image = loaded;
  shared = local;
  return 1;
}

void emulator_start_checks(struct launch *next, struct window all_stacks) {
  launch = next;
  stacks = all_stacks;
  anchor = 0;
  dl_iterate_phdr(find_own_segments, NULL);
  // Shared memory starts as junk that is not a number.
  memset((void *)shared.start, 0xff, shared.end - shared.start);
  memset(recent, 0, sizeof recent);
}

static inline bool holds(struct window window, uintptr_t address, size_t bytes) {
  return address >= window.start && address < window.end && bytes <= window.end - address;
}

static inline void check(uintptr_t address, size_t bytes, bool writing) {
  if (holds(stacks, address, bytes) || holds(shared, address, bytes)) return;
  struct window *window = &recent[writing][(address >> WINDOW_SHIFT) % WINDOWS];
  if (holds(*window, address, bytes) || holds(image, address, bytes)) return;
  const char *reason = launch->open_window(launch->owner, address, bytes, writing, window);
  if (reason) emulator_fault(BAD_ADDRESS, "%s %zu bytes at %#lx, which %s", writing ? "writes" : "reads", bytes, address, reason);
}

#define HOOKS(bytes)                                                                    \
  void __asan_load##bytes##_noabort(uintptr_t address) { check(address, bytes, false); } \
  void __asan_store##bytes##_noabort(uintptr_t address) { check(address, bytes, true); }
HOOKS(1) HOOKS(2) HOOKS(4) HOOKS(8) HOOKS(16)

void __asan_loadN_noabort(uintptr_t address, size_t bytes) { check(address, bytes, false); }

void __asan_storeN_noabort(uintptr_t address, size_t bytes) { check(address, bytes, true); }

void __asan_handle_no_return(void) {}

/** How each of the undefined-behaviour reports begins. */
struct place {
  const char *file;
  unsigned line, column;
};

void __ubsan_handle_type_mismatch_v1_abort(const struct place *place, uintptr_t address) {
  emulator_fault(MISALIGNED, "uses the misaligned address %#lx at %s:%u", address, basename(place->file), place->line);
}

void __ubsan_handle_out_of_bounds_abort(const struct place *place, uintptr_t index) {
  emulator_fault(BAD_ADDRESS, "indexes outside an array at %s:%u", basename(place->file), place->line);
}

void __ubsan_handle_divrem_overflow_abort(const struct place *place) {
  emulator_fault(UNDEFINED, "divides an integer by zero at %s:%u", basename(place->file), place->line);
}
