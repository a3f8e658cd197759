// What the parts of the capture shim share. From capture.c down, everything runs under that file's lock.
// The shim makes only calls that are valid in the context at hand, so GL's error flag stays the program's.
#pragma once
#include "../shared/common.h"
#include "gl.h"
#include "protocol.h"
#include "system.h"

enum outcome { REFUSED = -1, NOT_TAKEN, TAKEN };

// side.c
bool tell_aside(struct message *message);
enum outcome send_sound(const float *samples, int frames, int rate, int channels);

// gl-hooks.c
void *gl_hook_named(const char *name);

// capture.c
struct frame_end {
  enum end_kind kind;
  /** Where a texture is read back, and not the framebuffer: that texture, or the target that it is bound to. */
  unsigned texture, texture_target;
};
void before_swap(struct window window);
/** For a call other than a swap that may end an offscreen frame. */
void before_frame_end(struct frame_end end);
void after_frame_end(void);
void before_bind(unsigned target, unsigned framebuffer);
enum outcome capture_texture(unsigned texture);
/** The thread is about to make `next` current, which may be null. */
void before_switch(void *next);
/** A null `handle` stands for every context of the display. */
void before_destroy(void *display, void *handle);

// context.c
/** What a window, or the first colour attachment of a framebuffer, holds. */
struct surface {
  int width, height, samples;
  /** Of red, green, blue and alpha. */
  int bits[4];
  /** OpenGL's names for the type of a component and for the internal format. */
  int type, format;
  unsigned texture;
};
/** A framebuffer that the program has bound for drawing. */
struct target {
  unsigned name;
  /** Whether it has been so bound since its last frame, and since the last survey. */
  bool drawn, unsurveyed;
  struct surface reported;
};
enum { MAX_TARGETS = 64 };
struct context {
  enum api api;
  void *display, *handle;
  struct gl gl;
  /** Such as 45 for 4.5. */
  int version;
  bool es, fixed_function, has_framebuffers;
  /** Our objects in it, each made at first need. */
  unsigned texture_reader, pack_buffer, ring_memory, ring_buffer;
  size_t pack_bytes;
  unsigned ring_generation;
  void *fence;
  unsigned resolver, resolved;
  struct surface resolved_from, reported_window;
  /** The one that was drawn into last comes first. */
  struct target targets[MAX_TARGETS];
  int target_count;
  struct context *next;
};
extern struct context *contexts;
/** Null when the thread has none. */
struct context *current_context(enum api api);
/** The same, of whichever API. */
struct context *any_current_context(void);
bool is_current(const struct context *context);
void forget_context(struct context *context);
int gl_integer(const struct context *context, unsigned name);
static inline bool has_fences(const struct context *context) { return context->version >= (context->es ? 30 : 32); }
static inline bool has_read_binding(const struct context *context) {
  return context->has_framebuffers && (!context->es || context->version >= 30);
}

// targets.c
struct wish {
  enum { WINDOW, OFFSCREEN, LIST_ONLY } kind;
  /** Offscreen, either a framebuffer's name or a size. */
  unsigned name;
  int width, height;
};
/** What the recorder was asked for. It needs no lock. */
const struct wish *wish(void);
void mark_drawn(struct context *context, unsigned name);
/** These two tell the recorder of what is new or has changed. */
void survey_targets(struct context *context);
void survey_window(struct context *context, struct window window);
/** Null when the context has no such target. */
struct target *find_wanted(struct context *context, struct surface *surface);
/** How well a call marks the end of a frame in that target. */
enum end_kind weigh_end(const struct context *context, const struct target *target, const struct surface *surface, struct frame_end end);

// source.c
struct shape {
  int width, height;
  bool alpha;
  /** Whether a channel has more than 8 bits. */
  bool deep;
};
/** A picture that is bound for reading, and the program's state that this has displaced. */
struct source {
  struct context *context;
  struct shape shape;
  enum end_kind end;
  unsigned texture;
  int read_framebuffer, draw_framebuffer, read_buffer;
  bool moved_read_buffer, srgb;
};
/** A parameter of the framebuffer that is bound for reading. */
int framebuffer_parameter(const struct context *context, unsigned attachment, unsigned name);
/** Fills in the size and format of the surface's texture. False, with GL's error flag raised, when it has another target. */
bool measure_level(const struct context *context, unsigned target, int level, struct surface *surface);
/** Takes the surface's size, and fills in its bits. */
void open_window(struct source *source, struct context *context, struct surface *surface);
/** Returns why the framebuffer cannot be read, or null when it is open. */
const char *open_framebuffer(struct source *source, struct context *context, unsigned name, const struct surface *surface);
/** Returns why the texture cannot be read, or null when it is open. */
const char *open_texture(struct source *source, struct context *context, unsigned texture);
void close_source(const struct source *source);
void release_sources(struct context *context);
/** Returns the buffer that was bound. */
unsigned bind_pack_buffer(const struct context *context, unsigned buffer);
/** glReadPixels, with none of the program's settings for it. */
void read_plainly(const struct source *source, void *target);
static inline size_t frame_bytes(struct shape shape) { return (size_t)4 * shape.width * shape.height; }

// link.c
enum link_state { UNLINKED, LINKED, OVER };
extern struct link {
  _Atomic enum link_state state;
  struct message welcome;
  /** A bit for each slot that is being filled, or that the recorder has. */
  unsigned busy_slots;
  unsigned dropped;
  bool paused;
} recorder;
/** Leaves the state UNLINKED while another process is being recorded. */
void connect_to_recorder(void);
void disconnect(void);
void tell(const struct message *message);
/** Takes in what the recorder has said, without waiting. */
void catch_up(void);
/** Sends `message`, and replaces it with the answer. True when that is ACCEPT. */
bool ask(struct message *message);
/** The lowest free slot, or -1 when the frame is to be dropped or the recorder has gone. */
int claim_slot(unsigned slots);
void note(const char *text);

// ring.c
/** Sets up a ring for the source unless the present one fits. */
bool prepare_ring(const struct source *source, double seconds);
bool put_frame(const struct source *source, double seconds);
/** Returns once the recorder has let go of the ring. */
void retire_ring(void);
void free_ring(void);

// readback.c
/** Reads the open source into `target`, now or later, and then sends `frame`. */
void start_readback(const struct source *source, void *target, const struct message *frame);
/** The context of the frame that is still in a pixel buffer, if one is. */
extern struct context *_Atomic reading_context;
bool readback_is_ready(void);
/** Waits for that frame and sends it. If its context is not current, the frame is dropped. */
void finish_readback(void);
void release_readback(struct context *context);

// gpu-memory.c. Here and below, a returned text says why the call failed, and null that it did not.
extern struct gpu_memory {
  /** 0 while there is none. */
  size_t bytes;
  /** Counts allocations. */
  unsigned generation;
  unsigned char card[16];
} gpu_memory;
/** On the recorder's card. */
const char *allocate_on_gpu(size_t bytes);
/** Each call opens a new one. */
const char *export_gpu_memory(shareable *memory);
/** The memory itself stays until OpenGL and the recorder have let go of it too. */
void free_on_gpu(void);

// interop.c
const char *interop_obstacle(const struct context *context);
/** Gives the current context the memory as a buffer, unless it has that. */
const char *share_ring_with(struct context *context);
/** Queues a read of the open source into the frame's slot, and sends `frame`. */
void copy_on_gpu(const struct source *source, unsigned slots, struct message *frame);
void release_interop(struct context *context);
