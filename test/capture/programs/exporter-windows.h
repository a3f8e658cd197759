// The exporter on Windows: it is the program's nvcuda.dll, answers the shim's look-ups, and its memory is a section.
#include <windows.h>
#include <winternl.h>

#include "../../../native/shared/windows/system.h"

#define HANDLE_TYPE CU_MEM_HANDLE_TYPE_WIN32

static CUmemGenericAllocationHandle create_memory(size_t bytes, const OBJECT_ATTRIBUTES *attributes) {
  assert(attributes->Length == sizeof *attributes);
  return (uintptr_t)CreateFileMappingA(INVALID_HANDLE_VALUE, NULL, PAGE_READWRITE, 0, bytes, NULL);
}

static void *map_memory(uintptr_t section, size_t bytes) { return MapViewOfFile((HANDLE)section, FILE_MAP_WRITE, 0, 0, bytes); }
static int unmap_memory(void *pages, size_t bytes) { return !UnmapViewOfFile(pages); }
static int close_memory(CUmemGenericAllocationHandle memory) { return !CloseHandle((HANDLE)memory); }

static void export_memory(HANDLE *handle, CUmemGenericAllocationHandle memory) {
  DuplicateHandle(GetCurrentProcess(), (HANDLE)memory, GetCurrentProcess(), handle, 0, false, DUPLICATE_SAME_ACCESS);
}

/** This library's own GetProcAddress leads to the shim. */
static void *(*look_up)(HMODULE, const char *);

static void *system_function(const char *name) {
  HMODULE opengl = GetModuleHandleA("opengl32.dll");
  return look_up(opengl, name) ?: ((void *(*)(const char *))look_up(opengl, "wglGetProcAddress"))(name);
}

static void glImportMemoryWin32HandleEXT(unsigned memory, uint64_t bytes, unsigned type, HANDLE section) {
  assert(type == 0x9587 && (ring = map_memory((uintptr_t)section, bytes)));
}

static const char *glGetStringi(unsigned name, unsigned index) { return "GL_EXT_memory_object_win32"; }

static void *answer_shim(HMODULE module, const char *name) {
  STAND_IN(glImportMemoryWin32HandleEXT) STAND_IN(glGetStringi)
  return stand_in_for(name) ?: look_up(module, name);
}

__attribute__((constructor)) static void take_over(void) {
  char *shim = (char *)GetModuleHandleA("capture-windows-x64.dll");
  for (const IMAGE_IMPORT_DESCRIPTOR *from = table_of((HMODULE)shim, IMAGE_DIRECTORY_ENTRY_IMPORT); from->Name; from++) {
    void **slot = (void **)(shim + from->FirstThunk);
    for (const ULONGLONG *named = (void *)(shim + from->OriginalFirstThunk); *named; named++, slot++) {
      if (strcmp(((IMAGE_IMPORT_BY_NAME *)(shim + *named))->Name, "GetProcAddress") != 0) continue;
      VirtualProtect(slot, sizeof *slot, PAGE_READWRITE, &(DWORD){0});
      look_up = *slot;
      *slot = answer_shim;
    }
  }
}
