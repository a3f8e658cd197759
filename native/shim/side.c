// The side channel, which any process may open: what it draws into, and its own sound.
// It has a lock of its own, so that a thread which makes sound never waits for a frame.
#include "shim.h"

#include <errno.h>

static channel side = NO_CHANNEL;
static _Atomic bool over;

static void in_forked_child(void) {
  over = true;
  close_channel(&side);
}

/** With `answered`, the recorder's answer replaces the message. */
static bool say(struct message *message, const void *payload, size_t bytes, bool answered) {
  if (over) return false;
  int program_errno = errno;
  lock(SIDE_LOCK);
  if (side == NO_CHANNEL && !over && (side = open_channel(".side")) != NO_CHANNEL) call_in_forked_child(in_forked_child);
  bool said = side != NO_CHANNEL && send_all(side, message, sizeof *message) && send_all(side, payload, bytes) &&
              (!answered || receive_all(side, message, sizeof *message, true) == ARRIVED);
  if (!said) {
    over = true;
    close_channel(&side);
  }
  unlock(SIDE_LOCK);
  errno = program_errno;
  return said;
}

bool tell_aside(struct message *message) { return say(message, NULL, 0, false); }

enum outcome send_sound(const float *samples, int frames, int rate, int channels) {
  /** The rate and the channels that the recorder has accepted. */
  static _Atomic uint64_t accepted;
  uint64_t format = (uint64_t)(unsigned)rate << 32 | (unsigned)channels;
  if (frames < 0 || (frames > 0 && !samples)) {
    struct message fault = {.kind = NOTE, .text = "pinlane_audio was given no samples, or a count below 0"};
    return tell_aside(&fault) ? REFUSED : NOT_TAKEN;
  }
  if (!accepted || accepted != format) {
    struct message offer = {.kind = SOUND_FORMAT, .rate = rate, .channels = channels};
    if (!say(&offer, NULL, 0, true)) return NOT_TAKEN;
    if (offer.kind != ACCEPT) return REFUSED;
    accepted = format;
  }
  double seconds = now();
  for (int sent = 0, count; sent < frames; sent += count) {
    count = frames - sent < MAX_SOUND_FRAMES ? frames - sent : MAX_SOUND_FRAMES;
    struct message sound = {.kind = SOUND, .seconds = seconds, .bytes = sizeof *samples * count * channels};
    if (!say(&sound, samples + (size_t)sent * channels, sound.bytes, false)) return NOT_TAKEN;
  }
  return over ? NOT_TAKEN : TAKEN;
}
