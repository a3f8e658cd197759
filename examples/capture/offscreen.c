// Draws a bar that slides over a clear background, into a texture, and hands each frame to the recorder.
//   cc -I native examples/capture/offscreen.c -o offscreen -ldl    (on Windows: -lopengl32 -lgdi32)
//   pinlane record -o take.mkv --every-frame -- ./offscreen
#include <pinlane.h>

#include "headless.h"

enum { WIDTH = 640, HEIGHT = 360, BAR = 40, FRAMES = 120 };

int main(void) {
  struct canvas canvas = open_canvas(open_display(), CORE, 8, 0, 1, 1);
  struct offscreen picture = make_offscreen(GL_RGBA8, WIDTH, HEIGHT, NULL);
  for (int frame = 0; frame < FRAMES; frame++) {
    fill(0, 0, WIDTH, HEIGHT, 0, 0, 0, 0);
    fill(frame * (WIDTH - BAR) / FRAMES, 0, BAR, HEIGHT / 2, 255, 153, 0, 204);
    pinlane_frame(picture.texture);
  }
  close_canvas(canvas);
  return 0;
}
