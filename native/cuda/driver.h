// The parts of the CUDA driver, NVML and CUPTI that the library uses. The tests hold them against NVIDIA's headers.
#pragma once
#include <stddef.h>
#include <stdint.h>

typedef int status;
typedef uint64_t address;

enum { SUCCESS, OUT_OF_MEMORY = 2, NO_SUCH_SYMBOL = 302, NOT_READY = 600 };
enum { TYPE_HOST = 1, TYPE_DEVICE, TYPE_ARRAY, TYPE_UNIFIED };
enum { POINTER_TYPE = 2, POINTER_IS_MANAGED = 8, POINTER_DEVICE = 9, POINTER_POOL = 17 };
enum { LOCATION_DEVICE = 1, POOL_RESERVED = 5, GRAPHS_RESERVED = 2, CAPTURE_RELAXED = 2 };
enum { REGISTER_PORTABLE = 1, EVENT_UNTIMED = 2, PER_THREAD_STREAM = 2 };

struct memory_properties {
  int type, handle_types, location_type, location_id;
};

struct array_shape {
  size_t width, height;
  int format;
  unsigned channels;
};

struct array_shape_3d {
  size_t width, height, depth;
  int format;
  unsigned channels;
};

struct copy_2d {
  struct {
    size_t x, y;
    int type;
    address host, device, array;
    size_t pitch;
  } from, to;
  size_t width, height;
};

struct copy_3d {
  struct {
    size_t x, y, z, level;
    int type;
    address host, device, array, context;
    size_t pitch, height;
  } from, to;
  size_t width, height, depth;
};

/** Name, suffix and parameters. Drivers before 12.3 lack the two that give a kernel's name. */
#define DRIVER_CALLS(X)                                        \
  X(cuDriverGetVersion, , int *)                               \
  X(cuDeviceGetName, , char *, int, int)                       \
  X(cuDeviceGetPCIBusId, , char *, int, int)                   \
  X(cuDeviceTotalMem, _v2, size_t *, int)                      \
  X(cuDevicePrimaryCtxGetState, , int, unsigned *, int *)      \
  X(cuDeviceGetGraphMemAttribute, , int, int, void *)          \
  X(cuCtxGetCurrent, , void **)                                \
  X(cuCtxGetDevice, , int *)                                   \
  X(cuMemGetInfo, _v2, size_t *, size_t *)                     \
  X(cuPointerGetAttributes, , unsigned, int *, void **, address) \
  X(cuMemPoolGetAttribute, , void *, int, void *)              \
  X(cuMemPoolTrimTo, , void *, size_t)                         \
  X(cuMemFreeAsync, , address, void *)                         \
  X(cuMemHostRegister, _v2, void *, size_t, unsigned)          \
  X(cuMemcpyHtoDAsync, _v2, address, const void *, size_t, void *) \
  X(cuMemcpyDtoHAsync, _v2, void *, address, size_t, void *)   \
  X(cuEventCreate, , void **, unsigned)                        \
  X(cuEventDestroy, _v2, void *)                               \
  X(cuEventRecord, , void *, void *)                           \
  X(cuEventQuery, , void *)                                    \
  X(cuEventSynchronize, , void *)                              \
  X(cuStreamSynchronize, , void *)                             \
  X(cuStreamIsCapturing, , void *, int *)                      \
  X(cuThreadExchangeStreamCaptureMode, , int *)                \
  X(cuFuncGetName, , const char **, void *)                    \
  X(cuKernelGetName, , const char **, void *)

struct nvml_memory {
  uint64_t total, free, used;
};

struct nvml_process {
  unsigned pid;
  uint64_t bytes;
  unsigned instances[2];
};

#define NVML_CALLS(X)                                                               \
  X(nvmlInit, _v2, void)                                                            \
  X(nvmlDeviceGetHandleByPciBusId, _v2, const char *, void **)                      \
  X(nvmlDeviceGetMemoryInfo, , void *, struct nvml_memory *)                        \
  X(nvmlDeviceGetComputeRunningProcesses, _v2, void *, unsigned *, struct nvml_process *)

enum { ACTIVITY_COPY = 1, ACTIVITY_FILL = 2, ACTIVITY_KERNEL = 10, ACTIVITY_PEER_COPY = 22 };
enum { DRIVER_DOMAIN = 1, CALL_ENTERED = 0, FLUSH_FORCED = 1 };

// Activity records, as far as they are the same from CUPTI 12.0 to 13.
struct copy_activity {
  int kind;
  uint8_t copy_kind, from, to, flags;
  uint64_t bytes, start, end;
  uint32_t device, context, stream, correlation;
  uint32_t unread[7], channel, channel_type;
};

struct peer_copy_activity {
  uint32_t as_a_copy[11], ends[4], correlation;
  uint32_t unread[5], channel, channel_type;
};

struct kernel_activity {
  int kind;
  uint32_t settings[3];
  uint64_t start, end, completed;
  uint32_t device, context, stream, sizes[10], correlation;
  int64_t grid;
  const char *name;
};

struct driver_callback {
  int site;
  const char *function, *unread[4];
  uint32_t context;
  uint64_t *kept;
  uint32_t correlation;
};

#define CUPTI_CALLS(X)                                           \
  X(cuptiGetVersion, , uint32_t *)                               \
  X(cuptiGetTimestamp, , uint64_t *)                             \
  X(cuptiSubscribe, , void **, void *, void *)                   \
  X(cuptiUnsubscribe, , void *)                                  \
  X(cuptiGetCallbackName, , int, uint32_t, const char **)        \
  X(cuptiEnableCallback, , uint32_t, void *, int, uint32_t)      \
  X(cuptiActivityRegisterCallbacks, , void *, void *)            \
  X(cuptiActivityEnable, , int)                                  \
  X(cuptiActivityDisable, , int)                                 \
  X(cuptiActivityGetNextRecord, , uint8_t *, size_t, void **)    \
  X(cuptiActivityFlushAll, , uint32_t)

#define CALL_MEMBER(name, suffix, ...) status (*name)(__VA_ARGS__);
#define CALL_SYMBOL(name, suffix, ...) #name #suffix,
