// Finds libraries and their functions, and decides when a program that looks one up gets our hook.
#include "../system.h"

#include <dlfcn.h>
#include <link.h>

#include "../../shared/linux/dlsym.h"

/** Our failures are not the program's to find in dlerror. */
static void *quietly(void *result) {
  if (!result) dlerror();
  return result;
}

void *open_library(const char *name) { return quietly(dlopen(name, RTLD_LAZY)); }

void *loaded_library(const char *name) { return quietly(dlopen(name, RTLD_LAZY | RTLD_NOLOAD)); }

static int find_cupti(struct dl_phdr_info *module, size_t bytes, void *path) {
  (void)bytes;
  const char *file = strrchr(module->dlpi_name, '/');
  if (!file || !strstr(file, "libcupti")) return false;
  *(const char **)path = module->dlpi_name;
  return true;
}

void *loaded_cupti(void) {
  const char *path;
  return dl_iterate_phdr(find_cupti, &path) ? loaded_library(path) : NULL;
}

void *find_symbol(void *library, const char *name) { return quietly(real_dlsym(library ? library : RTLD_DEFAULT, name)); }

static const char *driver_name(void) {
  const char *chosen = getenv("PINLANE_CUDA_LIBRARY");
  return chosen && *chosen ? chosen : "libcuda.so.1";
}

static void *find_loaded(const char *name) {
  void *library = strncmp(name, "cupti", 5) == 0 ? loaded_cupti() : loaded_library(driver_name());
  return library ? find_symbol(library, name) : NULL;
}

void *find_own(const char *name) {
  void *own = find_loaded(name);
  // Our symbol may have taken the place of a stub of the program's, which would have loaded the driver now.
  return own || !open_library(driver_name()) ? own : find_loaded(name);
}

void *find_next(const char *name) {
  void *next = find_symbol(RTLD_NEXT, name);
  return next ? next : find_own(name);
}

void *look_up_hooked(void *library, const char *name) {
  void *own = find_loaded(name), *hook = hook_named(name), *found = real_dlsym(library, name);
  // A program that probes for the driver must not take our hook for it.
  if (found == hook) return own ? hook : real_dlsym(RTLD_NEXT, name);
  // A function of that name in another library is not the one that our hook calls.
  return found && found == own ? hook : found;
}
