// The driver's status codes.
#include "double.h"

#define PLAIN(name, text) {CUDA_ERROR_##name, "CUDA_ERROR_" #name, text, false}
#define STICKY(name, text) {CUDA_ERROR_##name, "CUDA_ERROR_" #name, text, true}

static const struct error {
  int status;
  const char *name, *text;
  bool sticky;
} ERRORS[] = {
    {CUDA_SUCCESS, "CUDA_SUCCESS", "no error", false},
    PLAIN(INVALID_VALUE, "invalid argument"),
    PLAIN(OUT_OF_MEMORY, "out of memory"),
    PLAIN(NOT_INITIALIZED, "not initialised"),
    PLAIN(DEINITIALIZED, "shutting down"),
    PLAIN(STUB_LIBRARY, "a stub library"),
    PLAIN(DEVICE_UNAVAILABLE, "device busy"),
    PLAIN(NO_DEVICE, "no device"),
    PLAIN(INVALID_DEVICE, "no such device"),
    PLAIN(INVALID_IMAGE, "not a kernel image"),
    PLAIN(INVALID_CONTEXT, "invalid context"),
    PLAIN(NO_BINARY_FOR_GPU, "no kernel for this device"),
    PLAIN(ECC_UNCORRECTABLE, "uncorrectable memory error"),
    PLAIN(PEER_ACCESS_UNSUPPORTED, "no peer access between these devices"),
    PLAIN(INVALID_PTX, "invalid PTX"),
    PLAIN(UNSUPPORTED_PTX_VERSION, "PTX newer than the driver"),
    PLAIN(OPERATING_SYSTEM, "an OS call failed"),
    PLAIN(INVALID_HANDLE, "invalid handle"),
    PLAIN(NOT_FOUND, "name not found"),
    PLAIN(NOT_READY, "not ready"),
    PLAIN(LAUNCH_OUT_OF_RESOURCES, "launch too large"),
    PLAIN(PEER_ACCESS_ALREADY_ENABLED, "peer access already on"),
    PLAIN(CONTEXT_IS_DESTROYED, "context destroyed"),
    PLAIN(HOST_MEMORY_ALREADY_REGISTERED, "memory already registered"),
    PLAIN(HOST_MEMORY_NOT_REGISTERED, "memory not registered"),
    PLAIN(NOT_PERMITTED, "not permitted"),
    PLAIN(NOT_SUPPORTED, "not supported"),
    PLAIN(SYSTEM_DRIVER_MISMATCH, "driver and kernel module differ"),
    PLAIN(UNKNOWN, "unknown error"),
    STICKY(ILLEGAL_ADDRESS, "illegal memory access"),
    STICKY(LAUNCH_TIMEOUT, "launch timed out"),
    STICKY(ASSERT, "assertion failed on the device"),
    STICKY(HARDWARE_STACK_ERROR, "stack error"),
    STICKY(ILLEGAL_INSTRUCTION, "illegal instruction"),
    STICKY(MISALIGNED_ADDRESS, "misaligned address"),
    STICKY(INVALID_ADDRESS_SPACE, "wrong address space"),
    STICKY(INVALID_PC, "invalid program counter"),
    STICKY(LAUNCH_FAILED, "launch failed"),
    STICKY(MPS_CLIENT_TERMINATED, "ended by the MPS server"),
    STICKY(EXTERNAL_DEVICE, "error in an external device"),
    // These two are newer than the header.
    {226, "CUDA_ERROR_CONTAINED", "contained device error", true},
    {721, "CUDA_ERROR_TENSOR_MEMORY_LEAK", "tensor memory not freed", true},
};

static const struct error *error_of(int status) {
  for (size_t i = 0; i < COUNT(ERRORS); i++) {
    if (ERRORS[i].status == status) return &ERRORS[i];
  }
  return NULL;
}

bool is_sticky(int status) { return error_of(status) && error_of(status)->sticky; }

CUresult cuGetErrorName(CUresult status, const char **name) {
  ENTER(NEEDS_NOTHING);
  *name = error_of(status) ? error_of(status)->name : NULL;
  return *name ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorString(CUresult status, const char **text) {
  ENTER(NEEDS_NOTHING);
  *text = error_of(status) ? error_of(status)->text : NULL;
  return *text ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}
