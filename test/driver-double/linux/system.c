// Physical memory is part of one sparse file, so it keeps its bytes wherever it is mapped, and costs nothing until it
// is used.
#include "../double.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

static int file = -1;
static size_t file_bytes;

static void *map_anonymous(uintptr_t address, size_t bytes, int protection, int flags) {
  void *pages = mmap((void *)address, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | flags, -1, 0);
  return pages == MAP_FAILED ? NULL : pages;
}

uintptr_t allocate_pages(size_t bytes) { return (uintptr_t)map_anonymous(0, bytes, PROT_READ | PROT_WRITE, 0); }

uintptr_t reserve_pages(size_t bytes, size_t alignment) {
  char *pages = map_anonymous(0, bytes + alignment, PROT_NONE, 0);
  if (!pages) return 0;
  size_t lead = -(uintptr_t)pages % alignment;
  if (lead) munmap(pages, lead);
  munmap(pages + lead + bytes, alignment - lead);
  return (uintptr_t)pages + lead;
}

void release_pages(uintptr_t start, size_t bytes) { munmap((void *)start, bytes); }

bool host_has(uintptr_t start, size_t bytes) {
  return msync((void *)(start - start % PAGE_BYTES), bytes + start % PAGE_BYTES, MS_ASYNC) == 0;
}

bool create_store(struct backing *backing) {
  if (file < 0) file = memfd_create("driver-double", MFD_CLOEXEC);
  if (ftruncate(file, file_bytes + backing->bytes)) return false;
  backing->store = file_bytes;
  file_bytes += backing->bytes;
  return true;
}

/** The descriptor is that of an ordinary file, which a stand-in for the exporter makes. */
size_t import_store(void *shared, CUmemAllocationHandleType type, uintptr_t *store) {
  off_t bytes = lseek((intptr_t)shared, 0, SEEK_END);
  if (type != CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR || bytes <= 0 || bytes % GRANULARITY) return 0;
  *store = fcntl((intptr_t)shared, F_DUPFD_CLOEXEC, 1);
  return bytes;
}

void destroy_store(struct backing *backing) {
  if (backing->imported) close(backing->store);
  else fallocate(file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, backing->store, backing->bytes);
}

bool map_store(struct backing *backing, uintptr_t address) {
  int source = backing->imported ? (int)backing->store : file;
  off_t offset = backing->imported ? 0 : backing->store;
  return mmap((void *)address, backing->bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, source, offset) != MAP_FAILED;
}

void unmap_store(struct backing *backing, uintptr_t address) { map_anonymous(address, backing->bytes, PROT_NONE, MAP_FIXED); }

void *own_symbol(const char *symbol) {
  // A preloaded library may stand in front of dlsym, which a driver has no need of.
  void *(*look_up)(void *, const char *) = dlvsym(RTLD_DEFAULT, "dlsym", "GLIBC_2.2.5");
  Dl_info self;
  dladdr((void *)own_symbol, &self);
  return look_up(dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD), symbol);
}

unsigned parent_id(void) { return getppid(); }
