// Renders offline: it shows the count of each step in red and green, and then gives pinlane_audio that step's sound, at
// a level that tells the same count. Arguments are NAME=NUMBER.
#include <unistd.h>

#include "../../../native/pinlane.h"
#include "picture.h"

enum { RATE = 48000, STEPS_A_SECOND = 20, STEP = RATE / STEPS_A_SECOND, CHANNELS = 2, LEVELS = 8192 };

static void sound(int step) {
  static float samples[STEP * CHANNELS];
  for (int index = 0; index < STEP * CHANNELS; index++) samples[index] = (step + 1.0f) / LEVELS;
  require(pinlane_audio(samples, STEP, RATE, CHANNELS) != PINLANE_REFUSED, "its sound taken");
}

int main(int count, char **words) {
  (void)count;
  arguments = words;
  struct canvas canvas = open_canvas(open_display(), CORE, 8, 0, 8, 8);
  for (int step = 0; step < option("steps", LEVELS); step++) {
    fill(0, 0, 8, 8, step & 255, step >> 8, 0, 255);
    swap_canvas(canvas);
    if (step >= option("silent", 0)) sound(step);
    usleep(1000 * option("pause", 0));
  }
  close_canvas(canvas);
  return 0;
}
