// Finds the real functions, and stands in for dlsym so that a program which looks them up gets our hooks.
#include "shim.h"

#include <dlfcn.h>

#ifdef __clang__
#define TAIL_CALL __attribute__((musttail))
#else
#define TAIL_CALL  // GCC makes one at -O2.
#endif

typedef void *lookup(void *library, const char *name);

static lookup *system_dlsym(void) {
  static const char *const VERSIONS[] = {"GLIBC_2.34", "GLIBC_2.2.5", "GLIBC_2.17", "GLIBC_2.27", "GLIBC_2.4", "GLIBC_2.0"};
  static lookup *_Atomic found;
  for (size_t index = 0; !found && index < COUNT(VERSIONS); index++) found = (lookup *)dlvsym(RTLD_NEXT, "dlsym", VERSIONS[index]);
  return found;
}

void *real_dlsym(void *library, const char *name) { return system_dlsym()(library, name); }

/** The first definition in a loaded system library; with `wanted`, only that one. Such a library then stays loaded. */
static void *search_system(const char *name, void *wanted) {
  static const struct {
    char initial;
    const char *file;
  } LIBRARIES[] = {{'g', "libGL.so.1"}, {'g', "libGLX.so.0"}, {'e', "libEGL.so.1"}, {'X', "libX11.so.6"}};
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

static void *look_up_hooked(void *library, const char *name) {
  void *hook = hook_named(name), *found = real_dlsym(library, name);
  // A program that probes for a library must not take our hook for it.
  if (found == hook) return find_next(name) ? hook : real_dlsym(RTLD_NEXT, name);
  // A function of that name in another library, such as a bundled EGL, is not the one that our hook calls.
  return found && search_system(name, found) ? hook : found;
}

EXPORT void *dlsym(void *library, const char *name) {
  if (library != RTLD_NEXT && hook_named(name)) return look_up_hooked(library, name);
  // The loader tells from the return address where RTLD_NEXT and RTLD_DEFAULT start, so that must stay the caller's.
  TAIL_CALL return system_dlsym()(library, name);
}
