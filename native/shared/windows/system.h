// Windows' own interface, and text in the form that it takes.
#pragma once
#include "../common.h"

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include <psapi.h>

/** The caller frees these. Null without memory. */
wchar_t *to_wide(const char *text);
char *to_utf8(const wchar_t *text);

/** The linker puts this at the start of the library, which is also its handle. */
extern IMAGE_DOS_HEADER __ImageBase;
#define OWN_MODULE ((HMODULE)&__ImageBase)

/** In characters. */
enum { LONGEST_MODULE_PATH = 1024 };

/** One of a module's tables, such as IMAGE_DIRECTORY_ENTRY_IMPORT, or null. */
static inline void *table_of(HMODULE module, int entry) {
  const IMAGE_NT_HEADERS64 *headers = (void *)((char *)module + ((IMAGE_DOS_HEADER *)module)->e_lfanew);
  const IMAGE_OPTIONAL_HEADER64 *header = &headers->OptionalHeader;
  // A library of .NET can have the 32-bit form in any process.
  bool present = header->Magic == IMAGE_NT_OPTIONAL_HDR64_MAGIC && (DWORD)entry < header->NumberOfRvaAndSizes && header->DataDirectory[entry].VirtualAddress;
  return present ? (char *)module + header->DataDirectory[entry].VirtualAddress : NULL;
}

/** Visits the loaded modules in the order of their loading, and returns the first answer that is not null. */
void *search_modules(void *(*visit)(HMODULE module, const void *wanted), const void *wanted);
/** A module's file name without its folder, such as `opengl32.dll`. The caller frees it. Null for no module. */
char *file_of(HMODULE module);
