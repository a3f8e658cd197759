// Calls that watched programs may make, and that the double can only count, fail as planned, or refuse.
#include "double.h"

#define UNMODELLED(symbol_)                                                    \
  CONTROL CUresult unmodelled_##symbol_(void) __asm__(#symbol_);               \
  CUresult unmodelled_##symbol_(void) {                                        \
    LOCK;                                                                      \
    static struct call call = {.symbol = #symbol_};                            \
    TRY(enter(&call, NEEDS_INIT));                                             \
    return refuse(CUDA_ERROR_NOT_SUPPORTED, "the double does not model this"); \
  }

UNMODELLED(cuArray3DCreate_v2) UNMODELLED(cuArrayCreate_v2) UNMODELLED(cuArrayDestroy) UNMODELLED(cuCtxCreate_v2)
UNMODELLED(cuCtxCreate_v3) UNMODELLED(cuCtxCreate_v4) UNMODELLED(cuCtxDestroy_v2) UNMODELLED(cuCtxSynchronize_v2)
UNMODELLED(cuDeviceGetGraphMemAttribute) UNMODELLED(cuDeviceGraphMemTrim) UNMODELLED(cuDevicePrimaryCtxRelease)
UNMODELLED(cuDevicePrimaryCtxReset) UNMODELLED(cuDevicePrimaryCtxReset_v2) UNMODELLED(cuFuncLoad)
UNMODELLED(cuGraphExecDestroy) UNMODELLED(cuGraphInstantiateWithFlags) UNMODELLED(cuGraphInstantiateWithParams)
UNMODELLED(cuGraphInstantiateWithParams_ptsz) UNMODELLED(cuGraphInstantiate_v2) UNMODELLED(cuGraphLaunch)
UNMODELLED(cuGraphLaunch_ptsz) UNMODELLED(cuGraphUpload) UNMODELLED(cuGraphUpload_ptsz) UNMODELLED(cuKernelGetAttribute)
UNMODELLED(cuKernelGetFunction) UNMODELLED(cuKernelSetAttribute) UNMODELLED(cuLaunchCooperativeKernel)
UNMODELLED(cuLaunchCooperativeKernel_ptsz) UNMODELLED(cuLaunchKernelEx) UNMODELLED(cuLaunchKernelEx_ptsz)
UNMODELLED(cuLaunchKernel_ptsz) UNMODELLED(cuLibraryGetGlobal) UNMODELLED(cuLibraryGetModule)
UNMODELLED(cuLibraryLoadData) UNMODELLED(cuLibraryLoadFromFile) UNMODELLED(cuLibraryUnload)
UNMODELLED(cuMemAllocAsync_ptsz) UNMODELLED(cuMemAllocFromPoolAsync) UNMODELLED(cuMemAllocFromPoolAsync_ptsz)
UNMODELLED(cuMemAllocHost_v2) UNMODELLED(cuMemAllocPitch_v2) UNMODELLED(cuMemFreeAsync_ptsz)
UNMODELLED(cuMemPoolDestroy) UNMODELLED(cuMemRetainAllocationHandle) UNMODELLED(cuMemcpy2DAsync_v2_ptsz)
UNMODELLED(cuMemcpy2DUnaligned_v2) UNMODELLED(cuMemcpy2DUnaligned_v2_ptds) UNMODELLED(cuMemcpy2D_v2)
UNMODELLED(cuMemcpy2D_v2_ptds) UNMODELLED(cuMemcpy3DAsync_v2) UNMODELLED(cuMemcpy3DAsync_v2_ptsz)
UNMODELLED(cuMemcpy3DPeer) UNMODELLED(cuMemcpy3DPeerAsync) UNMODELLED(cuMemcpy3DPeerAsync_ptsz)
UNMODELLED(cuMemcpy3DPeer_ptds) UNMODELLED(cuMemcpy3D_v2) UNMODELLED(cuMemcpy3D_v2_ptds) UNMODELLED(cuMemcpyAsync)
UNMODELLED(cuMemcpyAsync_ptsz) UNMODELLED(cuMemcpyAtoHAsync_v2) UNMODELLED(cuMemcpyAtoHAsync_v2_ptsz)
UNMODELLED(cuMemcpyAtoH_v2) UNMODELLED(cuMemcpyAtoH_v2_ptds) UNMODELLED(cuMemcpyBatchAsync)
UNMODELLED(cuMemcpyBatchAsync_ptsz) UNMODELLED(cuMemcpyBatchAsync_v2) UNMODELLED(cuMemcpyBatchAsync_v2_ptsz)
UNMODELLED(cuMemcpyDtoDAsync_v2_ptsz) UNMODELLED(cuMemcpyDtoD_v2) UNMODELLED(cuMemcpyDtoD_v2_ptds)
UNMODELLED(cuMemcpyHtoAAsync_v2) UNMODELLED(cuMemcpyHtoAAsync_v2_ptsz) UNMODELLED(cuMemcpyHtoA_v2)
UNMODELLED(cuMemcpyHtoA_v2_ptds) UNMODELLED(cuMemcpyPeer) UNMODELLED(cuMemcpyPeerAsync_ptsz)
UNMODELLED(cuMemcpyPeer_ptds) UNMODELLED(cuMemsetD16Async) UNMODELLED(cuMemsetD16Async_ptsz) UNMODELLED(cuMemsetD16_v2)
UNMODELLED(cuMemsetD16_v2_ptds) UNMODELLED(cuMemsetD32Async) UNMODELLED(cuMemsetD32Async_ptsz)
UNMODELLED(cuMemsetD32_v2) UNMODELLED(cuMemsetD32_v2_ptds) UNMODELLED(cuMemsetD8_v2) UNMODELLED(cuMemsetD8_v2_ptds)
UNMODELLED(cuMipmappedArrayCreate) UNMODELLED(cuMipmappedArrayDestroy) UNMODELLED(cuModuleGetGlobal_v2)
UNMODELLED(cuModuleLoad) UNMODELLED(cuModuleLoadDataEx) UNMODELLED(cuModuleLoadFatBinary)
UNMODELLED(cuOccupancyMaxActiveBlocksPerMultiprocessor) UNMODELLED(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags)
UNMODELLED(cuStreamCreateWithPriority) UNMODELLED(cuStreamSynchronize_ptsz)
