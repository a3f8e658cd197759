// The part of the CUDA driver that the shim uses. The tests hold it against cuda.h and cudaGL.h.
#pragma once
#include <stddef.h>

#ifndef CUDA_VERSION
typedef int CUresult, CUdevice;
typedef unsigned long long CUdeviceptr;
typedef void *CUcontext, *CUstream, *CUarray, *CUgraphicsResource;
typedef void (*CUhostFn)(void *);
#endif

struct ipc_handle {
  char reserved[64];
};

struct copy_2d {
  size_t srcXInBytes, srcY;
  unsigned srcMemoryType;
  const void *srcHost;
  CUdeviceptr srcDevice;
  CUarray srcArray;
  size_t srcPitch, dstXInBytes, dstY;
  unsigned dstMemoryType;
  void *dstHost;
  CUdeviceptr dstDevice;
  CUarray dstArray;
  size_t dstPitch, WidthInBytes, Height;
};

#ifndef CUDA_VERSION
typedef struct ipc_handle CUipcMemHandle;
typedef struct copy_2d CUDA_MEMCPY2D;
#endif

enum { MEMORY_DEVICE = 2, MEMORY_ARRAY = 3, REGISTER_READ_ONLY = 1, STREAM_NON_BLOCKING = 1 };

#define DRIVER_CALLS(X)                                                                     \
  X(cuInit, unsigned)                                                                       \
  X(cuGetErrorName, CUresult, const char **)                                                \
  X(cuDeviceGetByPCIBusId, CUdevice *, const char *)                                        \
  X(cuCtxCreate_v2, CUcontext *, unsigned, CUdevice)                                        \
  X(cuCtxPushCurrent_v2, CUcontext)                                                         \
  X(cuCtxPopCurrent_v2, CUcontext *)                                                        \
  X(cuStreamCreate, CUstream *, unsigned)                                                   \
  X(cuStreamSynchronize, CUstream)                                                          \
  X(cuLaunchHostFunc, CUstream, CUhostFn, void *)                                           \
  X(cuMemAlloc_v2, CUdeviceptr *, size_t)                                                   \
  X(cuMemFree_v2, CUdeviceptr)                                                              \
  X(cuIpcGetMemHandle, CUipcMemHandle *, CUdeviceptr)                                       \
  X(cuMemcpy2DAsync_v2, const CUDA_MEMCPY2D *, CUstream)                                    \
  X(cuGraphicsGLRegisterImage, CUgraphicsResource *, unsigned, unsigned, unsigned)          \
  X(cuGraphicsUnregisterResource, CUgraphicsResource)                                       \
  X(cuGraphicsMapResources, unsigned, CUgraphicsResource *, CUstream)                       \
  X(cuGraphicsUnmapResources, unsigned, CUgraphicsResource *, CUstream)                     \
  X(cuGraphicsSubResourceGetMappedArray, CUarray *, CUgraphicsResource, unsigned, unsigned)
