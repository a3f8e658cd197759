// What the shim's parts for Windows share.
#pragma once
#include "../shim.h"

#include "../../shared/windows/imports.h"

/** A function of a library that the program has loaded, or null. The library then stays loaded. */
void *find_loaded(const wchar_t *file, const char *name);

/** Declares a real function. The shim imports none of these, or every child of the program would load OpenGL. */
#define REAL(file, result, name, ...)       \
  static result (*_Atomic name)(__VA_ARGS__); \
  if (!name) name = find_loaded(L##file ".dll", #name)

/** Of what wglGetProcAddress gives. Some drivers say no with -1, or with a small number. */
static inline bool is_function(const void *found) { return (intptr_t)found > 3; }
