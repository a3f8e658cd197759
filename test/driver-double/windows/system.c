// Wine 8 cannot map a section into reserved addresses. So physical memory lives where it is mapped, and between two
// mappings its used pieces wait in a store. It cannot be mapped twice at once.
#include "../double.h"

#include <windows.h>
#include <winternl.h>

/** The state must outlive any one thread's handle on the library. */
static HMODULE self;

__attribute__((constructor)) static void stay_loaded(void) {
  GetModuleHandleExA(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN, (char *)&self, &self);
}

static MEMORY_BASIC_INFORMATION pages_at(uintptr_t address) {
  MEMORY_BASIC_INFORMATION pages = {0};
  VirtualQuery((void *)address, &pages, sizeof pages);
  return pages;
}

uintptr_t allocate_pages(size_t bytes) { return (uintptr_t)VirtualAlloc(NULL, bytes, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE); }

uintptr_t reserve_pages(size_t bytes, size_t alignment) {
  return ROUND_UP((uintptr_t)VirtualAlloc(NULL, bytes + alignment, MEM_RESERVE, PAGE_NOACCESS), alignment);
}

void release_pages(uintptr_t start, size_t bytes) { VirtualFree(pages_at(start).AllocationBase, 0, MEM_RELEASE); }

bool host_has(uintptr_t start, size_t bytes) {
  for (uintptr_t address = start; address < start + bytes;) {
    MEMORY_BASIC_INFORMATION pages = pages_at(address);
    if (pages.State != MEM_COMMIT) return false;
    address = (uintptr_t)pages.BaseAddress + pages.RegionSize;
  }
  return true;
}

static void copy_used(const struct backing *backing, uintptr_t target, uintptr_t source) {
  for (size_t offset = 0; offset < backing->bytes; offset += JUNK_PIECE) {
    if (backing->junked[offset / JUNK_PIECE]) memcpy((char *)target + offset, (char *)source + offset, JUNK_PIECE);
  }
}

bool create_store(struct backing *backing) { return (backing->store = allocate_pages(backing->bytes)); }

/** The handle is that of an ordinary section, which a stand-in for the exporter makes. */
size_t import_store(void *shared, CUmemAllocationHandleType type, uintptr_t *store) {
  void *view = type == CU_MEM_HANDLE_TYPE_WIN32 ? MapViewOfFile(shared, FILE_MAP_READ, 0, 0, 0) : NULL;
  if (!view) return 0;
  size_t bytes = pages_at((uintptr_t)view).RegionSize;
  UnmapViewOfFile(view);
  DuplicateHandle(GetCurrentProcess(), shared, GetCurrentProcess(), (HANDLE *)store, 0, false, DUPLICATE_SAME_ACCESS);
  return bytes;
}

void destroy_store(struct backing *backing) {
  if (backing->imported) CloseHandle((HANDLE)backing->store);
  else release_pages(backing->store, backing->bytes);
}

bool map_store(struct backing *backing, uintptr_t address) {
  if (backing->holders > 1) violation("on Windows the double cannot map one handle twice");
  if (backing->imported) {
    // The view takes the place of the whole reservation.
    release_pages(address, backing->bytes);
    return MapViewOfFileEx((HANDLE)backing->store, FILE_MAP_WRITE, 0, 0, backing->bytes, (void *)address);
  }
  if (!VirtualAlloc((void *)address, backing->bytes, MEM_COMMIT, PAGE_READWRITE)) return false;
  copy_used(backing, address, backing->store);
  return true;
}

void unmap_store(struct backing *backing, uintptr_t address) {
  if (backing->imported) {
    UnmapViewOfFile((void *)address);
    VirtualAlloc((void *)address, backing->bytes, MEM_RESERVE, PAGE_NOACCESS);
    return;
  }
  if (backing->holders > 1) copy_used(backing, backing->store, address);
  VirtualFree((void *)address, backing->bytes, MEM_DECOMMIT);
}

/** A library inside the program may have patched our import of GetProcAddress, which a driver has no need of. */
void *own_symbol(const char *symbol) {
  NTSTATUS NTAPI LdrGetProcedureAddress(HMODULE, ANSI_STRING *, ULONG, void **);
  void *function = NULL;
  LdrGetProcedureAddress(self, &(ANSI_STRING){strlen(symbol), strlen(symbol) + 1, (char *)symbol}, 0, &function);
  return function;
}

unsigned parent_id(void) {
  PROCESS_BASIC_INFORMATION process;
  NtQueryInformationProcess(GetCurrentProcess(), ProcessBasicInformation, &process, sizeof process, NULL);
  return process.InheritedFromUniqueProcessId;
}
