// A canvas on Windows: WGL on a small window with no frame. Link with -lopengl32 -lgdi32.
#pragma once
#include <windows.h>

enum { WGL_MAJOR_VERSION = 0x2091, WGL_MINOR_VERSION = 0x2092 };
struct canvas {
  HWND window;
  HDC device;
  HGLRC context;
};

/** opengl32.dll has only OpenGL 1.1, and the current context has the rest. */
static inline void *find_function(const char *name) {
  void *found = GetProcAddress(GetModuleHandleA("opengl32.dll"), name);
  return found ? found : wglGetProcAddress(name);
}

static inline void *open_display(void) { return NULL; }

static inline void resize_canvas(struct canvas *canvas, int width, int height) {
  SetWindowPos(canvas->window, NULL, 0, 0, width, height, SWP_SHOWWINDOW | SWP_NOACTIVATE);
  if (canvas->context) glViewport(0, 0, width, height);
}

static inline struct canvas open_canvas(void *display, enum profile profile, int alpha_bits, int samples, int width, int height) {
  require(profile != ES && !samples, "EGL");
  struct canvas canvas = {CreateWindowA("STATIC", "", WS_POPUP, 0, 0, width, height, NULL, NULL, NULL, NULL)};
  resize_canvas(&canvas, width, height);
  canvas.device = GetDC(canvas.window);
  PIXELFORMATDESCRIPTOR wanted = {sizeof wanted, 1, PFD_DRAW_TO_WINDOW | PFD_SUPPORT_OPENGL | PFD_DOUBLEBUFFER, .cColorBits = 24 + alpha_bits, .cAlphaBits = alpha_bits};
  SetPixelFormat(canvas.device, ChoosePixelFormat(canvas.device, &wanted), &wanted);
  require(wglMakeCurrent(canvas.device, canvas.context = wglCreateContext(canvas.device)), "an OpenGL context");
  if (profile == CORE) {
    HGLRC first = canvas.context, (*create)(HDC, HGLRC, const int *) = find_function("wglCreateContextAttribsARB");
    canvas.context = create ? create(canvas.device, NULL, (int[]){WGL_MAJOR_VERSION, 3, WGL_MINOR_VERSION, 3, 0}) : NULL;
    require(canvas.context && wglMakeCurrent(canvas.device, canvas.context), "OpenGL 3.3");
    wglDeleteContext(first);
  }
  OPENGL_CALLS(LOAD)
  return canvas;
}

static inline void swap_canvas(struct canvas canvas) { SwapBuffers(canvas.device); }

static inline void close_canvas(struct canvas canvas) {
  wglMakeCurrent(NULL, NULL);
  wglDeleteContext(canvas.context);
  DestroyWindow(canvas.window);
}

static inline void close_display(void *display) {}
