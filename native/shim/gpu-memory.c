// The ring's memory on the GPU. CUDA only allocates and exports it, so the program gains no CUDA context.
#include "shim.h"

#include "driver.h"

static const int HANDLE_TYPE = BY_SYSTEM(HANDLE_FILE_DESCRIPTOR, HANDLE_WIN32);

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
  const char *chosen = read_variable("PINLANE_CUDA_LIBRARY");
  void *library = load_cuda(chosen && *chosen ? chosen : NULL);
  if (!library) return "the program cannot load " CUDA_LIBRARY;
#define LOAD(name, ...) \
  if (!(driver.name = (CUresult(*)(__VA_ARGS__))cuda_function(library, #name))) return "the CUDA driver has no " #name;
  DRIVER_CALLS(LOAD)
  return NULL;
}

const char *allocate_on_gpu(size_t bytes) {
  const char *fault = load_driver();
  if (fault) return fault;
  CUmemAllocationProp kind = {.type = ALLOCATION_PINNED, .requestedHandleTypes = HANDLE_TYPE, .location.type = LOCATION_DEVICE,
                              .win32HandleMetaData = sharing_attributes()};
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

const char *export_gpu_memory(shareable *memory) {
  TRY(cuMemExportToShareableHandle, memory, allocation, HANDLE_TYPE, 0);
  return NULL;
}

void free_on_gpu(void) {
  if (gpu_memory.bytes) driver.cuMemRelease(allocation);
  gpu_memory.bytes = 0;
}
