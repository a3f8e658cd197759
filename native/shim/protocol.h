// What the shim and the recorder say over their socket. src/record/capture/protocol.ts is the other side.
#pragma once
#include <stdint.h>

enum kind {
  /** Recorder, on connection: `seconds` between frames, EVERY_FRAME, and in `text` its card's bus id, if it has one. */
  WELCOME = 1,
  /** Recorder: to a connection while it records another process, or to a ring that it cannot import. */
  REFUSE,
  /** Shim: `slot` frames of a size, from `seconds` on. Either ON_GPU, in `bytes` just handed over, or in `text` why not. */
  RING,
  /** Recorder, to RING and RETIRE. For a ring that is not on the GPU, `text` is the path of its memory. */
  ACCEPT,
  /** Shim: `slot` holds the frame of `seconds`, bottom row first. On the GPU it does once the slot has that `stamp`. */
  FRAME,
  /** Recorder: `slot` may be filled again. */
  FREE,
  /** Shim: no more frames come in this ring. Once that is accepted the recorder has let go of it. */
  RETIRE,
  /** Shim: `text` says why something could not be recorded. */
  NOTE,
};

enum { EVERY_FRAME = 1, ON_GPU = 2, HAS_ALPHA = 4 };

enum { MAX_SLOTS = 6, STAMPS = 4 };

/** Follows the frames of a ring on the GPU. Before it accepts the ring, the recorder fills it with 0 to 3, then zeros. */
struct ring_tail {
  /** OpenGL can copy one of these to a stamp in the order of its commands. */
  uint32_t numbers[STAMPS];
  uint32_t stamps[MAX_SLOTS];
};

struct message {
  uint32_t kind, flags, slot, width, height;
  /** Frames that found no free slot since the shim's last count. */
  uint32_t dropped;
  /** A time is on CLOCK_MONOTONIC. */
  double seconds;
  uint64_t bytes;
  uint32_t stamp;
  char text[212];
};

_Static_assert(sizeof(struct message) == 256, "the recorder reads messages of this size");
