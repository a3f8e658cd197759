// Which frames are taken, and when. The hooks come in here from any thread.
#include "shim.h"

#include <errno.h>
#include <pthread.h>
#include <time.h>

static const double RETRY_SECONDS = 0.5;
/** Another window takes over from one that has shown nothing for this long. */
static const double SILENT_SECONDS = 1;
/** A program this slow may not draw again soon, so its frame is not left in a pixel buffer. */
static const double SLOW_SECONDS = 0.1;
/** By this share of a period a frame may be early, so that jitter costs a program at just the rate no frames. */
static const double EARLY_SHARE = 0.5;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
/** Drivers call hooked functions too, and a signal handler may exit. */
static THREAD_LOCAL bool inside;
static int program_errno;
/** No lock is taken in a process that has never presented, has forked from one that has, or is exiting. */
static _Atomic bool started, disabled;
static _Atomic bool textures_only;

static double retry_at, due_at, taken_at;
static struct {
  void *surface;
  const struct context *context;
  long pixels;
  double seen_at;
} followed;

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + time.tv_nsec / 1e9;
}

static bool enter(void) {
  if (inside || disabled) return false;
  inside = true;
  pthread_mutex_lock(&mutex);
  program_errno = errno;
  return true;
}

static void leave(void) {
  errno = program_errno;
  pthread_mutex_unlock(&mutex);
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
    if (context->texture_reader) context->gl.DeleteFramebuffers(1, &context->texture_reader);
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

static bool is_recording(void) {
  if (recorder.state == UNLINKED && now() >= retry_at) {
    connect_to_recorder();
    retry_at = now() + RETRY_SECONDS;
    if (recorder.state == LINKED) {
      call_in_forked_child(in_forked_child);
      started = true;
    }
  }
  if (recorder.state == OVER) clean_up();
  return recorder.state == LINKED;
}

static bool is_due(double seconds) {
  return recorder.welcome.flags & EVERY_FRAME || seconds >= due_at - EARLY_SHARE * recorder.welcome.seconds;
}

/** Closes the source. */
static bool take(const struct source *source, double seconds) {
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

static void capture_window(struct window window) {
  double seconds = now();
  if (window.surface == followed.surface) followed.seen_at = seconds;
  if (!is_due(seconds)) return;
  struct context *context = current_context(window.api);
  if (!context || !window.surface || !is_current_window(window)) {
    note("A window was swapped that the current context does not both draw to and read from, and is left out");
    return;
  }
  int width, height;
  measure_window(window, &width, &height);
  long pixels = (long)width * height;
  bool takes_over = !followed.context || pixels > followed.pixels || seconds - followed.seen_at > SILENT_SECONDS;
  if (pixels <= 0 || (window.surface != followed.surface && !takes_over)) return;

  struct source source;
  open_window(&source, context, width, height);
  take(&source, seconds);
  followed.surface = window.surface;
  followed.context = context;
  followed.pixels = pixels;
  followed.seen_at = now();
}

static void deliver_if_ready(void) {
  if (reading_context && is_current(reading_context) && readback_is_ready()) finish_readback();
}

void before_swap(struct window window) {
  if (textures_only || !enter()) return;
  if (is_recording()) capture_window(window);
  leave();
}

void after_swap(void) {
  if (!reading_context || !enter()) return;
  deliver_if_ready();
  leave();
}

static enum outcome take_texture(unsigned texture) {
  static enum api api = EGL;
  double seconds = now();
  if (!is_due(seconds)) return NOT_TAKEN;
  struct context *context = current_context(api);
  if (!context) context = current_context(api = api == EGL ? GLX : EGL);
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
  textures_only = true;
  if (!enter()) return NOT_TAKEN;
  enum outcome outcome = is_recording() ? take_texture(texture) : NOT_TAKEN;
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
