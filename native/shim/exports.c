// The functions that the shim adds to a program. native/pinlane.h describes them.
#include "shim.h"

EXPORT int pinlane_frame(unsigned texture) { return capture_texture(texture); }

EXPORT int pinlane_audio(const float *samples, int frames, int rate, int channels) { return send_sound(samples, frames, rate, channels); }

// The native methods of the Java class `pinlane.Pinlane`.
EXPORT int Java_pinlane_Pinlane_frame(void *environment, void *owner, int texture) {
  (void)environment, (void)owner;
  return capture_texture(texture);
}

/** Places in JNI's table of functions, which its specification fixes. */
enum { GET_FLOAT_ARRAY_ELEMENTS = 189, RELEASE_FLOAT_ARRAY_ELEMENTS = 197, JNI_ABORT = 2 };

EXPORT int Java_pinlane_Pinlane_samples(void ***environment, void *owner, void *array, int frames, int rate, int channels) {
  (void)owner;
  float *(*get)(void *, void *, void *) = (*environment)[GET_FLOAT_ARRAY_ELEMENTS];
  void (*release)(void *, void *, float *, int) = (*environment)[RELEASE_FLOAT_ARRAY_ELEMENTS];
  float *samples = get(environment, array, NULL);
  if (!samples) return NOT_TAKEN;
  enum outcome outcome = send_sound(samples, frames, rate, channels);
  release(environment, array, samples, JNI_ABORT);
  return outcome;
}
