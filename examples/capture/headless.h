// OpenGL with no toolkit and no development packages, and a canvas to draw on.
#pragma once
#include <stdio.h>
#include <stdlib.h>

#define OPENGL_CALLS(X)                                                                      \
  X(const char *, glGetString, unsigned)                                                     \
  X(unsigned, glGetError, void)                                                              \
  X(void, glGetIntegerv, unsigned, int *)                                                    \
  X(void, glEnable, unsigned)                                                                \
  X(void, glDisable, unsigned)                                                               \
  X(void, glScissor, int, int, int, int)                                                     \
  X(void, glViewport, int, int, int, int)                                                    \
  X(void, glClearColor, float, float, float, float)                                          \
  X(void, glClear, unsigned)                                                                 \
  X(void, glFinish, void)                                                                    \
  X(void, glFlush, void)                                                                     \
  X(void, glPixelStorei, unsigned, int)                                                      \
  X(void, glPixelTransferf, unsigned, float)                                                 \
  X(void, glReadPixels, int, int, int, int, unsigned, unsigned, void *)                      \
  X(void, glGenBuffers, int, unsigned *)                                                     \
  X(void, glBindBuffer, unsigned, unsigned)                                                  \
  X(void, glGenTextures, int, unsigned *)                                                    \
  X(void, glBindTexture, unsigned, unsigned)                                                 \
  X(void, glTexImage2D, unsigned, int, int, int, int, int, unsigned, unsigned, const void *) \
  X(void, glGenFramebuffers, int, unsigned *)                                                \
  X(void, glBindFramebuffer, unsigned, unsigned)                                             \
  X(void, glFramebufferTexture2D, unsigned, unsigned, unsigned, unsigned, int)               \
  X(void, glBlitFramebuffer, int, int, int, int, int, int, int, int, unsigned, unsigned)

#define DECLARE(result, name, ...) static result (*name)(__VA_ARGS__);
OPENGL_CALLS(DECLARE)
#define LOAD(result, name, ...) name = find_function(#name);

enum {
  GL_RENDERER = 0x1f01, GL_SCISSOR_TEST = 0xc11, GL_COLOR_BUFFER_BIT = 0x4000, GL_TEXTURE_2D = 0xde1, GL_RGBA = 0x1908,
  GL_RGBA8 = 0x8058, GL_UNSIGNED_BYTE = 0x1401, GL_NEAREST = 0x2600, GL_FRAMEBUFFER = 0x8d40,
  GL_READ_FRAMEBUFFER = 0x8ca8, GL_COLOR_ATTACHMENT0 = 0x8ce0,
};

enum profile { COMPATIBILITY, CORE, ES };

static inline void require(int holds, const char *what) {
  if (holds) return;
  fprintf(stderr, "This needs %s.\n", what);
  exit(70);
}

#ifdef _WIN32
#include "wgl-canvas.h"
#else
#include "egl-canvas.h"
#endif

struct offscreen {
  unsigned texture, framebuffer;
};

/** A texture, and a framebuffer around it, which is left bound. `pixels` may be null. */
static inline struct offscreen make_offscreen(int format, int width, int height, const void *pixels) {
  struct offscreen made;
  glGenTextures(1, &made.texture);
  glBindTexture(GL_TEXTURE_2D, made.texture);
  glTexImage2D(GL_TEXTURE_2D, 0, format, width, height, 0, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
  glGenFramebuffers(1, &made.framebuffer);
  glBindFramebuffer(GL_FRAMEBUFFER, made.framebuffer);
  glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, made.texture, 0);
  return made;
}

/** Paints a rectangle with exactly these bytes. */
static inline void fill(int x, int y, int width, int height, int red, int green, int blue, int alpha) {
  glEnable(GL_SCISSOR_TEST);
  glScissor(x, y, width, height);
  glClearColor(red / 255.0f, green / 255.0f, blue / 255.0f, alpha / 255.0f);
  glClear(GL_COLOR_BUFFER_BIT);
}
