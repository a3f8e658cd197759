// The ring's memory on the GPU. CUDA only allocates and exports it, so the program gains no CUDA context.
#include "shim.h"

#include <dlfcn.h>

#include "../shared/linux/dlsym.h"
#include "driver.h"

static struct {
#define MEMBER(name, ...) CUresult (*name)(__VA_ARGS__);
  DRIVER_CALLS(MEMBER)
} driver;

struct gpu_memory gpu_memory;
static CUmemGenericAllocationHandle allocation;

static const char *describe(const char *call, CUresult status) {
  static char text[128];
  const char *name = NULL;
  if (!status) return NULL;
  driver.cuGetErrorName(status, &name);
  snprintf(text, sizeof text, "%s failed in the program with %s (%d)", call, name ? name : "an error", status);
  return text;
}

#define TRY(call, ...)                                               \
  do {                                                               \
    const char *fault_ = describe(#call, driver.call(__VA_ARGS__));  \
    if (fault_) return fault_;                                       \
  } while (0)

static const char *load_driver(void) {
  const char *chosen = getenv("PINLANE_CUDA_LIBRARY");
  void *library = dlopen(chosen && *chosen ? chosen : "libcuda.so.1", RTLD_LAZY);
  if (!library) return "the program cannot load libcuda.so.1";
#define LOAD(name, ...) \
  if (!(driver.name = (CUresult(*)(__VA_ARGS__))real_dlsym(library, #name))) return "the CUDA driver has no " #name;
  DRIVER_CALLS(LOAD)
  return NULL;
}

const char *allocate_on_gpu(size_t bytes) {
  const char *fault = load_driver();
  if (fault) return fault;
  CUmemAllocationProp kind = {.type = ALLOCATION_PINNED, .requestedHandleTypes = HANDLE_FILE_DESCRIPTOR, .location.type = LOCATION_DEVICE};
  size_t granule;
  TRY(cuInit, 0);
  TRY(cuDeviceGetByPCIBusId, &kind.location.id, recorder.welcome.text);
  TRY(cuDeviceGetUuid, (CUuuid *)gpu_memory.card, kind.location.id);
  TRY(cuMemGetAllocationGranularity, &granule, &kind, GRANULARITY_MINIMUM);
  bytes = (bytes + granule - 1) / granule * granule;
  TRY(cuMemCreate, &allocation, bytes, &kind, 0);
  gpu_memory.bytes = bytes;
  gpu_memory.generation++;
  return NULL;
}

const char *export_gpu_memory(int *file) {
  TRY(cuMemExportToShareableHandle, file, allocation, HANDLE_FILE_DESCRIPTOR, 0);
  return NULL;
}

void free_on_gpu(void) {
  if (gpu_memory.bytes) driver.cuMemRelease(allocation);
  gpu_memory.bytes = 0;
}
