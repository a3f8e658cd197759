// Goes before each file of the interpreter. Windows has no aligned_alloc, and its own frees only in its own way.
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

static inline void *aligned_zeros(size_t bytes) { return memset(_aligned_malloc(bytes, 16), 0, bytes); }

#define aligned_alloc(alignment, bytes) _aligned_malloc(bytes, alignment)
#define malloc(bytes) _aligned_malloc(bytes, 16)
#define calloc(count, bytes) aligned_zeros((count) * (bytes))
#define realloc(memory, bytes) _aligned_realloc(memory, bytes, 16)
#define free(memory) _aligned_free(memory)
