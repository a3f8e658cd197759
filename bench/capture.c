// The program that the capture benchmark records: it shows raw frames from a file at 60 Hz, and times one step of each.
// Arguments: WIDTH HEIGHT FRAMES_FILE COUNT swap|read|offscreen, of which the last draws into a framebuffer.
// Output: the renderer, then three times in seconds for each frame.
#include <string.h>
#include <time.h>

#include "../examples/capture/headless.h"

enum { MAX_PICTURES = 16 };
static const double PERIOD = 1 / 60.0;

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + time.tv_nsec / 1e9;
}

static void sleep_until(double seconds) {
  struct timespec time = {(time_t)seconds, (seconds - (time_t)seconds) * 1e9};
  clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL);
}

int main(int count, char **words) {
  require(count == 6, "five arguments");
  int width = atoi(words[1]), height = atoi(words[2]), frames = atoi(words[4]), reads = strcmp(words[5], "read") == 0;
  size_t bytes = (size_t)4 * width * height;
  struct canvas canvas = open_canvas(open_display(), CORE, 8, 0, width, height);
  void *pixels = malloc(bytes);
  FILE *file = fopen(words[3], "rb");
  struct offscreen pictures[MAX_PICTURES];
  int loaded = 0;
  while (file && loaded < MAX_PICTURES && fread(pixels, bytes, 1, file)) pictures[loaded++] = make_offscreen(GL_RGBA8, width, height, pixels);
  require(loaded > 0, "a file of frames");
  unsigned target = strcmp(words[5], "offscreen") == 0 ? make_offscreen(GL_RGBA8, width, height, NULL).framebuffer : 0;
  puts(glGetString(GL_RENDERER));

  double due = now();
  for (int frame = 0; frame < frames; frame++) {
    glBindFramebuffer(GL_FRAMEBUFFER, target);
    glBindFramebuffer(GL_READ_FRAMEBUFFER, pictures[frame % loaded].framebuffer);
    glBlitFramebuffer(0, 0, width, height, 0, 0, width, height, GL_COLOR_BUFFER_BIT, GL_NEAREST);
    glBindFramebuffer(GL_FRAMEBUFFER, 0);
    glFinish();
    double start = now();
    if (reads) glReadPixels(0, 0, width, height, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
    eglSwapBuffers(canvas.display, canvas.surface);
    double returned = now();
    glFinish();
    double finished = now();
    printf("%.9f %.9f %.9f\n", start, returned - start, finished - start);
    // As with a display, a late frame is not made up for.
    due = (start > due + PERIOD / 4 ? start : due) + PERIOD;
    if (finished > due) due = finished + (frame == 0 ? PERIOD : 0);
    sleep_until(due);
  }
  require(glGetError() == 0, "OpenGL to raise no error");
  close_canvas(canvas);
  return 0;
}
