// Gives a program our hook for a function, whether it imports that or looks it up. It starts when our library is
// loaded, which is before the program's own code runs. Our library's own imports and look-ups get the real functions.
#pragma once
#include "system.h"

// Each library defines these two. They run under the loader's lock, so they only compare names.
/** Our stand-in for a function, or null. */
void *hook_named(const char *name);
/** Whether the hook of that name calls the function in that file, such as `GDI32.dll`, whose case varies. */
bool is_hooked_in(const char *file, const char *name);

/** The system's functions that every library of ours stands in for. Each list ends in a null name. */
extern const struct system_hook {
  const char *name;
  void *ours;
} CHILD_HOOKS[], EXIT_HOOKS[];
