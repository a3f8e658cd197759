// Preloaded into Wine's server, which has one thread. When a program closes a pipe on which it still waits, as Windows
// allows, Wine 8 signals the pipe after freeing it, and crashes if the block is in use again. So small blocks wait.
#include <malloc.h>

enum { LARGEST_HELD = 1024, HELD_BLOCKS = 1 << 16 };

void __libc_free(void *block);

void free(void *block) {
  static void *held[HELD_BLOCKS];
  static size_t count;
  if (!block || malloc_usable_size(block) > LARGEST_HELD) return __libc_free(block);
  void **slot = &held[count++ % HELD_BLOCKS];
  __libc_free(*slot);
  *slot = block;
}
