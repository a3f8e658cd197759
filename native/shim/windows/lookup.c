// Finds the real functions.
#include "wgl.h"

void *find_loaded(const wchar_t *file, const char *name) {
  HMODULE library;
  return GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_PIN, file, &library) ? GetProcAddress(library, name) : NULL;
}

// A program may bring an opengl32.dll of its own that passes calls on to this one.
void *find_innermost(const char *name) {
  wchar_t path[MAX_PATH + sizeof "\\opengl32.dll"];
  UINT length = GetSystemDirectoryW(path, MAX_PATH);
  return length && length < MAX_PATH ? find_loaded(wcscat(path, L"\\opengl32.dll"), name) : NULL;
}

void *find_real(const void *caller, const char *name) {
  (void)caller;
  return gl_function(WGL, name);
}

void *load_cuda(const char *chosen) {
  wchar_t *path = chosen ? to_wide(chosen) : NULL;
  HMODULE library = LoadLibraryW(path ? path : L"" CUDA_LIBRARY);
  free(path);
  return library;
}

void *cuda_function(void *library, const char *name) { return GetProcAddress(library, name); }
