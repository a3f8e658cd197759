// What WGL knows of the current context and its window.
#include "wgl.h"

void *current_handle(enum api api) {
  (void)api;
  REAL("opengl32", HGLRC, wglGetCurrentContext, void);
  return wglGetCurrentContext ? wglGetCurrentContext() : NULL;
}

void *current_display(enum api api) {
  (void)api;
  return NULL;
}

bool is_current_window(struct window window) {
  REAL("opengl32", HDC, wglGetCurrentDC, void);
  REAL("user32", HWND, WindowFromDC, HDC);
  HDC (*get_read_device)(void) = gl_function(WGL, "wglGetCurrentReadDCARB");
  HDC read = get_read_device ? get_read_device() : NULL;
  return WindowFromDC(wglGetCurrentDC()) == window.surface && (!read || WindowFromDC(read) == window.surface);
}

void measure_window(struct window window, int *width, int *height) {
  REAL("user32", BOOL, GetClientRect, HWND, RECT *);
  RECT inside = {0};
  GetClientRect(window.surface, &inside);
  *width = inside.right;
  *height = inside.bottom;
}
