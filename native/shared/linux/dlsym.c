#include "../common.h"

#include <dlfcn.h>

#include "dlsym.h"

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

// The loader must see a return address of ours, so this is no tail call.
void *real_dlsym(void *library, const char *name) {
  void *volatile found = system_dlsym()(library, name);
  return found;
}

/** That of our other library where both are loaded, and else the system's. */
static lookup *next_dlsym(void) {
  static lookup *_Atomic found;
  return found ? found : (found = (lookup *)real_dlsym(RTLD_NEXT, "dlsym"));
}

EXPORT void *dlsym(void *library, const char *name) {
  if (library != RTLD_NEXT && hook_named(name)) return look_up_hooked(library, name);
  // The loader tells from the return address where RTLD_NEXT and RTLD_DEFAULT start, so that must stay the caller's.
  TAIL_CALL return next_dlsym()(library, name);
}
