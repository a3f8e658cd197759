// Memory of another process. Here a handle is the path of a file, which a stand-in for the exporter makes.
#include "double.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

enum { IMPORTED = 1 << 30 };

static void unmap_import(void *self) {
  struct region *region = self;
  forget_region(region);
  munmap((void *)region->start, region->end - region->start);
  free(region->junked);
}

CUresult cuIpcOpenMemHandle(CUdeviceptr *address, CUipcMemHandle handle, unsigned flags) {
  ENTER(NEEDS_CONTEXT);
  REQUIRE(address && flags == CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS);
  // The last byte shows that the whole handle has come.
  REQUIRE(memchr(handle.reserved, 0, sizeof handle) && handle.reserved[sizeof handle - 1] == (char)0xff);
  int file = open(handle.reserved, O_RDONLY);
  if (file < 0) return refuse(CUDA_ERROR_INVALID_HANDLE, "the exporter of %s has gone", handle.reserved);
  size_t bytes = lseek(file, 0, SEEK_END), pieces = bytes / JUNK_PIECE + 1;
  void *pages = mmap(NULL, bytes, PROT_READ, MAP_SHARED, file, 0);
  close(file);
  if (pages == MAP_FAILED) return CUDA_ERROR_MAP_FAILED;
  struct region *region = create_region(ALLOCATION, current, (uintptr_t)pages, bytes, unmap_import);
  region->flags = IMPORTED;
  region->junked = memset(malloc(pieces), true, pieces);
  *address = region->start;
  return CUDA_SUCCESS;
}

CUresult cuIpcCloseMemHandle(CUdeviceptr address) {
  ENTER(NEEDS_CONTEXT);
  struct region *region = region_at(address);
  REQUIRE(region && region->start == address && region->flags == IMPORTED);
  check_range_idle(address, region->end - address);
  destroy_object(region);
  return CUDA_SUCCESS;
}
