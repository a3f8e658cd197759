/* Hands an OpenGL texture to `pinlane record -- PROGRAM`. There is nothing to link, except -ldl before glibc 2.34. */
#ifndef PINLANE_H
#define PINLANE_H

#include <dlfcn.h>
#include <string.h>

enum {
  /** The texture cannot be recorded. The recorder prints why. */
  PINLANE_REFUSED = -1,
  /** Nothing is recording, the frame came sooner than --fps allows, or it was dropped. */
  PINLANE_NOT_TAKEN = 0,
  PINLANE_TAKEN = 1
};

/**
 * Records level 0 of an 8-bit GL_TEXTURE_2D of the current context as the next frame. The texture may be drawn into,
 * or deleted, on return. After the first call, buffer swaps are not recorded.
 *
 * This finds the function of the same name in the library that the recorder preloads, so the program also runs alone.
 */
static inline int pinlane_frame(unsigned texture) {
  int (*frame)(unsigned);
  void *program = dlopen(NULL, RTLD_LAZY);
  void *found = dlsym(program, "pinlane_frame");
  dlclose(program);
  memcpy(&frame, &found, sizeof frame);
  return frame ? frame(texture) : PINLANE_NOT_TAKEN;
}

#endif
