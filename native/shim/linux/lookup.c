// Finds the real functions, and decides when a program that looks one up gets our hook.
#include "linux.h"

#include <dlfcn.h>

/** The first definition in a loaded system library; with `wanted`, only that one. Such a library then stays loaded. */
static void *search_system(const char *name, void *wanted) {
  static const struct {
    char initial;
    const char *file;
  } LIBRARIES[] = {{'g', "libGL.so.1"},     {'g', "libGLX.so.0"}, {'g', "libOpenGL.so.0"},
                   {'g', "libGLESv2.so.2"}, {'e', "libEGL.so.1"}, {'X', "libX11.so.6"}};
  void *found = NULL;
  for (size_t index = 0; !found && index < COUNT(LIBRARIES); index++) {
    void *library = LIBRARIES[index].initial == *name ? dlopen(LIBRARIES[index].file, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    found = library ? real_dlsym(library, name) : NULL;
    if (wanted && found != wanted) found = NULL;
  }
  dlerror();
  return found;
}

void *find_in_system(const char *name) { return search_system(name, NULL); }

void *find_next(const char *name) {
  void *next = real_dlsym(RTLD_NEXT, name);
  return next ? next : find_in_system(name);
}

/** The same as `find_next` for the code at `caller`, which may have been linked with an OpenGL of its own. */
static void *find_next_for(const void *caller, const char *name) {
  Dl_info place;
  void *next = real_dlsym(RTLD_NEXT, name);
  void *library = !next && dladdr(caller, &place) ? dlopen(place.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
  if (library) next = real_dlsym(library, name);
  return next && next != hook_named(name) ? next : find_in_system(name);
}

void *find_real(const void *caller, const char *name) {
  void *found = find_next_for(caller, name);
  for (enum api api = 0; !found && api < API_COUNT; api++) found = gl_function(api, name);
  return found;
}

void *find_innermost(const char *name) {
  void *found = find_in_system(name);
  void *(*get_address)(const char *) = found ? NULL : find_in_system("eglGetProcAddress");
  return get_address ? get_address(name) : found;
}

void *load_cuda(const char *chosen) { return dlopen(chosen ? chosen : CUDA_LIBRARY, RTLD_LAZY); }

void *cuda_function(void *library, const char *name) { return real_dlsym(library, name); }

void *look_up_hooked(void *library, const char *name) {
  void *hook = hook_named(name), *found = real_dlsym(library, name);
  // A program that probes for a library must not take our hook for it.
  if (found == hook) return find_next(name) ? hook : real_dlsym(RTLD_NEXT, name);
  // A function of that name in another library, such as a bundled EGL, is not the one that our hook calls.
  return found && search_system(name, found) ? hook : found;
}
