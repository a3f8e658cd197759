// What the shim and the recorder say over their two channels. src/record/capture/protocol.ts is the other side.
#pragma once
#include <stdint.h>

enum kind {
  /** Recorder, to HELLO: `seconds` between frames, EVERY_FRAME, PAUSED, and in `text` its card's bus id, if it has one. */
  WELCOME = 1,
  /** Recorder: to a connection while it records another process, or to a ring or a sound that it cannot take. */
  REFUSE,
  /** Shim: `slot` frames of a size, from `seconds` on. Either ON_GPU, in `bytes` that `hand_over` passes, or in `text` why not. */
  RING,
  /** Recorder, to RING, RETIRE and SOUND_FORMAT. For a ring that is not on the GPU, `text` is the path of its memory. */
  ACCEPT,
  /** Shim: `slot` holds the frame of `seconds`, bottom row first. On the GPU it does once the slot has that `stamp`. */
  FRAME,
  /** Recorder: `slot` may be filled again. */
  FREE,
  /** Shim: no more frames come in this ring. Once that is accepted the recorder has let go of it. */
  RETIRE,
  /** Shim: `text` says why something could not be recorded. */
  NOTE,
  /** Recorder: whether the take is PAUSED from now on. */
  STATE,
  /** Shim, with EVERY_FRAME: `slot` frames have gone by in a pause. */
  SKIP,

  // On the side channel, as NOTE may be too.
  /** Shim: the program draws into the framebuffer `slot` of `owner`, or with 0 into that window. `text` is its format. */
  TARGET,
  /** Shim: the program's own sound has this `rate` and these `channels`. */
  SOUND_FORMAT,
  /** Shim: `bytes` of 32-bit floats follow, which the program gave at `seconds`. */
  SOUND,

  /** Shim, first on the channel for frames. Any user can connect to a pipe on Windows, but not write to it. */
  HELLO,
};

enum { EVERY_FRAME = 1, ON_GPU = 2, HAS_ALPHA = 4, IS_DEEP = 8, PAUSED = 16 };

/** What may end a frame. Once a program has used one, those before it no longer count. */
enum end_kind { NO_END, AT_FLUSH, AT_OTHER_READBACK, AT_FINISH, AT_READBACK, AT_SWAP };

enum { MAX_SLOTS = 7, STAMPS = 4, MAX_SOUND_FRAMES = 4096 };

/** Follows the frames of a ring on the GPU. Before it accepts the ring, the recorder fills it with 0 to 3, then zeros. */
struct ring_tail {
  /** OpenGL can copy one of these to a stamp in the order of its commands. */
  uint32_t numbers[STAMPS];
  uint32_t stamps[MAX_SLOTS];
};

struct message {
  uint32_t kind, flags, slot;
  union {
    /** `end` is the end_kind of a FRAME. */
    uint32_t width, rate, end;
  };
  union {
    uint32_t height, channels;
  };
  /** Frames that found no free slot since the shim's last count. */
  uint32_t dropped;
  /** A time is on the clock of `now`. */
  double seconds;
  union {
    uint64_t bytes, owner;
  };
  union {
    uint32_t stamp, samples;
  };
  char text[212];
};

_Static_assert(sizeof(struct message) == 256, "the recorder reads messages of this size");
