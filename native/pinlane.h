/*
 * Hands OpenGL textures and sound to `pinlane record -- PROGRAM`. There is nothing to link, except -ldl before glibc 2.34.
 * Each function finds the one of its name in the library that the recorder puts in, so the program also runs alone.
 */
#ifndef PINLANE_H
#define PINLANE_H

#ifdef _WIN32
#include <windows.h>
#else
#include <dlfcn.h>
#endif
#include <string.h>

enum {
  /** The texture or the sound cannot be recorded. The recorder prints why. */
  PINLANE_REFUSED = -1,
  /** Nothing is recording; or the take is paused, the frame came sooner than --fps allows, or it was dropped. */
  PINLANE_NOT_TAKEN = 0,
  PINLANE_TAKEN = 1
};

static inline void *pinlane_find_(const char *name) {
#ifdef _WIN32
  HMODULE library = GetModuleHandleA("capture-windows-x64.dll");
  return library ? (void *)GetProcAddress(library, name) : NULL;
#else
  void *program = dlopen(NULL, RTLD_LAZY);
  void *found = dlsym(program, name);
  dlclose(program);
  return found;
#endif
}

/**
 * Records level 0 of an 8-bit GL_TEXTURE_2D of the current context as the next frame. The texture may be drawn into,
 * or deleted, on return. After the first call, buffer swaps are not recorded.
 */
static inline int pinlane_frame(unsigned texture) {
  int (*frame)(unsigned);
  void *found = pinlane_find_("pinlane_frame");
  memcpy(&frame, &found, sizeof frame);
  return frame ? frame(texture) : PINLANE_NOT_TAKEN;
}

/**
 * Records `frames` times `channels` interleaved samples, from -1 to 1, after those before. Any thread may call it, and
 * the samples are free again on return. The first call fixes the rate and the channels, and should come before the
 * second frame of the picture; it may have no samples.
 */
static inline int pinlane_audio(const float *samples, int frames, int rate, int channels) {
  int (*audio)(const float *, int, int, int);
  void *found = pinlane_find_("pinlane_audio");
  memcpy(&audio, &found, sizeof audio);
  return audio ? audio(samples, frames, rate, channels) : PINLANE_NOT_TAKEN;
}

#endif
