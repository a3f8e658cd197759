// The native methods of Easel.java, as a binding of OpenGL has them.
#include "picture.h"

enum { WIDTH = 37, HEIGHT = 21 };
static struct canvas canvas;

__declspec(dllexport) int Java_Easel_open(void *environment, void *owner, unsigned char as_texture) {
  static char *none[1];
  arguments = none;
  canvas = open_canvas(open_display(), CORE, 8, 0, WIDTH, HEIGHT);
  return as_texture ? make_offscreen(GL_RGBA8, WIDTH, HEIGHT, NULL).texture : 0;
}

__declspec(dllexport) void Java_Easel_paint(void *environment, void *owner, int frame) { paint(frame, WIDTH, HEIGHT); }

__declspec(dllexport) void Java_Easel_swap(void *environment, void *owner) { swap_canvas(canvas); }

__declspec(dllexport) void Java_Easel_close(void *environment, void *owner) { close_canvas(canvas); }
