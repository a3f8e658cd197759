// Draws the painter's picture into a framebuffer, after a decoy of the same size, and fails if the call that ends a frame
// changes its GL state or its error flag. Arguments are NAME=NUMBER.
#include "picture.h"

enum { BY_SWAP, BY_READING, BY_FINISH, BY_FLUSH, BY_TEXTURE };
enum { GL_RENDERBUFFER = 0x8d41, GL_READ_BUFFER = 0xc02, GL_INVALID_ENUM = 0x500 };

#define CALL(name) ((void (*)())find_function(#name))

static unsigned make_renderbuffer(int format, int samples, int width, int height) {
  unsigned storage, framebuffer;
  CALL(glGenRenderbuffers)(1, &storage);
  CALL(glBindRenderbuffer)(GL_RENDERBUFFER, storage);
  CALL(glRenderbufferStorageMultisample)(GL_RENDERBUFFER, samples, format, width, height);
  CALL(glBindRenderbuffer)(GL_RENDERBUFFER, 0);
  glGenFramebuffers(1, &framebuffer);
  glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
  CALL(glFramebufferRenderbuffer)(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, storage);
  // What the program reads from is no guide to what it has drawn.
  if (samples) CALL(glReadBuffer)(0);
  return framebuffer;
}

enum { STATES = 6 };
static void read_state(int state[STATES]) {
  // The bindings of the texture, of both framebuffers and of the renderbuffer are among them.
  static const unsigned NAMES[STATES] = {GL_SCISSOR_TEST, GL_READ_BUFFER, 0x8069, 0x8ca6, 0x8caa, 0x8ca7};
  for (int index = 0; index < STATES; index++) glGetIntegerv(NAMES[index], &state[index]);
}

static void end_frame(struct canvas canvas, int way, void *pixels) {
  if (way != BY_FLUSH) glFlush();
  if (way == BY_SWAP) swap_canvas(canvas);
  if (way == BY_READING) glReadPixels(0, 0, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
  if (way == BY_TEXTURE) CALL(glGetTexImage)(GL_TEXTURE_2D, 0, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
  if (way == BY_FLUSH) glFlush();
  else glFinish();
}

int main(int count, char **words) {
  (void)count;
  arguments = words;
  int width = 37, height = 21, format = option("format", GL_RGBA8), before[STATES], after[STATES];
  struct canvas canvas = open_canvas(open_display(), option("profile", CORE), 8, 0, 9, 7);
  unsigned decoy = make_offscreen(GL_RGBA8, width, height, NULL).framebuffer;
  unsigned target = option("renderbuffer", 0) ? make_renderbuffer(format, option("samples", 0), width, height)
                                              : make_offscreen(format, width, height, NULL).framebuffer;
  void *pixels = malloc(4 * width * height);
  for (int frame = 0; frame < option("frames", 12); frame++) {
    glBindFramebuffer(GL_FRAMEBUFFER, decoy);
    paint(200, width, height);
    glBindFramebuffer(GL_FRAMEBUFFER, target);
    paint(frame, width, height);
    if (option("way", 0) == BY_SWAP) glBindFramebuffer(GL_FRAMEBUFFER, 0);
    read_state(before);
    if (frame % 2) glEnable(0);
    end_frame(canvas, option("way", 0), pixels);
    require(glGetError() == (frame % 2 ? GL_INVALID_ENUM : 0) && !glGetError(), "its error flag as it was");
    read_state(after);
    require(memcmp(before, after, sizeof before) == 0, "its GL state as it was");
  }
  close_canvas(canvas);
  return 0;
}
