// OpenGL with no window system and no development packages: EGL on a device display, drawing to a pbuffer.
#pragma once
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#define OPENGL_CALLS(X)                                                                      \
  X(unsigned, eglQueryDevicesEXT, int, void **, int *)                                       \
  X(void *, eglGetPlatformDisplayEXT, unsigned, void *, const int *)                         \
  X(unsigned, eglInitialize, void *, int *, int *)                                           \
  X(unsigned, eglBindAPI, unsigned)                                                          \
  X(unsigned, eglChooseConfig, void *, const int *, void **, int, int *)                     \
  X(unsigned, eglGetConfigAttrib, void *, void *, int, int *)                                \
  X(void *, eglCreateContext, void *, void *, void *, const int *)                           \
  X(void *, eglCreatePbufferSurface, void *, void *, const int *)                            \
  X(unsigned, eglMakeCurrent, void *, void *, void *, void *)                                \
  X(unsigned, eglSwapBuffers, void *, void *)                                                \
  X(unsigned, eglDestroyContext, void *, void *)                                             \
  X(unsigned, eglTerminate, void *)                                                          \
  X(const char *, glGetString, unsigned)                                                     \
  X(unsigned, glGetError, void)                                                              \
  X(void, glGetIntegerv, unsigned, int *)                                                    \
  X(void, glEnable, unsigned)                                                                \
  X(void, glDisable, unsigned)                                                               \
  X(void, glScissor, int, int, int, int)                                                     \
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

enum {
  EGL_ALPHA_SIZE = 0x3021, EGL_RED_SIZE = 0x3024, EGL_SAMPLES = 0x3031, EGL_SURFACE_TYPE = 0x3033, EGL_NONE = 0x3038,
  EGL_RENDERABLE_TYPE = 0x3040, EGL_HEIGHT = 0x3056, EGL_WIDTH = 0x3057, EGL_PLATFORM_DEVICE = 0x313f,
  EGL_PBUFFER_BIT = 1, EGL_OPENGL_ES2_BIT = 4, EGL_OPENGL_BIT = 8, EGL_OPENGL_ES_API = 0x30a0, EGL_OPENGL_API = 0x30a2,
  EGL_MAJOR_VERSION = 0x3098, EGL_MINOR_VERSION = 0x30fb,
  GL_RENDERER = 0x1f01, GL_SCISSOR_TEST = 0xc11, GL_COLOR_BUFFER_BIT = 0x4000, GL_TEXTURE_2D = 0xde1, GL_RGBA = 0x1908,
  GL_RGBA8 = 0x8058, GL_UNSIGNED_BYTE = 0x1401, GL_NEAREST = 0x2600, GL_FRAMEBUFFER = 0x8d40,
  GL_READ_FRAMEBUFFER = 0x8ca8, GL_COLOR_ATTACHMENT0 = 0x8ce0,
};

enum profile { COMPATIBILITY, CORE, ES };
struct canvas {
  void *display, *config, *context, *surface;
};

static inline void require(int holds, const char *what) {
  if (holds) return;
  fprintf(stderr, "This needs %s.\n", what);
  exit(70);
}

static inline void *open_display(void) {
  void *library = dlopen("libEGL.so.1", RTLD_NOW), *devices[16];
  require(library != NULL, "libEGL.so.1");
  void *(*find)(const char *) = dlsym(library, "eglGetProcAddress");
#define LOAD(result, name, ...) name = find(#name);
  OPENGL_CALLS(LOAD)
  int count = 0;
  eglQueryDevicesEXT(16, devices, &count);
  for (int index = 0; index < count; index++) {
    void *display = eglGetPlatformDisplayEXT(EGL_PLATFORM_DEVICE, devices[index], NULL);
    if (eglInitialize(display, NULL, NULL)) return display;
  }
  require(0, "an EGL device");
  return NULL;
}

/** What `open_canvas` asks for in each colour channel. */
static int colour_bits = 8;

static inline void resize_canvas(struct canvas *canvas, int width, int height) {
  canvas->surface = eglCreatePbufferSurface(canvas->display, canvas->config, (int[]){EGL_WIDTH, width, EGL_HEIGHT, height, EGL_NONE});
  require(eglMakeCurrent(canvas->display, canvas->surface, canvas->surface, canvas->context), "a context with a pbuffer");
}

static inline struct canvas open_canvas(void *display, enum profile profile, int alpha_bits, int samples, int width, int height) {
  struct canvas canvas = {.display = display};
  int wanted[] = {EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_RENDERABLE_TYPE, profile == ES ? EGL_OPENGL_ES2_BIT : EGL_OPENGL_BIT,
                  EGL_SAMPLES, samples, EGL_NONE};
  void *configs[512];
  int count = 0, red, alpha;
  eglChooseConfig(display, wanted, configs, 512, &count);
  for (int index = 0; index < count && !canvas.config; index++) {
    eglGetConfigAttrib(display, configs[index], EGL_RED_SIZE, &red);
    eglGetConfigAttrib(display, configs[index], EGL_ALPHA_SIZE, &alpha);
    if (red == colour_bits && alpha == alpha_bits) canvas.config = configs[index];
  }
  require(canvas.config != NULL, "an EGL configuration with those bits and samples");
  int versions[][5] = {[COMPATIBILITY] = {EGL_NONE}, [CORE] = {EGL_MAJOR_VERSION, 3, EGL_MINOR_VERSION, 3, EGL_NONE}, [ES] = {EGL_MAJOR_VERSION, 2, EGL_NONE}};
  eglBindAPI(profile == ES ? EGL_OPENGL_ES_API : EGL_OPENGL_API);
  canvas.context = eglCreateContext(display, canvas.config, NULL, versions[profile]);
  resize_canvas(&canvas, width, height);
  return canvas;
}

static inline void close_canvas(struct canvas canvas) {
  eglMakeCurrent(canvas.display, NULL, NULL, NULL);
  eglDestroyContext(canvas.display, canvas.context);
}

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
