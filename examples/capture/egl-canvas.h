// A canvas on Linux, with no window system: EGL on a device display, drawing to a pbuffer.
#pragma once
#include <dlfcn.h>

#define EGL_CALLS(X)                                                                         \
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
  X(unsigned, eglTerminate, void *)
EGL_CALLS(DECLARE)

enum {
  EGL_ALPHA_SIZE = 0x3021, EGL_RED_SIZE = 0x3024, EGL_SAMPLES = 0x3031, EGL_SURFACE_TYPE = 0x3033, EGL_NONE = 0x3038,
  EGL_RENDERABLE_TYPE = 0x3040, EGL_HEIGHT = 0x3056, EGL_WIDTH = 0x3057, EGL_PLATFORM_DEVICE = 0x313f,
  EGL_PBUFFER_BIT = 1, EGL_OPENGL_ES2_BIT = 4, EGL_OPENGL_BIT = 8, EGL_OPENGL_ES_API = 0x30a0, EGL_OPENGL_API = 0x30a2,
  EGL_MAJOR_VERSION = 0x3098, EGL_MINOR_VERSION = 0x30fb,
};

struct canvas {
  void *display, *config, *context, *surface;
};

static void *(*find_function)(const char *);

static inline void *open_display(void) {
  void *library = dlopen("libEGL.so.1", RTLD_NOW), *devices[16];
  require(library != NULL, "libEGL.so.1");
  find_function = dlsym(library, "eglGetProcAddress");
  EGL_CALLS(LOAD)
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

static inline void swap_canvas(struct canvas canvas) { eglSwapBuffers(canvas.display, canvas.surface); }

static inline void close_canvas(struct canvas canvas) {
  eglMakeCurrent(canvas.display, NULL, NULL, NULL);
  eglDestroyContext(canvas.display, canvas.context);
}

static inline void close_display(void *display) { eglTerminate(display); }
