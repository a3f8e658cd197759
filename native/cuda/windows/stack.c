#include "../system.h"

#include "../../shared/windows/system.h"

/** Null unless the function that has this code is exported. */
static const char *exported_name(HMODULE module, void *code) {
  DWORD64 unused;
  const char *base = (char *)module;
  const RUNTIME_FUNCTION *function = RtlLookupFunctionEntry((DWORD64)code, &unused, NULL);
  const IMAGE_EXPORT_DIRECTORY *exports = table_of(module, IMAGE_DIRECTORY_ENTRY_EXPORT);
  if (!function || !exports) return NULL;
  const DWORD *starts = (void *)(base + exports->AddressOfFunctions), *names = (void *)(base + exports->AddressOfNames);
  const WORD *numbers = (void *)(base + exports->AddressOfNameOrdinals);
  for (DWORD index = 0; index < exports->NumberOfNames; index++) {
    if (starts[numbers[index]] == function->BeginAddress) return base + names[index];
  }
  return NULL;
}

bool locate_code(void *code, struct code_place *place) {
  static const int64_t SECONDS_BEFORE_1970 = 11644473600, TICKS_A_SECOND = 10000000;
  HMODULE module;
  wchar_t path[LONGEST_MODULE_PATH];
  if (!GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT, code, &module)) return false;
  if (!GetModuleFileNameW(module, path, COUNT(path))) return false;
  *place = (struct code_place){.symbol = exported_name(module, code), .bias = (uintptr_t)module, .ours = module == OWN_MODULE};
  WideCharToMultiByte(CP_UTF8, 0, path, -1, place->path, sizeof place->path - 1, NULL, NULL);
  use_slashes(place->path);
  WIN32_FILE_ATTRIBUTE_DATA file = {0};
  GetFileAttributesExW(path, GetFileExInfoStandard, &file);
  place->bytes = (int64_t)file.nFileSizeHigh << 32 | file.nFileSizeLow;
  place->modified = ((int64_t)file.ftLastWriteTime.dwHighDateTime << 32 | file.ftLastWriteTime.dwLowDateTime) / TICKS_A_SECOND - SECONDS_BEFORE_1970;
  return true;
}

// It stops at code that was made at run time, such as Java's, which has no tables to unwind by.
unsigned walk_stack(void **returns, void ***slots, unsigned most) {
  enum { LEAST_CALLING_FRAME = 40 }; // A return address, and the room for four arguments that every callee gets.
  CONTEXT frame;
  RtlCaptureContext(&frame);
  ULONG_PTR lowest, highest;
  GetCurrentThreadStackLimits(&lowest, &highest);
  unsigned count = 0;
  for (; count < most; count++) {
    DWORD64 base, unused_frame;
    void *unused_data;
    RUNTIME_FUNCTION *function = RtlLookupFunctionEntry(frame.Rip, &base, NULL);
    if (!function) break;
    DWORD64 before = frame.Rsp;
    RtlVirtualUnwind(UNW_FLAG_NHANDLER, base, frame.Rip, function, &frame, &unused_data, &unused_frame, NULL);
    // A smaller frame has changed stacks, as Node's koffi does. What lies above it is stale, and unwinding that can crash.
    if (frame.Rsp < before + LEAST_CALLING_FRAME) break;
    if (!frame.Rip || frame.Rsp <= lowest || frame.Rsp > highest) break;
    returns[count] = (void *)frame.Rip;
    slots[count] = (void **)frame.Rsp - 1;
  }
  return count;
}
