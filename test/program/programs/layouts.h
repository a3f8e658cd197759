// Holds native/cuda/driver.h against NVIDIA's headers. The test adds a line for each hook.
#include <cuda.h>
#include <cudaTypedefs.h>
#include <cupti.h>
#include <nvml.h>

#include "../../../native/cuda/driver.h"

typedef CUresult (*PFN_cuDevicePrimaryCtxRelease_v7000)(CUdevice), (*PFN_cuDevicePrimaryCtxReset_v7000)(CUdevice);
typedef CUresult (*PFN_cuGraphInstantiate_v11000)(CUgraphExec *, CUgraph, CUgraphNode *, char *, size_t);

template <class Result, class... Theirs, class... Ours>
constexpr bool alike(Result (*)(Theirs...), status (*)(Ours...)) {
  return ((sizeof(Theirs) == sizeof(Ours)) && ...);
}

#define OWN_CALL(name, suffix, ...) static_assert(alike(name##suffix, (status(*)(__VA_ARGS__))0));
extern "C" nvmlReturn_t nvmlDeviceGetComputeRunningProcesses_v2(nvmlDevice_t, unsigned *, nvmlProcessInfo_v2_t *);
DRIVER_CALLS(OWN_CALL) NVML_CALLS(OWN_CALL) CUPTI_CALLS(OWN_CALL)

#define SAME(ours, our_field, theirs, their_field) static_assert(offsetof(ours, our_field) == offsetof(theirs, their_field));
SAME(memory_properties, location_type, CUmemAllocationProp, location.type)
SAME(memory_properties, location_id, CUmemAllocationProp, location.id)
SAME(array_shape, channels, CUDA_ARRAY_DESCRIPTOR, NumChannels)
SAME(array_shape_3d, channels, CUDA_ARRAY3D_DESCRIPTOR, NumChannels)
SAME(copy_2d, to.type, CUDA_MEMCPY2D, dstMemoryType)
SAME(copy_2d, to.device, CUDA_MEMCPY2D, dstDevice)
SAME(copy_2d, height, CUDA_MEMCPY2D, Height)
SAME(copy_3d, to.type, CUDA_MEMCPY3D, dstMemoryType)
SAME(copy_3d, to.device, CUDA_MEMCPY3D_PEER, dstDevice)
SAME(copy_3d, depth, CUDA_MEMCPY3D, Depth)
SAME(copy_3d, depth, CUDA_MEMCPY3D_PEER, Depth)
SAME(nvml_memory, used, nvmlMemory_t, used)
SAME(nvml_process, bytes, nvmlProcessInfo_v2_t, usedGpuMemory)
SAME(copy_activity, to, CUpti_ActivityMemcpy5, dstKind)
SAME(driver_callback, kept, CUpti_CallbackData, correlationData)
static_assert(sizeof(nvml_process) == sizeof(nvmlProcessInfo_v2_t));

static_assert(OUT_OF_MEMORY == CUDA_ERROR_OUT_OF_MEMORY && NO_SUCH_SYMBOL == CUDA_ERROR_SHARED_OBJECT_SYMBOL_NOT_FOUND);
static_assert(TYPE_ARRAY == CU_MEMORYTYPE_ARRAY && TYPE_UNIFIED == CU_MEMORYTYPE_UNIFIED);
static_assert(GRAPHS_RESERVED == CU_GRAPH_MEM_ATTR_RESERVED_MEM_CURRENT && FLUSH_FORCED == CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
