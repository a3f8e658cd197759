// Puts a library into a process that the caller has just made, and that has not run yet.
#pragma once
#include "system.h"

static inline bool is_32_bit(HANDLE process) {
  BOOL emulated = false;
  return IsWow64Process(process, &emulated) && emulated;
}

/** Its first thread loads the library once its own imports are in, and before its entry point. */
static inline bool load_at_start(const PROCESS_INFORMATION *child, const wchar_t *library) {
  size_t bytes = (wcslen(library) + 1) * sizeof *library;
  void *path = VirtualAllocEx(child->hProcess, NULL, bytes, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
  // kernel32 lies at the same address in every 64-bit process.
  void *load = GetProcAddress(GetModuleHandleW(L"kernel32.dll"), "LoadLibraryW");
  return path && WriteProcessMemory(child->hProcess, path, library, bytes, NULL) && QueueUserAPC(load, child->hThread, (ULONG_PTR)path);
}
