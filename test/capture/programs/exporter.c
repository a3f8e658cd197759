// A stand-in for the CUDA driver inside the recorded program, on real GL textures. Its memory is a file that the driver
// test double imports. It aborts on a broken rule, and fails the call that EXPORTER_FAIL names as "CALL COUNT".
#define _GNU_SOURCE
#include <assert.h>
#include <cuda.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// In place of cudaGL.h, which needs GL's own headers.
CUresult cuGraphicsGLRegisterImage(CUgraphicsResource *, unsigned image, unsigned target, unsigned flags);

#include "../../../native/shim/driver.h"

#define SAME_TYPE(name, ...) _Static_assert(__builtin_types_compatible_p(typeof(&name), CUresult (*)(__VA_ARGS__)), #name);
DRIVER_CALLS(SAME_TYPE)
#define SAME_PLACE(field) (offsetof(struct copy_2d, field) == offsetof(CUDA_MEMCPY2D, field))
_Static_assert(SAME_PLACE(srcMemoryType) && SAME_PLACE(srcArray) && SAME_PLACE(dstMemoryType) && SAME_PLACE(dstDevice), "");
_Static_assert(SAME_PLACE(dstPitch) && SAME_PLACE(WidthInBytes) && SAME_PLACE(Height), "");
_Static_assert(sizeof(struct copy_2d) == sizeof(CUDA_MEMCPY2D) && sizeof(struct ipc_handle) == sizeof(CUipcMemHandle), "");

#define GL(name) ((void (*)())dlsym(dlopen("libOpenGL.so.0", RTLD_NOW), #name))
#define ENTER(needs_context)                                           \
  static int calls;                                                    \
  assert(!(needs_context) || depth == 1);                              \
  char failing[80];                                                    \
  snprintf(failing, sizeof failing, "%s %d", __func__, ++calls);       \
  if (getenv("EXPORTER_FAIL") && !strcmp(getenv("EXPORTER_FAIL"), failing)) return CUDA_ERROR_UNKNOWN

struct CUgraphicsResource_st {
  unsigned texture;
  int mapped;
};

static __thread int depth;
static int file = -1;
static size_t ring_bytes;
static char *ring;
/** The stream: one copy and its callback, which run late. */
static struct {
  char *pixels, *target;
  size_t bytes;
  CUhostFn callback;
  void *argument;
} copy, running;
static pthread_t runner;

static void *run_late(void *unused) {
  usleep(2000);
  memcpy(running.target, running.pixels, running.bytes);
  free(running.pixels);
  running.callback(running.argument);
  return unused;
}

static void drain(void) {
  if (runner) pthread_join(runner, NULL);
  runner = 0;
}

__attribute__((destructor)) static void check_context_restored(void) { assert(depth == 0); }

CUresult cuInit(unsigned flags) { ENTER(0); return flags; }
CUresult cuGetErrorName(CUresult status, const char **name) { *name = "CUDA_ERROR_UNKNOWN"; return status != CUDA_ERROR_UNKNOWN; }
CUresult cuDeviceGetByPCIBusId(CUdevice *device, const char *id) { ENTER(0); *device = 0; return !strchr(id, ':'); }
CUresult cuCtxCreate(CUcontext *context, unsigned flags, CUdevice device) { ENTER(0); depth++; *context = (CUcontext)&file; return 0; }
CUresult cuCtxPushCurrent(CUcontext context) { assert(context == (CUcontext)&file && depth++ == 0); return 0; }
CUresult cuCtxPopCurrent(CUcontext *context) { assert(depth-- == 1); return 0; }
CUresult cuStreamCreate(CUstream *stream, unsigned flags) { ENTER(1); *stream = (CUstream)&copy; return flags != CU_STREAM_NON_BLOCKING; }
CUresult cuStreamSynchronize(CUstream stream) { ENTER(1); drain(); return 0; }
CUresult cuGraphicsUnregisterResource(CUgraphicsResource resource) { ENTER(1); assert(!resource->mapped); free(resource); return 0; }
CUresult cuGraphicsMapResources(unsigned count, CUgraphicsResource *resource, CUstream stream) { ENTER(1); assert(!(*resource)->mapped++); return 0; }
CUresult cuGraphicsUnmapResources(unsigned count, CUgraphicsResource *resource, CUstream stream) { assert((*resource)->mapped--); ENTER(1); return 0; }

CUresult cuMemAlloc(CUdeviceptr *address, size_t bytes) {
  ENTER(1);
  assert(!ring && ftruncate(file = memfd_create("ring", 0), ring_bytes = bytes) == 0);
  *address = (CUdeviceptr)(ring = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0));
  return 0;
}

/** An importer that reads on finds junk. */
CUresult cuMemFree(CUdeviceptr address) {
  ENTER(1);
  assert((char *)address == ring && !runner);
  munmap(memset(ring, 0xa5, ring_bytes), ring_bytes);
  close(file);
  ring = NULL;
  return 0;
}

CUresult cuIpcGetMemHandle(CUipcMemHandle *handle, CUdeviceptr address) {
  ENTER(1);
  assert((char *)address == ring);
  memset(handle, 0xff, sizeof *handle);
  snprintf(handle->reserved, sizeof *handle, "/proc/%d/fd/%d", getpid(), file);
  return 0;
}

CUresult cuGraphicsGLRegisterImage(CUgraphicsResource *resource, unsigned texture, unsigned target, unsigned flags) {
  ENTER(1);
  assert(target == 0xde1 && flags == CU_GRAPHICS_REGISTER_FLAGS_READ_ONLY);
  (*resource = calloc(1, sizeof **resource))->texture = texture;
  return 0;
}

CUresult cuGraphicsSubResourceGetMappedArray(CUarray *array, CUgraphicsResource resource, unsigned index, unsigned level) {
  ENTER(1);
  assert(resource->mapped && index == 0 && level == 0);
  *array = (CUarray)resource;
  return 0;
}

/** Needs a compatibility context. */
static void read_texture(unsigned texture, void *pixels, int bytes) {
  GL(glPushAttrib)(0x20);
  GL(glPushClientAttrib)(1);
  GL(glBindBuffer)(0x88eb, 0);
  ((void (*)(unsigned, float))GL(glPixelTransferf))(0xd14, 1);
  for (unsigned name = 0xd02; name <= 0xd05; name++) GL(glPixelStorei)(name, name == 0xd05);
  GL(glGetTextureImage)(texture, 0, 0x1908, 0x1401, bytes, pixels);
  GL(glPopClientAttrib)();
  GL(glPopAttrib)();
}

CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D *given, CUstream stream) {
  ENTER(1);
  CUgraphicsResource resource = (CUgraphicsResource)given->srcArray;
  assert(given->srcMemoryType == CU_MEMORYTYPE_ARRAY && given->dstMemoryType == CU_MEMORYTYPE_DEVICE && resource->mapped);
  copy.bytes = given->WidthInBytes * given->Height;
  copy.target = (char *)given->dstDevice;
  assert(given->dstPitch == given->WidthInBytes && copy.target >= ring && copy.target + copy.bytes <= ring + ring_bytes);
  read_texture(resource->texture, copy.pixels = malloc(copy.bytes), copy.bytes);
  return 0;
}

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn callback, void *argument) {
  ENTER(1);
  drain();
  running = copy;
  running.callback = callback;
  running.argument = argument;
  return pthread_create(&runner, NULL, run_late, NULL);
}
