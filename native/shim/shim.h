// What the parts of the capture shim share. From capture.c down, everything runs under that file's lock.
// The shim makes only calls that are valid in the context at hand, so GL's error flag stays the program's.
#pragma once
#include "../shared/common.h"
#include "../shared/linux/dlsym.h"
#include "gl.h"
#include "protocol.h"

enum api { GLX, EGL };
enum outcome { REFUSED = -1, NOT_TAKEN, TAKEN };

// lookup.c
/** The definition that the program would get without the shim, or null while its library is not loaded. */
void *find_next(const char *name);
/** The system library's own definition, which no other preloaded library stands in front of. */
void *find_in_system(const char *name);

// hooks.c
void *gl_function(enum api api, const char *name);

// windows.c
struct window {
  enum api api;
  void *display, *surface;
};
void *current_handle(enum api api);
void *current_display(enum api api);
/** Whether the current context both draws to and reads from the window. */
bool is_current_window(struct window window);
void measure_window(struct window window, int *width, int *height);

// capture.c
void before_swap(struct window window);
void after_swap(void);
enum outcome capture_texture(unsigned texture);
/** The thread is about to make `next` current, which may be null. */
void before_switch(void *next);
/** A null `handle` stands for every context of the display. */
void before_destroy(void *display, void *handle);

// context.c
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
  struct context *next;
};
extern struct context *contexts;
/** Null when the thread has none. */
struct context *current_context(enum api api);
bool is_current(const struct context *context);
void forget_context(struct context *context);
int gl_integer(const struct context *context, unsigned name);
static inline bool has_fences(const struct context *context) { return context->version >= (context->es ? 30 : 32); }

// source.c
struct shape {
  int width, height;
  bool alpha;
};
/** A picture that is bound for reading, and the program's state that this has displaced. */
struct source {
  struct context *context;
  struct shape shape;
  unsigned texture;
  int read_framebuffer, draw_framebuffer, read_buffer;
  bool moved_read_buffer, srgb;
};
void open_window(struct source *source, struct context *context, int width, int height);
/** Returns why the texture cannot be read, or null when it is open. */
const char *open_texture(struct source *source, struct context *context, unsigned texture);
void close_source(const struct source *source);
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
} recorder;
/** Leaves the state UNLINKED while another process is being recorded. */
void connect_to_recorder(void);
void disconnect(void);
/** The one call that needs no lock. */
void tell(const struct message *message);
/** Passes a file descriptor to the recorder, and closes it. */
bool hand_over(int file);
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
/** Opens a new file descriptor for it. */
const char *export_gpu_memory(int *file);
/** The memory itself stays until OpenGL and the recorder have let go of it too. */
void free_on_gpu(void);

// interop.c
const char *interop_obstacle(const struct context *context);
/** Gives the current context the memory as a buffer, unless it has that. */
const char *share_ring_with(struct context *context);
/** Queues a read of the open source into the frame's slot, and sends `frame`. */
void copy_on_gpu(const struct source *source, unsigned slots, struct message *frame);
void release_interop(struct context *context);
