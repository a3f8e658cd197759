// cuGetProcAddress: one name is several functions, by the version that is asked for and by the kind of default stream.
#include "double.h"

#undef cuGetProcAddress

/** Later versions of a name that came after CUDA 3.2, when most got their second. */
static const struct {
  const char *name, *suffix;
  int from;
} LATE[] = {
    {"cuGetProcAddress", "_v2", 12000},       {"cuCtxCreate", "_v4", 12050},
    {"cuCtxCreate", "_v3", 11040},            {"cuDevicePrimaryCtxRelease", "_v2", 11000},
    {"cuDevicePrimaryCtxReset", "_v2", 11000}, {"cuMemHostRegister", "_v2", 6050},
    {"cuCtxSynchronize", "_v2", 13000},       {"cuMemcpyBatchAsync", "_v2", 13000},
    {"cuGraphInstantiate", "_v2", 11000},     {"cuMemAlloc", "_v3", 14000},
};

static void *own(const char *name, const char *suffix, const char *twin) {
  char symbol[128];
  snprintf(symbol, sizeof symbol, "%s%s%s", name, suffix, twin);
  return own_symbol(symbol);
}

static const char *suffix_of(const char *name, int version) {
  bool second_is_late = false;
  for (size_t index = 0; index < COUNT(LATE); index++) {
    if (strcmp(name, LATE[index].name)) continue;
    if (version >= LATE[index].from) return LATE[index].suffix;
    second_is_late |= !strcmp(LATE[index].suffix, "_v2");
  }
  return version >= 3020 && !second_is_late && own(name, "_v2", "") ? "_v2" : "";
}

static CUresult find(const char *name, void **function, int version, cuuint64_t flags) {
  REQUIRE(name && function && version <= settings.driver_version);
  const char *suffix = suffix_of(name, version);
  bool per_thread = flags & CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM && version >= 7000;
  *function = per_thread ? own(name, suffix, "_ptds") ?: own(name, suffix, "_ptsz") : NULL;
  *function = *function ?: own(name, suffix, "");
  return CUDA_SUCCESS;
}

CONTROL CUresult cuGetProcAddress(const char *name, void **function, int version, cuuint64_t flags) {
  ENTER(NEEDS_NOTHING);
  TRY(find(name, function, version, flags));
  return *function ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

CUresult cuGetProcAddress_v2(const char *name, void **function, int version, cuuint64_t flags, CUdriverProcAddressQueryResult *outcome) {
  ENTER(NEEDS_NOTHING);
  TRY(find(name, function, version, flags));
  if (outcome) *outcome = *function ? CU_GET_PROC_ADDRESS_SUCCESS : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
  return CUDA_SUCCESS;
}

/** As a later driver might have it: the same name with other parameters. */
CONTROL CUresult cuMemAlloc_v3(size_t bytes, CUdeviceptr *address) { return cuMemAlloc(address, bytes); }
