#include "system.h"

wchar_t *to_wide(const char *text) {
  int length = MultiByteToWideChar(CP_UTF8, 0, text, -1, NULL, 0);
  wchar_t *wide = calloc(length + 1, sizeof *wide);
  if (wide) MultiByteToWideChar(CP_UTF8, 0, text, -1, wide, length);
  return wide;
}

char *to_utf8(const wchar_t *text) {
  int length = WideCharToMultiByte(CP_UTF8, 0, text, -1, NULL, 0, NULL, NULL);
  char *utf8 = calloc(length + 1, 1);
  if (utf8) WideCharToMultiByte(CP_UTF8, 0, text, -1, utf8, length, NULL, NULL);
  return utf8;
}

const char *read_variable(const char *name) {
  wchar_t *wide_name = to_wide(name);
  DWORD room = wide_name ? GetEnvironmentVariableW(wide_name, NULL, 0) : 0;
  wchar_t *wide = room ? calloc(room, sizeof *wide) : NULL;
  char *value = wide && GetEnvironmentVariableW(wide_name, wide, room) < room ? to_utf8(wide) : NULL;
  free(wide);
  free(wide_name);
  return value;
}

void *search_modules(void *(*visit)(HMODULE module, const void *wanted), const void *wanted) {
  enum { MOST_MODULES = 8192 };
  HMODULE *modules = calloc(MOST_MODULES + 1, sizeof *modules);
  DWORD bytes;
  void *found = NULL;
  if (modules) K32EnumProcessModules(GetCurrentProcess(), modules, MOST_MODULES * sizeof *modules, &bytes);
  for (HMODULE *module = modules; modules && *module && !found; module++) found = visit(*module, wanted);
  free(modules);
  return found;
}

char *file_of(HMODULE module) {
  wchar_t path[LONGEST_MODULE_PATH];
  if (!GetModuleFileNameW(module, path, COUNT(path))) return NULL;
  const wchar_t *slash = wcsrchr(path, '\\');
  return to_utf8(slash ? slash + 1 : path);
}
