// NVML: who holds each card's memory, and its link. The other process goes by the id of this one's parent.
#include "double.h"

#include <unistd.h>

static int users;

static nvmlReturn_t check_card(nvmlDevice_t card, const void *result) {
  if (!users) return refuse(NVML_ERROR_UNINITIALIZED, "nvmlInit has not been called");
  for (int device = 0; result && device < settings.devices; device++) {
    if (card == (nvmlDevice_t)&contexts[device]) return NVML_SUCCESS;
  }
  return refuse(NVML_ERROR_INVALID_ARGUMENT, "needs a device and a place for the result");
}

nvmlReturn_t nvmlInit(void) {
  ENTER(NEEDS_NOTHING);
  users++;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlShutdown(void) {
  ENTER(NEEDS_NOTHING);
  if (!users) return NVML_ERROR_UNINITIALIZED;
  users--;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetHandleByPciBusId(const char *bus_id, nvmlDevice_t *card) {
  ENTER(NEEDS_NOTHING);
  if (!users) return NVML_ERROR_UNINITIALIZED;
  if (!bus_id || !card) return NVML_ERROR_INVALID_ARGUMENT;
  for (int device = 0; device < settings.devices; device++) {
    char own_id[NVML_DEVICE_PCI_BUS_ID_BUFFER_SIZE];
    write_bus_id(own_id, sizeof own_id, device);
    if (!strcasecmp(bus_id, own_id)) return *card = (nvmlDevice_t)&contexts[device], NVML_SUCCESS;
  }
  return NVML_ERROR_NOT_FOUND;
}

nvmlReturn_t nvmlDeviceGetMemoryInfo(nvmlDevice_t card, nvmlMemory_t *memory) {
  ENTER(NEEDS_NOTHING);
  TRY(check_card(card, memory));
  int64_t available = free_bytes((struct context *)card);
  *memory = (nvmlMemory_t){.total = settings.memory, .free = available, .used = settings.memory - available};
  return NVML_SUCCESS;
}

static nvmlReturn_t list_processes(nvmlDevice_t card, unsigned *count, void *processes, size_t record_bytes) {
  TRY(check_card(card, count));
  const struct context *context = (struct context *)card;
  nvmlProcessInfo_t found[2];
  unsigned room = *count;
  *count = 0;
  if (settings.other_process) found[(*count)++] = (nvmlProcessInfo_t){parent_id(), settings.other_process, ~0u, ~0u};
  if (context->retains) found[(*count)++] = (nvmlProcessInfo_t){getpid() + settings.pid_offset, context->used + settings.context_cost, ~0u, ~0u};
  for (unsigned i = 0; settings.wddm && i < *count; i++) found[i].usedGpuMemory = NVML_VALUE_NOT_AVAILABLE;
  if (*count > room) return NVML_ERROR_INSUFFICIENT_SIZE;
  if (*count && !processes) return NVML_ERROR_INVALID_ARGUMENT;
  for (unsigned i = 0; i < *count; i++) memcpy((char *)processes + i * record_bytes, &found[i], sizeof *found);
  return NVML_SUCCESS;
}

CONTROL nvmlReturn_t nvmlDeviceGetComputeRunningProcesses_v2(nvmlDevice_t card, unsigned *count, nvmlProcessInfo_t *processes) {
  ENTER(NEEDS_NOTHING);
  return list_processes(card, count, processes, sizeof *processes);
}

// Drivers 535.43 to 535.98, which are those of CUDA 12.2, have a further field in each record.
nvmlReturn_t nvmlDeviceGetComputeRunningProcesses_v3(nvmlDevice_t card, unsigned *count, nvmlProcessInfo_t *processes) {
  ENTER(NEEDS_NOTHING);
  return list_processes(card, count, processes, sizeof *processes + (settings.driver_version == 12020 ? 8 : 0));
}

CONTROL nvmlReturn_t nvmlDeviceGetGraphicsRunningProcesses_v2(nvmlDevice_t card, unsigned *count, nvmlProcessInfo_t *processes) {
  ENTER(NEEDS_NOTHING);
  TRY(check_card(card, count));
  *count = 0;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetGraphicsRunningProcesses_v3(nvmlDevice_t card, unsigned *count, nvmlProcessInfo_t *processes) {
  return nvmlDeviceGetGraphicsRunningProcesses_v2(card, count, processes);
}

nvmlReturn_t nvmlDeviceGetDriverModel(nvmlDevice_t card, nvmlDriverModel_t *now, nvmlDriverModel_t *pending) {
  ENTER(NEEDS_NOTHING);
  TRY(check_card(card, now ?: pending));
  if (!settings.wddm) return NVML_ERROR_NOT_SUPPORTED;
  if (now) *now = NVML_DRIVER_WDDM;
  if (pending) *pending = NVML_DRIVER_WDDM;
  return NVML_SUCCESS;
}

#define LINK_FIGURE(call, figure)                         \
  nvmlReturn_t call(nvmlDevice_t card, unsigned *value) { \
    ENTER(NEEDS_NOTHING);                                 \
    TRY(check_card(card, value));                         \
    *value = figure;                                      \
    return NVML_SUCCESS;                                  \
  }

// All four differ, so that a mix-up shows.
LINK_FIGURE(nvmlDeviceGetCurrPcieLinkGeneration, 3)
LINK_FIGURE(nvmlDeviceGetMaxPcieLinkGeneration, 4)
LINK_FIGURE(nvmlDeviceGetCurrPcieLinkWidth, 8)
LINK_FIGURE(nvmlDeviceGetMaxPcieLinkWidth, 16)
