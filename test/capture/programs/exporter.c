// A stand-in inside the recorded program for the CUDA driver, and for OpenGL's import of its memory. That is memory
// which the driver test double imports, and frames reach it late. It aborts on a broken rule, and fails the call that
// EXPORTER_FAIL names as "CALL COUNT".
#define _GNU_SOURCE
#include <assert.h>
#include <cuda.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "../../../native/shim/driver.h"

#define SAME_TYPE(name, ...) _Static_assert(__builtin_types_compatible_p(typeof(&name), CUresult (*)(__VA_ARGS__)), #name);
DRIVER_CALLS(SAME_TYPE)
#define SAME_PLACE(field) (offsetof(struct memory_kind, field) == offsetof(CUmemAllocationProp, field))
_Static_assert(SAME_PLACE(type) && SAME_PLACE(requestedHandleTypes) && SAME_PLACE(location.type) && SAME_PLACE(location.id), "");
_Static_assert(SAME_PLACE(win32HandleMetaData), "");
_Static_assert(sizeof(struct memory_kind) == sizeof(CUmemAllocationProp), "");

/** The latest import. */
static char *ring;
static void *stand_in_for(const char *name);
#define STAND_IN(function) if (strcmp(name, #function) == 0) return function;

#ifdef _WIN32
#include "exporter-windows.h"
#else
#include "exporter-linux.h"
#endif

enum { GRANULE = 2 << 20, PACK_BUFFER = 0x88eb, PACK_BUFFER_BINDING = 0x88ed, STREAM_READ = 0x88e1 };
static const CUuuid CARD = {"the only card"};

static bool is_failing(const char *call, int count) {
  char failing[80];
  snprintf(failing, sizeof failing, "%s %d", call, count);
  return getenv("EXPORTER_FAIL") && strcmp(getenv("EXPORTER_FAIL"), failing) == 0;
}

#define FAILS ({ static int calls; is_failing(__func__, ++calls); })
#define ENTER if (FAILS) return CUDA_ERROR_UNKNOWN

static int allocations;

CUresult cuInit(unsigned flags) { ENTER; return flags; }
CUresult cuGetErrorName(CUresult status, const char **name) { *name = "CUDA_ERROR_UNKNOWN"; return status != CUDA_ERROR_UNKNOWN; }
CUresult cuDeviceGetByPCIBusId(CUdevice *device, const char *id) { ENTER; *device = 7; return !strchr(id, ':'); }
CUresult cuDeviceGetUuid(CUuuid *uuid, CUdevice device) { ENTER; *uuid = CARD; return device != 7; }
CUresult cuMemGetAllocationGranularity(size_t *bytes, const CUmemAllocationProp *kind, CUmemAllocationGranularity_flags option) { ENTER; *bytes = GRANULE; return 0; }
CUresult cuMemRelease(CUmemGenericAllocationHandle handle) { assert(allocations-- == 1); return close_memory(handle); }

/** New memory is full of what a first frame's stamp would be. */
CUresult cuMemCreate(CUmemGenericAllocationHandle *handle, size_t bytes, const CUmemAllocationProp *kind, unsigned long long flags) {
  ENTER;
  assert(allocations++ == 0 && bytes % GRANULE == 0 && kind->type == CU_MEM_ALLOCATION_TYPE_PINNED);
  assert(kind->location.type == CU_MEM_LOCATION_TYPE_DEVICE && kind->location.id == 7);
  assert(kind->requestedHandleTypes == HANDLE_TYPE);
  unsigned *words = map_memory(*handle = create_memory(bytes, kind->win32HandleMetaData), bytes);
  for (size_t index = 0; index < bytes / sizeof *words; index++) words[index] = 1;
  return unmap_memory(words, bytes);
}

CUresult cuMemExportToShareableHandle(void *file, CUmemGenericAllocationHandle handle, CUmemAllocationHandleType type, unsigned long long flags) {
  ENTER;
  export_memory(file, handle);
  return type != HANDLE_TYPE;
}

#define GL(result, name) ((result(*)())system_function(#name))

/** The ordinary buffer that stands for the ring. */
static int ring_buffer;
/** The commands of one frame, which run some time after a flush. */
static struct frame {
  char *pixels, *target, *stamp_source, *stamp_target;
  size_t bytes, stamp_bytes;
  bool ordered;
} queued, running;
static pthread_t runner;

static void *run_late(void *unused) {
  usleep(3000);
  memcpy(running.target, running.pixels, running.bytes);
  memcpy(running.stamp_target, running.stamp_source, running.stamp_bytes);
  free(running.pixels);
  return unused;
}

static void glGetUnsignedBytei_vEXT(unsigned name, unsigned index, CUuuid *uuid) { *uuid = FAILS ? (CUuuid){"another card"} : CARD; }
static void glCreateMemoryObjectsEXT(int count, unsigned *memory) { *memory = 1; }
static void glDeleteMemoryObjectsEXT(int count, const unsigned *memory) { assert(*memory == 1); }
static void glWaitSync(void *fence, unsigned flags, uint64_t timeout) { queued.ordered = true; }

static void glBufferStorageMemEXT(unsigned target, ptrdiff_t bytes, unsigned memory, uint64_t offset) {
  bool fails = FAILS;
  GL(void, glBufferData)(target, fails ? -1 : bytes, NULL, STREAM_READ);
  if (!fails) GL(void, glGetIntegerv)(PACK_BUFFER_BINDING, &ring_buffer);
}

static void glCopyBufferSubData(unsigned from, unsigned to, ptrdiff_t source, ptrdiff_t target, ptrdiff_t bytes) {
  int bound;
  GL(void, glGetIntegerv)(PACK_BUFFER_BINDING, &bound);
  assert(from == PACK_BUFFER && to == PACK_BUFFER && bound == ring_buffer && queued.ordered);
  memcpy(queued.pixels = malloc(queued.bytes), GL(void *, glMapBufferRange)(PACK_BUFFER, queued.target - ring, queued.bytes, 1), queued.bytes);
  GL(void, glUnmapBuffer)(PACK_BUFFER);
  queued.stamp_source = ring + source;
  queued.stamp_target = ring + target;
  queued.stamp_bytes = bytes;
}

static void glReadPixels(int x, int y, int width, int height, unsigned format, unsigned type, void *offset) {
  GL(void, glReadPixels)(x, y, width, height, format, type, offset);
  int bound;
  GL(void, glGetIntegerv)(PACK_BUFFER_BINDING, &bound);
  if (ring && bound == ring_buffer) queued = (struct frame){.target = ring + (size_t)offset, .bytes = (size_t)4 * width * height};
}

static void glFlush(void) {
  // The program flushes too.
  if (!queued.bytes) return;
  if (runner) pthread_join(runner, NULL);
  running = queued;
  queued.bytes = 0;
  assert(running.stamp_bytes && pthread_create(&runner, NULL, run_late, NULL) == 0);
}

static void *stand_in_for(const char *name) {
  STAND_IN(glGetUnsignedBytei_vEXT) STAND_IN(glCreateMemoryObjectsEXT) STAND_IN(glDeleteMemoryObjectsEXT) STAND_IN(glWaitSync)
  STAND_IN(glBufferStorageMemEXT) STAND_IN(glCopyBufferSubData) STAND_IN(glReadPixels) STAND_IN(glFlush)
  return NULL;
}
