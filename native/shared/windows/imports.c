#include "imports.h"

#include <winternl.h>

/** Marks a library of ours. */
EXPORT const char pinlane_library = 1;

static FARPROC WINAPI look_up(HMODULE module, const char *name);
static const struct system_hook LOOK_UP_HOOKS[] = {{"GetProcAddress", look_up}, {0}};

/** These export the same functions of the system under many names, and pass calls on to each other. */
static bool is_core(const char *file) {
  static const char *const STARTS[] = {"kernel32.", "kernelbase.", "ntdll.", "api-ms-win-"};
  for (size_t index = 0; index < COUNT(STARTS); index++) {
    if (_strnicmp(file, STARTS[index], strlen(STARTS[index])) == 0) return true;
  }
  return false;
}

static void *system_hook_named(const char *name) {
  static const struct system_hook *const LISTS[] = {LOOK_UP_HOOKS, CHILD_HOOKS, EXIT_HOOKS};
  for (size_t index = 0; index < COUNT(LISTS); index++) {
    for (const struct system_hook *hook = LISTS[index]; hook->name; hook++) {
      if (*name == *hook->name && strcmp(name, hook->name) == 0) return hook->ours;
    }
  }
  return NULL;
}

static void *hook_for(const char *file, const char *name) {
  void *hook = system_hook_named(name);
  if (hook) return is_core(file) || _stricmp(file, "advapi32.dll") == 0 ? hook : NULL;
  return (hook = hook_named(name)) && is_hooked_in(file, name) ? hook : NULL;
}

static FARPROC WINAPI look_up(HMODULE module, const char *name) {
  FARPROC found = GetProcAddress(module, name);
  if (!found || IS_INTRESOURCE(name) || !(system_hook_named(name) || hook_named(name))) return found;
  char *file = file_of(module);
  void *hook = file ? hook_for(file, name) : NULL;
  free(file);
  return hook ? hook : found;
}

static void overwrite(void **slot, void *value) {
  enum { RUNNABLE = PAGE_EXECUTE | PAGE_EXECUTE_READ | PAGE_EXECUTE_READWRITE | PAGE_EXECUTE_WRITECOPY };
  MEMORY_BASIC_INFORMATION page;
  DWORD before;
  // Some linkers put the table among the code.
  if (!VirtualQuery(slot, &page, sizeof page)) return;
  if (!VirtualProtect(slot, sizeof *slot, page.Protect & RUNNABLE ? PAGE_EXECUTE_READWRITE : PAGE_READWRITE, &before)) return;
  *slot = value;
  VirtualProtect(slot, sizeof *slot, before, &before);
}

static void route_imports(HMODULE module) {
  char *base = (char *)module;
  for (const IMAGE_IMPORT_DESCRIPTOR *from = table_of(module, IMAGE_DIRECTORY_ENTRY_IMPORT); from && from->Name; from++) {
    if (!from->OriginalFirstThunk) continue;
    void **slot = (void **)(base + from->FirstThunk);
    for (const ULONGLONG *named = (void *)(base + from->OriginalFirstThunk); *named; named++, slot++) {
      void *hook = IMAGE_SNAP_BY_ORDINAL64(*named) ? NULL : hook_for(base + from->Name, ((IMAGE_IMPORT_BY_NAME *)(base + *named))->Name);
      if (hook) overwrite(slot, hook);
    }
  }
}

/** Where both our libraries are in a process, the later calls the hooks of the earlier, and never the other way. */
static void *route_earlier(HMODULE module, const void *unused) {
  (void)unused;
  char *file = file_of(module);
  if (file && !is_core(file) && !GetProcAddress(module, "pinlane_library")) route_imports(module);
  free(file);
  return NULL;
}

struct load_notice {
  ULONG flags;
  const UNICODE_STRING *path, *file;
  HMODULE module;
};

/** From Windows 8 on, this comes once a module's imports are filled in, and before any of its code runs. */
static void CALLBACK route_later(ULONG reason, const struct load_notice *notice, void *unused) {
  enum { LOADED = 1 };
  (void)unused;
  if (reason == LOADED && notice->module != OWN_MODULE) route_imports(notice->module);
}

// The loader's notice also covers what a hook of LoadLibrary would miss: delayed imports, and look-ups in DllMain.
__attribute__((constructor)) static void start_routing(void) {
  NTSTATUS(NTAPI * ask_for_notices)(ULONG, void *, void *, void **) = (void *)GetProcAddress(GetModuleHandleW(L"ntdll.dll"), "LdrRegisterDllNotification");
  void *cookie;
  ask_for_notices(0, route_later, NULL, &cookie);
  search_modules(route_earlier, NULL);
}
