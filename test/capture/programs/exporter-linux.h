// The exporter on Linux: it is preloaded behind the shim, and its memory is a file.
#include <dlfcn.h>
#include <sys/mman.h>

#define HANDLE_TYPE CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR

static CUmemGenericAllocationHandle create_memory(size_t bytes, const void *attributes) {
  int file = memfd_create("ring", 0);
  assert(!attributes && ftruncate(file, bytes) == 0);
  return file;
}

static void *map_memory(uintptr_t file, size_t bytes) {
  assert(bytes == lseek(file, 0, SEEK_END));
  return mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
}

static int unmap_memory(void *pages, size_t bytes) { return munmap(pages, bytes); }
static void export_memory(void *file, CUmemGenericAllocationHandle memory) { *(int *)file = dup(memory); }
static int close_memory(CUmemGenericAllocationHandle memory) { return close(memory); }

/** The shim's own dlsym would lead back here. */
static void *system_function(const char *name) {
  void *(*look_up)(void *, const char *) = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.34");
  return ((void *(*)(const char *))look_up(dlopen("libEGL.so.1", RTLD_NOW), "eglGetProcAddress"))(name);
}

static void glImportMemoryFdEXT(unsigned memory, uint64_t bytes, unsigned type, int file) {
  assert(type == 0x9586);
  ring = map_memory(file, bytes);
  close(file);
}

void *eglGetProcAddress(const char *name) {
  STAND_IN(glImportMemoryFdEXT)
  return stand_in_for(name) ?: system_function(name);
}
