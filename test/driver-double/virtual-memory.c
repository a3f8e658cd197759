// Reservations, physical memory and mappings.
#include "double.h"

struct physical {
  struct object object;
  struct backing *backing;
};

static void let_go(struct backing *backing) {
  if (--backing->holders) return;
  destroy_store(backing);
  if (!backing->imported) backing->context->used -= backing->bytes;
  free(backing);
}

static void finish_physical(void *self) { let_go(((struct physical *)self)->backing); }

static CUmemGenericAllocationHandle create_handle(struct backing *backing) {
  struct physical *physical = create_object(PHYSICAL, sizeof *physical, backing->context, finish_physical);
  physical->backing = backing;
  return (uintptr_t)handle_of(physical);
}

static void finish_mapping(void *self) {
  struct region *mapping = self;
  forget_region(mapping);
  unmap_store(mapping->backing, mapping->start);
  let_go(mapping->backing);
}

static void finish_reservation(void *self) {
  struct reservation *reservation = self;
  release_pages(reservation->start, reservation->end - reservation->start);
}

struct reservation *reservation_at(uintptr_t address) {
  EACH(struct reservation, reservation, RESERVATION) {
    if (reservation->start <= address && address < reservation->end) return reservation;
  }
  return NULL;
}

static CUresult check_support(void) {
  return settings.virtual_memory ? CUDA_SUCCESS : refuse(CUDA_ERROR_NOT_SUPPORTED, "virtual memory management is off");
}

static CUresult check_properties(const CUmemAllocationProp *properties) {
  TRY(check_support());
  REQUIRE(properties && properties->type == CU_MEM_ALLOCATION_TYPE_PINNED);
  REQUIRE(properties->location.type == CU_MEM_LOCATION_TYPE_DEVICE);
  REQUIRE(properties->requestedHandleTypes == CU_MEM_HANDLE_TYPE_NONE && !properties->win32HandleMetaData);
  REQUIRE(!memcmp(&properties->allocFlags, &(CUmemAllocationProp){0}.allocFlags, sizeof properties->allocFlags));
  return check_device(properties->location.id);
}

static CUresult check_whole_mappings(uintptr_t start, size_t bytes) {
  REQUIRE(bytes > 0);
  for (uintptr_t address = start; address != start + bytes;) {
    struct region *mapping = region_at(address);
    if (!mapping || mapping->object.kind != MAPPING) return refuse(CUDA_ERROR_INVALID_VALUE, "%#zx is not mapped", address);
    if (mapping->start != address || mapping->end > start + bytes) {
      return refuse(CUDA_ERROR_INVALID_VALUE, "the range covers only part of the mapping at %#zx", mapping->start);
    }
    address = mapping->end;
  }
  return CUDA_SUCCESS;
}

CUresult cuMemGetAllocationGranularity(size_t *bytes, const CUmemAllocationProp *properties, CUmemAllocationGranularity_flags option) {
  ENTER(NEEDS_INIT);
  TRY(check_properties(properties));
  REQUIRE(bytes && option <= CU_MEM_ALLOC_GRANULARITY_RECOMMENDED);
  *bytes = GRANULARITY;
  return CUDA_SUCCESS;
}

CUresult cuMemAddressReserve(CUdeviceptr *address, size_t bytes, size_t alignment, CUdeviceptr hint, unsigned long long flags) {
  ENTER(NEEDS_LIVE_DEVICE);
  TRY(check_support());
  REQUIRE(address && bytes > 0 && bytes % GRANULARITY == 0 && hint % GRANULARITY == 0);
  REQUIRE(flags == 0 && (alignment & (alignment - 1)) == 0);
  uintptr_t pages = reserve_pages(bytes, MAX(alignment, GRANULARITY));
  if (!pages) return refuse(CUDA_ERROR_OUT_OF_MEMORY, "no room for %zu bytes of addresses", bytes);
  struct reservation *reservation = create_object(RESERVATION, sizeof *reservation, current, finish_reservation);
  *address = reservation->start = pages;
  reservation->end = reservation->start + bytes;
  return CUDA_SUCCESS;
}

CUresult cuMemAddressFree(CUdeviceptr address, size_t bytes) {
  ENTER(NEEDS_LIVE_DEVICE);
  struct reservation *reservation = reservation_at(address);
  REQUIRE(reservation && reservation->start == address && reservation->end == address + bytes);
  if (first_region_in(address, bytes)) return refuse(CUDA_ERROR_INVALID_VALUE, "the reservation still has mappings");
  destroy_object(reservation);
  return CUDA_SUCCESS;
}

