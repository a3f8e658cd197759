// A clapperboard in a GLX window. It listens to a sound on standard input, as 32-bit floats, and flashes for each block
// that it hears. The sound is a ramp that tells the time, and the colour of a flash tells the same in milliseconds.
#include <math.h>
#include <unistd.h>

// The development packages of X11 and OpenGL are not needed for these few.
void *XOpenDisplay(const char *), *glXChooseVisual(void *, int, int *), *glXCreateContext(void *, void *, void *, int);
unsigned long XDefaultRootWindow(void *), XCreateSimpleWindow(void *, unsigned long, int, int, unsigned, unsigned, unsigned, unsigned long, unsigned long);
int XMapWindow(void *, unsigned long), glXMakeCurrent(void *, unsigned long, void *);
void glXSwapBuffers(void *, unsigned long), glClearColor(float, float, float, float), glClear(unsigned);

enum { GLX_RGBA = 4, GLX_DOUBLEBUFFER = 5, GL_COLOR_BUFFER_BIT = 0x4000, FULL_SCALE_MS = 1 << 16 };

int main(void) {
  void *display = XOpenDisplay(NULL);
  unsigned long window = XCreateSimpleWindow(display, XDefaultRootWindow(display), 0, 0, 16, 16, 0, 0, 0);
  XMapWindow(display, window);
  glXMakeCurrent(display, window, glXCreateContext(display, glXChooseVisual(display, 0, (int[]){GLX_RGBA, GLX_DOUBLEBUFFER, 0}), NULL, 1));
  static float heard[1 << 16];
  for (ssize_t bytes; (bytes = read(0, heard, sizeof heard)) > 0;) {
    int time = lroundf(heard[bytes / sizeof *heard - 1] * FULL_SCALE_MS);
    glClearColor((time & 255) / 255.0f, (time >> 8) / 255.0f, 0, 1);
    glClear(GL_COLOR_BUFFER_BIT);
    glXSwapBuffers(display, window);
  }
  return 0;
}
