// Queued work runs as late as the rules allow: only when someone waits for it, and only what that wait covers.
#include "double.h"

#include <time.h>

/** Streams with queued work, the last to get some first. */
static struct stream *busy;

#define EACH_QUEUED(work)                                                \
  for (struct stream *stream = busy; stream; stream = stream->next_busy) \
    for (struct work *work = stream->first; work; work = work->next)

/** A queue is never freed: its work and the marks in it outlive its handle. */
struct stream *create_stream(struct context *context, bool blocking) {
  struct stream *stream = calloc(1, sizeof *stream);
  *stream = (struct stream){.context = context, .blocking = blocking};
  return stream;
}

struct mark end_of(struct stream *stream) { return (struct mark){stream, stream->queued, stream->clock}; }

static void leave_busy(struct stream *stream) {
  struct stream **link = &busy;
  while (*link != stream) link = &(*link)->next_busy;
  *link = stream->next_busy;
}

/** Made-up times, so that events are in order and apart. */
static void advance_clock(struct stream *stream, const struct work *work) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  double start = MAX(time.tv_sec + time.tv_nsec * 1e-9, MAX(stream->clock, work->after.clock));
  stream->clock = start + 2e-6 + work->ranges[0].bytes / 12e9;
}

static void append(struct stream *stream, struct work *work) {
  work->call = running_call;
  work->call_number = call_number;
  work->context = stream->context;
  work->newest = newest_id();
  advance_clock(stream, work);
  if (stream->first) leave_busy(stream);
  stream->next_busy = busy;
  busy = stream;
  *(stream->first ? &stream->last->next : &stream->first) = work;
  stream->last = work;
  stream->queued++;
}

static struct work *wait_for(struct mark mark) {
  struct work *work = calloc(1, sizeof *work);
  work->after = mark;
  return work;
}

void enqueue(struct stream *stream, void *work) {
  if (stream->capturing) return free(work);
  // The default stream and the blocking streams of its context wait for each other.
  struct stream *default_stream = stream->context->default_stream;
  for (struct stream *other = busy, *next; other && stream->blocking; other = next) {
    next = other->next_busy;
    if (other == stream || other->context != stream->context || !other->blocking) continue;
    if (stream == default_stream || other == default_stream) append(stream, wait_for(end_of(other)));
  }
  append(stream, work);
}

void enqueue_wait(struct stream *stream, struct mark mark) { enqueue(stream, wait_for(mark)); }

static void perform(struct work *work) {
  for (size_t i = 0; i < COUNT(work->ranges); i++) {
    struct range range = work->ranges[i];
    const char *reason = unreachable(work->through[i] ? work->through[i] : work->context, range, work->newest);
    if (reason) {
      violation("when it ran, its range of %zu bytes at %#zx %s", range.bytes, range.start, reason);
      work->context->dead = CUDA_ERROR_ILLEGAL_ADDRESS;
      return;
    }
    junk_if_fresh(range);
  }
  work->run(work);
}

bool is_reached(struct mark mark) { return !mark.stream || mark.stream->done >= mark.position; }

CUresult run_until(struct mark mark) {
  struct stream *stream = mark.stream;
  const char *waiting_call = running_call;
  while (!is_reached(mark)) {
    struct work *work = stream->first;
    run_until(work->after);
    running_call = work->call;
    bool observed = observer.working && (work->run || work->uses);
    if (observed) observer.working(work->call, work->call_number, work->ranges[0].bytes ?: work->ranges[1].bytes, false);
    if (work->run && !work->context->dead) perform(work);
    if (observed) observer.working(work->call, work->call_number, work->ranges[0].bytes ?: work->ranges[1].bytes, true);
    stream->first = work->next;
    stream->done++;
    stream->queries = 0;
    if (!stream->first) leave_busy(stream);
    free(work);
  }
  running_call = waiting_call;
  return stream ? stream->context->dead : CUDA_SUCCESS;
}

CUresult poll_mark(struct mark mark, int *queries) {
  if (mark.stream) TRY(mark.stream->context->dead);
  if (!is_reached(mark) && (settings.held || (*queries)++ < settings.late_queries)) return CUDA_ERROR_NOT_READY;
  return run_until(mark);
}

void drain(struct context *context) {
  // The newest work goes first, which is the wrong order for work that forgot to wait.
  for (struct stream *stream = busy; stream;) {
    if (context && stream->context != context) {
      stream = stream->next_busy;
    } else {
      run_until(end_of(stream));
      stream = busy;
    }
  }
}

/** A kernel's ranges are not known here. It is caught when it runs and touches the memory. */
void check_range_idle(uintptr_t start, size_t bytes) {
  EACH_QUEUED(work) {
    for (size_t i = 0; i < COUNT(work->ranges); i++) {
      if (work->context->dead || !overlap(work->ranges[i], (struct range){start, bytes})) continue;
      return violation("a queued %s still uses the memory at %#zx", work->call, start);
    }
  }
}

void check_object_idle(const struct object *object) {
  EACH_QUEUED(work) {
    if (work->uses == object->id && !work->context->dead) return violation("a queued %s still uses it", work->call);
  }
}
