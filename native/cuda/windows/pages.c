#include "../system.h"

#include "../../shared/windows/system.h"

// Windows gives large pages only with a privilege that users lack.
void prefer_huge_pages(void *start, size_t bytes) { (void)start, (void)bytes; }

void *allocate_huge_pages(size_t bytes) { return VirtualAlloc(NULL, bytes, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE); }

void free_huge_pages(void *pages, size_t bytes) {
  (void)bytes;
  VirtualFree(pages, 0, MEM_RELEASE);
}

bool is_resident(const void *byte) {
  PSAPI_WORKING_SET_EX_INFORMATION page = {.VirtualAddress = (void *)byte};
  return K32QueryWorkingSetEx(GetCurrentProcess(), &page, sizeof page) && page.VirtualAttributes.Valid;
}

bool copy_if_readable(void *to, const void *from, size_t bytes) { return ReadProcessMemory(GetCurrentProcess(), from, to, bytes, NULL); }
