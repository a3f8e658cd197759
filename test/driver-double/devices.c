// The cards: ordinary ones of compute capability 7.5 unless a setting says otherwise.
#include "double.h"

CUresult check_device(CUdevice device) {
  if (device >= 0 && device < settings.devices) return CUDA_SUCCESS;
  return refuse(CUDA_ERROR_INVALID_DEVICE, "there is no device %d", device);
}

void write_bus_id(char *text, size_t bytes, int device) { snprintf(text, bytes, "0000:%02X:00.0", device + 1); }

CUresult cuInit(unsigned flags) {
  ENTER(NEEDS_NOTHING);
  REQUIRE(flags == 0);
  if (settings.devices == 0) return CUDA_ERROR_NO_DEVICE;
  initialised = true;
  return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int *version) {
  ENTER(NEEDS_NOTHING);
  REQUIRE(version);
  *version = settings.driver_version;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count) {
  ENTER(NEEDS_INIT);
  REQUIRE(count);
  *count = settings.devices;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
  ENTER(NEEDS_INIT);
  REQUIRE(device);
  TRY(check_device(ordinal));
  *device = ordinal;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int bytes, CUdevice device) {
  ENTER(NEEDS_INIT);
  REQUIRE(name && bytes > 0);
  TRY(check_device(device));
  snprintf(name, bytes, "Driver test double");
  return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice device) {
  ENTER(NEEDS_INIT);
  REQUIRE(bytes);
  TRY(check_device(device));
  *bytes = settings.memory;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetPCIBusId(char *text, int bytes, CUdevice device) {
  ENTER(NEEDS_INIT);
  REQUIRE(text && bytes > 0);
  TRY(check_device(device));
  write_bus_id(text, bytes, device);
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice device) {
  ENTER(NEEDS_INIT);
  REQUIRE(uuid);
  TRY(check_device(device));
  memset(uuid->bytes, 0xd0 + device, sizeof uuid->bytes);
  return CUDA_SUCCESS;
}

CUresult cuDeviceCanAccessPeer(int *can, CUdevice device, CUdevice peer) {
  ENTER(NEEDS_INIT);
  REQUIRE(can);
  TRY(check_device(device));
  TRY(check_device(peer));
  *can = device != peer && settings.peer != PEER_NONE;
  return CUDA_SUCCESS;
}

/** Features that are not listed are absent. */
static int attribute_of(CUdevice_attribute attribute, CUdevice device) {
#define IS(name, value) \
  case CU_DEVICE_ATTRIBUTE_##name: return value
  switch (attribute) {
    IS(MAX_THREADS_PER_BLOCK, MAX_THREADS);
    IS(MAX_BLOCK_DIM_X, MAX_THREADS);
    IS(MAX_BLOCK_DIM_Y, MAX_THREADS);
    IS(MAX_BLOCK_DIM_Z, MAX_BLOCK_Z);
    IS(MAX_GRID_DIM_X, INT32_MAX);
    IS(MAX_GRID_DIM_Y, MAX_GRID_YZ);
    IS(MAX_GRID_DIM_Z, MAX_GRID_YZ);
    IS(MAX_SHARED_MEMORY_PER_BLOCK, SHARED_BYTES);
    IS(MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, RAISED_SHARED_BYTES);
    IS(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, RAISED_SHARED_BYTES);
    IS(MAX_REGISTERS_PER_BLOCK, 65536);
    IS(MAX_REGISTERS_PER_MULTIPROCESSOR, 65536);
    IS(MAX_THREADS_PER_MULTIPROCESSOR, 1024);
    IS(MAX_BLOCKS_PER_MULTIPROCESSOR, 16);
    IS(MAX_PITCH, INT32_MAX);
    IS(TOTAL_CONSTANT_MEMORY, 65536);
    IS(WARP_SIZE, 32);
    // Few, so that grid-stride loops go round on small arrays.
    IS(MULTIPROCESSOR_COUNT, 4);
    IS(CLOCK_RATE, 1500000);
    IS(MEMORY_CLOCK_RATE, 7000000);
    IS(GLOBAL_MEMORY_BUS_WIDTH, 256);
    IS(L2_CACHE_SIZE, 4 << 20);
    IS(COMPUTE_CAPABILITY_MAJOR, settings.compute_capability / 10);
    IS(COMPUTE_CAPABILITY_MINOR, settings.compute_capability % 10);
    IS(SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO, 32);
    IS(PCI_BUS_ID, device + 1);
    IS(ASYNC_ENGINE_COUNT, 2);
    IS(GPU_OVERLAP, true);
    IS(CONCURRENT_KERNELS, true);
    IS(UNIFIED_ADDRESSING, true);
    IS(CAN_MAP_HOST_MEMORY, true);
    IS(HOST_REGISTER_SUPPORTED, true);
    IS(CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM, true);
    IS(PAGEABLE_MEMORY_ACCESS, settings.pageable_access);
    IS(VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED, settings.virtual_memory);
    default: return 0;
  }
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
  ENTER(NEEDS_INIT);
  REQUIRE(value && attribute > 0 && attribute < CU_DEVICE_ATTRIBUTE_MAX);
  TRY(check_device(device));
  *value = attribute_of(attribute, device);
  return CUDA_SUCCESS;
}
