// Which frames are taken, and when. The hooks come in here from any thread.
#include "shim.h"

#include <errno.h>

static const double RETRY_SECONDS = 0.5;
/** Another window takes over from one that has shown nothing for this long. */
static const double SILENT_SECONDS = 1;
/** A program this slow may not draw again soon, so its frame is not left in a pixel buffer. */
static const double SLOW_SECONDS = 0.1;
/** By this share of a period a frame may be early, so that jitter costs a program at just the rate no frames. */
static const double EARLY_SHARE = 0.5;
enum { MOST_UNTOLD_SKIPS = 64 };

/** Drivers call hooked functions too, and a signal handler may exit. */
static THREAD_LOCAL bool inside;
static int program_errno;
/** No lock is taken in a process that has never drawn, has forked from one that has, or is exiting. */
static _Atomic bool started, disabled;
static _Atomic bool textures_only;
/** Framebuffers are of no more interest: the program presents in another way, or the recorder has gone. */
static _Atomic bool ignores_targets;

static double retry_at, due_at, taken_at;
static unsigned skipped;
static enum end_kind best_end;
static struct {
  /** For an offscreen target, its context. */
  const void *surface;
  const struct context *context;
  long pixels;
  double seen_at;
} followed;

static bool enter(void) {
  if (inside || disabled) return false;
  inside = true;
  lock(CAPTURE_LOCK);
  program_errno = errno;
  return true;
}

static void leave(void) {
  errno = program_errno;
  unlock(CAPTURE_LOCK);
  inside = false;
}

/** The process stays until its last frame has reached the recorder. */
static void at_exit(void *unused) {
  (void)unused;
  if (!enter()) return;
  retire_ring();
  recorder.state = OVER;
  disabled = true;
  leave();
}

static void in_forked_child(void) {
  disabled = true;
  disconnect();
}

/** Our objects can be deleted only while the context is current. Otherwise they go with it. */
static void leave_context(struct context *context) {
  if (reading_context == context) finish_readback();
  if (is_current(context)) {
    release_readback(context);
    release_interop(context);
    release_sources(context);
  }
  forget_context(context);
}

/** Gives back all that this thread can. */
static void clean_up(void) {
  free_ring();
  disconnect();
  for (struct context *context = contexts, *next; context; context = next) {
    next = context->next;
    if (is_current(context)) leave_context(context);
  }
}

static void start(void) {
  if (!started) call_in_forked_child(in_forked_child);
  started = true;
}

static bool is_linked(void) {
  if (recorder.state == UNLINKED && now() >= retry_at) {
    connect_to_recorder();
    retry_at = now() + RETRY_SECONDS;
    if (recorder.state == LINKED) start();
  }
  catch_up();
  if (recorder.state == OVER) {
    ignores_targets = true;
    clean_up();
  }
  return recorder.state == LINKED;
}

static bool is_due(double seconds) {
  return recorder.welcome.flags & EVERY_FRAME || seconds >= due_at - EARLY_SHARE * recorder.welcome.seconds;
}

static void tell_skipped(void) {
  if (skipped) tell(&(struct message){.kind = SKIP, .slot = skipped});
  skipped = 0;
}

/** All that a frame costs in a pause. Where frames are the clock they are counted, so that the sound can skip as much. */
static void skip(bool counts) {
  if (reading_context && is_current(reading_context)) finish_readback();
  if (counts && recorder.welcome.flags & EVERY_FRAME && ++skipped == MOST_UNTOLD_SKIPS) tell_skipped();
}

/** Closes the source. */
static bool take(const struct source *source, double seconds) {
  tell_skipped();
  bool ready = prepare_ring(source, seconds);
  if (ready && !taken_at) {
    // Handlers run last to first, and ours needs the drivers, which have registered theirs by now.
    call_at_exit(at_exit);
    // Setting up is no part of the take.
    seconds = now();
  }
  bool taken = ready && put_frame(source, seconds);
  close_source(source);
  if (seconds - taken_at > SLOW_SECONDS) finish_readback();
  due_at = (due_at > seconds ? due_at : seconds) + recorder.welcome.seconds;
  taken_at = seconds;
  return taken;
}

static bool may_follow(const void *surface, long pixels, double seconds) {
  bool takes_over = !followed.context || pixels > followed.pixels || seconds - followed.seen_at > SILENT_SECONDS;
  return pixels > 0 && (surface == followed.surface || takes_over);
}

static void follow(const void *surface, const struct context *context, long pixels) {
  followed.surface = surface;
  followed.context = context;
  followed.pixels = pixels;
  followed.seen_at = now();
}

/** Whether a frame of that surface is of use now. */
static bool is_wanted(const void *surface, double seconds) {
  if (surface == followed.surface) followed.seen_at = seconds;
  if (recorder.paused) skip(surface == followed.surface || !followed.context);
  return !recorder.paused && is_due(seconds);
}

