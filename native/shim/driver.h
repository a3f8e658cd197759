// The part of the CUDA driver that the shim uses. The tests hold it against cuda.h.
#pragma once
#include <stddef.h>

struct memory_kind {
  int type, requestedHandleTypes;
  struct {
    int type, id;
  } location;
  void *win32HandleMetaData, *unused;
};

#ifndef CUDA_VERSION
typedef int CUresult, CUdevice, CUmemAllocationHandleType, CUmemAllocationGranularity_flags;
typedef unsigned long long CUmemGenericAllocationHandle;
typedef struct memory_kind CUmemAllocationProp;
typedef struct {
  char bytes[16];
} CUuuid;
#endif

enum { ALLOCATION_PINNED = 1, LOCATION_DEVICE = 1, HANDLE_FILE_DESCRIPTOR = 1, HANDLE_WIN32 = 2, GRANULARITY_MINIMUM = 0 };

#define DRIVER_CALLS(X)                                                                                                \
  X(cuInit, unsigned)                                                                                                  \
  X(cuGetErrorName, CUresult, const char **)                                                                           \
  X(cuDeviceGetByPCIBusId, CUdevice *, const char *)                                                                   \
  X(cuDeviceGetUuid, CUuuid *, CUdevice)                                                                               \
  X(cuMemGetAllocationGranularity, size_t *, const CUmemAllocationProp *, CUmemAllocationGranularity_flags)            \
  X(cuMemCreate, CUmemGenericAllocationHandle *, size_t, const CUmemAllocationProp *, unsigned long long)              \
  X(cuMemExportToShareableHandle, void *, CUmemGenericAllocationHandle, CUmemAllocationHandleType, unsigned long long) \
  X(cuMemRelease, CUmemGenericAllocationHandle)
