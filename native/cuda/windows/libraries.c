// Finds libraries and their functions, and decides which of a program's imports and look-ups get our hook.
#include "../system.h"

#include "../../shared/windows/imports.h"

// The linker sorts these around the hooks' own section.
struct hook *hooks_start[1] __attribute__((section(".data$hooks_a"))), *hooks_end[1] __attribute__((section(".data$hooks_c")));

void *open_library(const char *name) {
  wchar_t *wide = to_wide(name);
  if (!wide) return NULL;
  for (wchar_t *slash = wide; (slash = wcschr(slash, '/'));) *slash = '\\';
  DWORD mode;
  // Our failures are not the user's to see in a dialog.
  SetThreadErrorMode(SEM_FAILCRITICALERRORS, &mode);
  // What a library needs may lie beside it.
  HMODULE library = LoadLibraryExW(wide, NULL, *wide && (wide[1] == ':' || wide[1] == '\\') ? LOAD_WITH_ALTERED_SEARCH_PATH : 0);
  SetThreadErrorMode(mode, NULL);
  free(wide);
  return library;
}

void *loaded_library(const char *name) {
  wchar_t *wide = to_wide(name);
  HMODULE library = NULL;
  if (wide) GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_PIN, wide, &library);
  free(wide);
  return library;
}

static bool is_cupti(const char *file) { return _strnicmp(file, "cupti64_", strlen("cupti64_")) == 0; }

static void *keep_if_cupti(HMODULE module, const void *latest) {
  char *file = file_of(module);
  if (file && is_cupti(file)) *(void **)latest = loaded_library(file);
  free(file);
  return NULL;
}

// Each release has its own name, so the program may load another after the one that we did.
void *loaded_cupti(void) {
  void *latest = NULL;
  search_modules(keep_if_cupti, &latest);
  return latest;
}

static void *symbol_in(HMODULE module, const void *name) { return GetProcAddress(module, name); }

void *find_symbol(void *library, const char *name) { return library ? symbol_in(library, name) : search_modules(symbol_in, name); }

static const char *driver_path(void) {
  static const char *_Atomic path;
  if (path) return path;
  const char *chosen = read_variable("PINLANE_CUDA_LIBRARY");
  return path = chosen && *chosen ? chosen : "nvcuda.dll";
}

static const char *driver_file(void) {
  const char *file = driver_path();
  while (strpbrk(file, "/\\")) file++;
  return file;
}

static bool is_of_cupti(const char *name) { return strncmp(name, "cupti", 5) == 0; }

// A program gets a hook only from a library that it has loaded.
void *find_own(const char *name) {
  void *library = is_of_cupti(name) ? loaded_cupti() : loaded_library(driver_file());
  return library ? find_symbol(library, name) : NULL;
}

void *find_next(const char *name) { return find_own(name); }

bool is_hooked_in(const char *file, const char *name) { return is_of_cupti(name) ? is_cupti(file) : _stricmp(file, driver_file()) == 0; }
