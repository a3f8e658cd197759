// Presents frames of known pixels, with its GL state in disorder, and fails if presenting changes any of that state.
// Arguments are NAME=NUMBER.
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "../../../native/pinlane.h"
#include "picture.h"

enum { GL_INVALID_ENUM = 0x500, GL_PACK_ALIGNMENT = 0xd05, GL_PACK_ROW_LENGTH = 0xd02, GL_RED_SCALE = 0xd14 };
enum { GL_PIXEL_PACK_BUFFER = 0x88eb, GL_PIXEL_UNPACK_BUFFER = 0x88ec, GL_RASTERIZER_DISCARD = 0x8c89 };
enum { ON_THE_SPOT = 1, CRASH = 2, REST = 3 };

static int width, height, profile, old_version;
static void *display;

#ifdef _WIN32
enum { SWAP_KEEPS_PICTURE = 0 };
static BOOL (*found_swap)(HDC);

static void prepare(void) {
  if (option("cuda", 0)) require(LoadLibraryA("nvcuda.dll") != NULL, "nvcuda.dll");
  if (option("gdi", 0)) found_swap = (void *)GetProcAddress(LoadLibraryA("gdi32.dll"), "SwapBuffers");
  if (option("wgl", 0)) found_swap = (void *)GetProcAddress(LoadLibraryA("opengl32.dll"), "wglSwapBuffers");
}

static void swap(struct canvas canvas) { found_swap ? (void)found_swap(canvas.device) : swap_canvas(canvas); }
static void run_child(void) { require(0, "fork"); }
#else
#include <sys/wait.h>

enum { SWAP_KEEPS_PICTURE = 1 };

static void prepare(void) {
  colour_bits = option("red", 8);
  if (option("dlsym", 0)) eglSwapBuffers = dlsym(dlopen("libEGL.so.1", RTLD_NOW), "eglSwapBuffers");
}

static void swap(struct canvas canvas) { swap_canvas(canvas); }
static void run_child(void) { fork() ? (void)wait(NULL) : option("abrupt", 0) ? _exit(0) : exit(0); }
#endif

static void disorder(int on) {
  unsigned buffer = 0;
  glPixelStorei(GL_PACK_ALIGNMENT, on ? 8 : 4);
  if (old_version) return;
  if (on) glGenBuffers(1, &buffer);
  glPixelStorei(GL_PACK_ROW_LENGTH, on ? 3 : 0);
  glBindBuffer(GL_PIXEL_PACK_BUFFER, buffer);
  glBindBuffer(GL_PIXEL_UNPACK_BUFFER, buffer);
  (on ? glEnable : glDisable)(GL_RASTERIZER_DISCARD);
  if (profile == COMPATIBILITY) glPixelTransferf(GL_RED_SCALE, on ? 2 : 1);
}

enum { STATES = 9, OLD_STATES = 4 };
static void read_state(int state[STATES + 1]) {
  // The bindings of the texture and of both framebuffers and pixel buffers are among them.
  static const unsigned NAMES[] = {GL_SCISSOR_TEST, GL_PACK_ALIGNMENT, 0x8069, 0x8ca6, 0x8caa, 0x88ed, 0x88ef, GL_PACK_ROW_LENGTH, GL_RASTERIZER_DISCARD};
  for (int index = 0; index < (old_version ? OLD_STATES : STATES); index++) glGetIntegerv(NAMES[index], &state[index]);
  if (profile == COMPATIBILITY) glGetIntegerv(GL_RED_SCALE, &state[STATES]);
}

static void present(struct canvas *canvas, struct offscreen other, int frame) {
  int before[STATES + 1] = {0}, after[STATES + 1] = {0}, as_texture = option("texture", 0);
  unsigned char corner[2][4];
  glBindFramebuffer(GL_FRAMEBUFFER, as_texture ? other.framebuffer : 0);
  paint(frame, width, height);
  glReadPixels(0, 0, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, corner[0]);
  glBindFramebuffer(GL_FRAMEBUFFER, as_texture ? 0 : other.framebuffer);
  disorder(1);
  read_state(before);
  if (frame % 2) glEnable(0);

  if (as_texture) require((pinlane_frame(other.texture + option("misname", 0)) == PINLANE_REFUSED) == option("refused", 0), "another answer");
  swap(*canvas);

  require(glGetError() == (frame % 2 ? GL_INVALID_ENUM : 0) && !glGetError(), "its error flag as it was");
  read_state(after);
  require(memcmp(before, after, sizeof before) == 0, "its GL state as it was");
  disorder(0);
  glBindFramebuffer(GL_FRAMEBUFFER, as_texture ? other.framebuffer : 0);
  glReadPixels(0, 0, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, corner[1]);
  require((!as_texture && !SWAP_KEEPS_PICTURE) || memcmp(corner[0], corner[1], 4) == 0, "its picture as it was");
}

static void *present_small_window(void *unused) {
  struct canvas canvas = open_canvas(display, profile, 8, 0, 5, 5);
  for (int frame = 0; frame < 20; frame++) swap(canvas);
  close_canvas(canvas);
  return unused;
}

static struct canvas open_main_canvas(struct offscreen *other) {
  int as_texture = option("texture", 0);
  struct canvas canvas = open_canvas(display, profile, option("alpha", 8), option("samples", 0), as_texture ? 9 : width, as_texture ? 9 : height);
  *other = make_offscreen(option("format", GL_RGBA), width, height, NULL);
  return canvas;
}

int main(int count, char **words) {
  (void)count;
  arguments = words;
  width = option("width", 37), height = option("height", 21), profile = option("profile", COMPATIBILITY), old_version = option("old", 0);
  display = open_display();
  prepare();
  struct offscreen other;
  struct canvas canvas = open_main_canvas(&other);
  pthread_t thread;
  int first = option("first", 0), end = first + option("frames", 12);
  for (int frame = first; frame < end; frame++) {
    if (frame == option("resize", -1)) resize_canvas(&canvas, width += 11, height += 3);
    if (frame == option("shrink", -1)) {
      // A new pbuffer is another window, and a smaller one takes over only after a second.
      usleep(1100000);
      resize_canvas(&canvas, width -= 20, height -= 9);
    }
    if (frame == option("renew", -1)) {
      close_canvas(canvas);
      canvas = open_main_canvas(&other);
    }
    if (frame == option("thread", -1)) pthread_create(&thread, NULL, present_small_window, NULL);
    if (frame == option("fork", -1)) run_child();
    present(&canvas, other, frame);
    usleep(1000 * option("pause", 0));
  }
  if (option("thread", -1) >= 0) pthread_join(thread, NULL);
  if (option("say", 0)) printf("painted %d frames\n", end - first);
  if (option("end", 0) == CRASH) raise(SIGSEGV);
  while (option("end", 0) == REST) sleep(1000);
  if (option("end", 0) != ON_THE_SPOT) {
    close_canvas(canvas);
    close_display(display);
  }
  return option("status", 0);
}
