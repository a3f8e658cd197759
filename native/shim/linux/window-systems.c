// What GLX and EGL know of the current context and its window.
#include "linux.h"

enum { GLX_WIDTH = 0x801d, GLX_HEIGHT = 0x801e, EGL_HEIGHT = 0x3056, EGL_WIDTH = 0x3057, EGL_DRAW = 0x3059, EGL_READ = 0x305a };

/** Declares a real function. It is null while its library is not loaded. */
#define REAL(result, name, ...)                  \
  static result (*name)(__VA_ARGS__);            \
  if (!name) name = (result(*)(__VA_ARGS__))find_next(#name)

void *current_handle(enum api api) {
  if (api == EGL) {
    REAL(void *, eglGetCurrentContext, void);
    return eglGetCurrentContext ? eglGetCurrentContext() : NULL;
  }
  REAL(void *, glXGetCurrentContext, void);
  return glXGetCurrentContext ? glXGetCurrentContext() : NULL;
}

void *current_display(enum api api) {
  if (api == EGL) {
    REAL(void *, eglGetCurrentDisplay, void);
    return eglGetCurrentDisplay();
  }
  REAL(void *, glXGetCurrentDisplay, void);
  return glXGetCurrentDisplay();
}

bool is_current_window(struct window window) {
  if (window.api == EGL) {
    REAL(void *, eglGetCurrentSurface, int);
    return eglGetCurrentSurface(EGL_DRAW) == window.surface && eglGetCurrentSurface(EGL_READ) == window.surface;
  }
  REAL(void *, glXGetCurrentDrawable, void);
  REAL(void *, glXGetCurrentReadDrawable, void);
  return glXGetCurrentDrawable() == window.surface && glXGetCurrentReadDrawable() == window.surface;
}

void measure_window(struct window window, int *width, int *height) {
  *width = *height = 0;
  if (window.api == EGL) {
    REAL(unsigned, eglQuerySurface, void *, void *, int, int *);
    eglQuerySurface(window.display, window.surface, EGL_WIDTH, width);
    eglQuerySurface(window.display, window.surface, EGL_HEIGHT, height);
    return;
  }
  REAL(void, glXQueryDrawable, void *, void *, int, int *);
  glXQueryDrawable(window.display, window.surface, GLX_WIDTH, width);
  glXQueryDrawable(window.display, window.surface, GLX_HEIGHT, height);
}