static void capture_window(struct window window) {
  double seconds = now();
  if (!is_wanted(window.surface, seconds)) return;
  struct context *context = current_context(window.api);
  if (!context || !window.surface || !is_current_window(window)) {
    note("A window was swapped that the current context does not both draw to and read from, and is left out");
    return;
  }
  struct surface surface = {0};
  measure_window(window, &surface.width, &surface.height);
  long pixels = (long)surface.width * surface.height;
  if (!may_follow(window.surface, pixels, seconds)) return;

  struct source source;
  open_window(&source, context, &surface);
  take(&source, seconds);
  follow(window.surface, context, pixels);
}

static void capture_target(struct context *context, struct frame_end end) {
  double seconds = now();
  // A process takes the recorder's one place only once it has the target.
  if (recorder.state != UNLINKED && !is_linked()) return;
  bool usual = end.kind == best_end;
  if (usual && !is_wanted(context, seconds)) return;
  struct surface surface;
  struct target *target = find_wanted(context, &surface);
  enum end_kind kind = target ? weigh_end(context, target, &surface, end) : NO_END;
  if (kind == NO_END || kind < best_end || (recorder.state == UNLINKED && !is_linked())) return;
  if (kind > best_end) due_at = skipped = 0;
  best_end = kind;
  target->drawn = false;
  long pixels = (long)surface.width * surface.height;
  if ((!usual && !is_wanted(context, seconds)) || !may_follow(context, pixels, seconds)) return;

  struct source source;
  const char *fault = open_framebuffer(&source, context, target->name, &surface);
  if (fault) return note(fault);
  source.end = kind;
  take(&source, seconds);
  follow(context, context, pixels);
}

static void end_offscreen_frame(struct context *context, struct frame_end end) {
  if (!context || !context->target_count) return;
  unsigned bound = gl_integer(context, GL_DRAW_FRAMEBUFFER_BINDING);
  if (bound) mark_drawn(context, bound);
  if (!taken_at && !recorder.paused) survey_targets(context);
  if (wish()->kind == OFFSCREEN) capture_target(context, end);
}

void before_swap(struct window window) {
  if (textures_only || !enter()) return;
  if (wish()->kind == WINDOW) {
    ignores_targets = true;
    if (is_linked()) capture_window(window);
  } else if (!ignores_targets) {
    struct context *context = current_context(window.api);
    start();
    if (context && recorder.state == UNLINKED && window.surface && is_current_window(window)) survey_window(context, window);
    end_offscreen_frame(context, (struct frame_end){.kind = AT_SWAP});
  }
  leave();
}

void before_frame_end(struct frame_end end) {
  if (!started || ignores_targets || !enter()) return;
  if (end.kind >= best_end) end_offscreen_frame(any_current_context(), end);
  leave();
}

void before_bind(unsigned target, unsigned framebuffer) {
  if (ignores_targets || !framebuffer || target == GL_READ_FRAMEBUFFER || !enter()) return;
  struct context *context = any_current_context();
  if (context) start();
  if (context && has_read_binding(context)) mark_drawn(context, framebuffer);
  else if (context && wish()->kind != WINDOW) note("An offscreen target needs OpenGL 3.0, OpenGL ES 3.0 or GL_ARB_framebuffer_object");
  leave();
}

static void deliver_if_ready(void) {
  if (reading_context && is_current(reading_context) && readback_is_ready()) finish_readback();
}

void after_frame_end(void) {
  if (!reading_context || !enter()) return;
  deliver_if_ready();
  leave();
}

static enum outcome take_texture(unsigned texture) {
  double seconds = now();
  if (!is_wanted(followed.surface, seconds)) return NOT_TAKEN;
  struct context *context = any_current_context();
  struct source source;
  const char *fault = context ? open_texture(&source, context, texture) : "pinlane_frame was called with no current OpenGL context";
  if (fault) {
    note(fault);
    return REFUSED;
  }
  bool taken = take(&source, seconds);
  deliver_if_ready();
  return taken ? TAKEN : NOT_TAKEN;
}

enum outcome capture_texture(unsigned texture) {
  if (wish()->kind != WINDOW) return NOT_TAKEN;
  textures_only = ignores_targets = true;
  if (!enter()) return NOT_TAKEN;
  enum outcome outcome = is_linked() ? take_texture(texture) : NOT_TAKEN;
  leave();
  return outcome;
}

void before_switch(void *next) {
  if (!reading_context || !enter()) return;
  if (reading_context && reading_context->handle != next && is_current(reading_context)) finish_readback();
  leave();
}

void before_destroy(void *display, void *handle) {
  if (!started || !enter()) return;
  for (struct context *context = contexts, *next; context; context = next) {
    next = context->next;
    if (handle ? context->handle != handle : context->display != display) continue;
    if (followed.context == context) followed.context = NULL;
    leave_context(context);
  }
  leave();
}
