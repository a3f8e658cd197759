// What the shim's parts for Linux share.
#pragma once
#include "../shim.h"

#include "../../shared/linux/dlsym.h"

// lookup.c
/** The definition that the program would get without the shim, or null while its library is not loaded. */
void *find_next(const char *name);
/** The system library's own definition, which no other preloaded library stands in front of. */
void *find_in_system(const char *name);