CUresult cuMemCreate(CUmemGenericAllocationHandle *handle, size_t bytes, const CUmemAllocationProp *properties, unsigned long long flags) {
  ENTER(NEEDS_LIVE_DEVICE);
  TRY(check_properties(properties));
  REQUIRE(handle && bytes > 0 && bytes % GRANULARITY == 0 && flags == 0);
  struct context *context = &contexts[properties->location.id];
  TRY(check_room(context, bytes));
  struct backing *backing = calloc(1, sizeof *backing + bytes / JUNK_PIECE);
  *backing = (struct backing){.holders = 1, .context = context, .bytes = bytes};
  if (!create_store(backing)) return free(backing), refuse(CUDA_ERROR_OPERATING_SYSTEM, "the host has no room");
  context->used += bytes;
  *handle = create_handle(backing);
  return CUDA_SUCCESS;
}

CUresult cuMemImportFromShareableHandle(CUmemGenericAllocationHandle *handle, void *shared, CUmemAllocationHandleType type) {
  ENTER(NEEDS_CONTEXT);
  TRY(check_support());
  REQUIRE(handle);
  uintptr_t store;
  size_t bytes = import_store(shared, type, &store);
  REQUIRE(bytes > 0);
  struct backing *backing = calloc(1, sizeof *backing + bytes / JUNK_PIECE);
  *backing = (struct backing){.holders = 1, .context = current, .imported = true, .store = store, .bytes = bytes};
  memset(backing->junked, true, bytes / JUNK_PIECE);
  *handle = create_handle(backing);
  return CUDA_SUCCESS;
}

CUresult cuMemRelease(CUmemGenericAllocationHandle handle) {
  ENTER(NEEDS_LIVE_DEVICE);
  struct physical *physical = object_of(PHYSICAL, (void *)handle);
  REQUIRE(physical);
  destroy_object(physical);
  return CUDA_SUCCESS;
}

CUresult cuMemMap(CUdeviceptr address, size_t bytes, size_t offset, CUmemGenericAllocationHandle handle, unsigned long long flags) {
  ENTER(NEEDS_LIVE_DEVICE);
  struct physical *physical = object_of(PHYSICAL, (void *)handle);
  struct reservation *reservation = reservation_at(address);
  REQUIRE(physical && flags == 0 && address % GRANULARITY == 0);
  REQUIRE(reservation && bytes <= reservation->end - address && !first_region_in(address, bytes));
  struct backing *backing = physical->backing;
  if (offset || bytes != backing->bytes) return refuse(CUDA_ERROR_NOT_SUPPORTED, "a handle can only be mapped whole");
  if (!map_store(backing, address)) return refuse(CUDA_ERROR_OUT_OF_MEMORY, "the host has no room");
  struct region *mapping = create_region(MAPPING, backing->context, address, bytes, finish_mapping);
  mapping->backing = backing;
  mapping->junked = backing->junked;
  backing->holders++;
  return CUDA_SUCCESS;
}

CUresult cuMemUnmap(CUdeviceptr address, size_t bytes) {
  ENTER(NEEDS_LIVE_DEVICE);
  TRY(check_whole_mappings(address, bytes));
  check_range_idle(address, bytes);
  for (struct region *mapping; (mapping = first_region_in(address, bytes));) destroy_object(mapping);
  return CUDA_SUCCESS;
}

CUresult cuMemSetAccess(CUdeviceptr address, size_t bytes, const CUmemAccessDesc *grants, size_t count) {
  ENTER(NEEDS_LIVE_DEVICE);
  REQUIRE(grants && count > 0);
  TRY(check_whole_mappings(address, bytes));
  for (const CUmemAccessDesc *grant = grants; grant < grants + count; grant++) {
    bool writes = grant->flags == CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
    bool reads = writes || grant->flags == CU_MEM_ACCESS_FLAGS_PROT_READ;
    int device = grant->location.id;
    REQUIRE(grant->location.type == CU_MEM_LOCATION_TYPE_DEVICE && (reads || grant->flags == CU_MEM_ACCESS_FLAGS_PROT_NONE));
    TRY(check_device(device));
    for (uintptr_t at = address; at < address + bytes; at = region_at(at)->end) {
      struct region *mapping = region_at(at);
      if (reads && settings.peer == PEER_NONE && device != device_of(mapping->object.context)) {
        return refuse(CUDA_ERROR_INVALID_DEVICE, "device %d has no peer access to this memory", device);
      }
      mapping->readers = (mapping->readers & ~(1u << device)) | reads << device;
      mapping->writers = (mapping->writers & ~(1u << device)) | writes << device;
    }
  }
  return CUDA_SUCCESS;
}
