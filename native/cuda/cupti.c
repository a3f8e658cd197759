// Times on the device, from CUPTI's activity records. It serves one client at a time, so we give way to any other.
#include "watch.h"

enum { BUFFER_BYTES = 512 * KiB, FLUSH_EVERY = 200 * MILLISECOND, MOST_CALLBACKS = 1200 };
static const int ACTIVITIES[] = {ACTIVITY_KERNEL, ACTIVITY_COPY, ACTIVITY_PEER_COPY, ACTIVITY_FILL};

static struct {
  CUPTI_CALLS(CALL_MEMBER)
} cupti;
static void *subscriber;
/** Held to start, flush or stop. */
static struct lock lock;
static _Atomic bool running, has_other_client;

static enum memory memory_of(unsigned kind) {
  static const enum memory KINDS[] = {NO_MEMORY, ORDINARY, PINNED, DEVICE, DEVICE, MANAGED, DEVICE, MANAGED};
  return kind < COUNT(KINDS) ? KINDS[kind] : NO_MEMORY;
}

static struct work_record work_of(const void *activity) {
  const struct kernel_activity *kernel = activity;
  const struct copy_activity *copy = activity;
  const struct peer_copy_activity *peer = activity;
  if (kernel->kind == ACTIVITY_KERNEL) {
    return (struct work_record){.kind = KERNEL, .card = kernel->device, .name = text(kernel->name), .correlation = kernel->correlation,
                                .stream = kernel->stream, .start = kernel->start, .end = kernel->end};
  }
  if (copy->kind != ACTIVITY_COPY && copy->kind != ACTIVITY_PEER_COPY && copy->kind != ACTIVITY_FILL) return (struct work_record){0};
  struct work_record work = {.kind = KERNEL, .card = copy->device, .correlation = copy->correlation, .stream = copy->stream,
                             .start = copy->start, .end = copy->end, .bytes = copy->bytes};
  if (copy->kind == ACTIVITY_FILL) return work;
  bool to_peer = copy->kind == ACTIVITY_PEER_COPY;
  work.kind = COPY;
  work.from = memory_of(copy->from);
  work.to = to_peer ? PEER : memory_of(copy->to);
  work.correlation = to_peer ? peer->correlation : copy->correlation;
  work.channel = to_peer ? peer->channel : copy->channel;
  work.channel_type = to_peer ? peer->channel_type : copy->channel_type;
  return work;
}

static void give_buffer(uint8_t **buffer, size_t *bytes, size_t *most_records) {
  *buffer = malloc(BUFFER_BYTES);
  *bytes = *buffer ? BUFFER_BYTES : 0;
  *most_records = 0;
}

static void take_buffer(void *context, uint32_t stream, uint8_t *buffer, size_t bytes, size_t filled) {
  (void)context, (void)stream, (void)bytes;
  uint64_t its_time = 0;
  cupti.cuptiGetTimestamp(&its_time);
  int64_t ahead = its_time - now();
  for (void *activity = NULL; !forked && cupti.cuptiActivityGetNextRecord(buffer, filled, &activity) == SUCCESS;) {
    struct work_record work = work_of(activity);
    // Work that had not ended has no times.
    if (!work.start || work.end < work.start) continue;
    work.start -= ahead;
    work.end -= ahead;
    append(WORK, &work, sizeof work, EVENT, NULL);
  }
  free(buffer);
}

/** Gives a hook the number that its work will carry. A call that came by no hook is logged from here. */
static void on_driver_call(void *unused, int domain, uint32_t id, const struct driver_callback *callback) {
  (void)unused, (void)domain;
  if (inside) {
    correlation = callback->correlation;
  } else if (callback->site == CALL_ENTERED) {
    *callback->kept = now();
  } else if (!forked) {
    inside = true;
    struct card *card = current_card();
    struct call_record record = {.kind = strstr(callback->function, "Memcpy") ? COPY : KERNEL, .card = card ? card->ordinal : 0,
                                 .name = text(callback->function), .correlation = callback->correlation, .start = *callback->kept, .end = now()};
    log_call(&record, id);
    inside = false;
  }
}

static bool queues_work(const char *name) {
  static const char *const STARTS[] = {"cuLaunchKernel", "cuLaunchCooperative", "cuGraphLaunch", "cuMemcpy", "cuMemset"};
  for (size_t index = 0; name && index < COUNT(STARTS); index++) {
    if (strncmp(name, STARTS[index], strlen(STARTS[index])) == 0) return true;
  }
  return false;
}

static bool take_up(void *library) {
  static const char *const SYMBOLS[] = {CUPTI_CALLS(CALL_SYMBOL)};
  enum { CUPTI_12 = 18, CUPTI_13 = 130000, CUPTI_14 = 140000 };
  uint32_t version = 0;
  int driver_version = 0;
  driver.cuDriverGetVersion(&driver_version);
  if (!bind_calls(library, &cupti, SYMBOLS, COUNT(SYMBOLS)) || cupti.cuptiGetVersion(&version) != SUCCESS) return false;
  // The records of other versions are not known here.
  return version >= CUPTI_12 && version < (driver_version >= 13000 ? CUPTI_14 : CUPTI_13);
}

/** The program's own comes first, as a process can have only one. */
static bool find_cupti(void) {
  void *own = loaded_cupti();
  if (own) return take_up(own);
  char path[4096];
  for (const char *rest = settings.cupti_candidates; rest && *rest;) {
    int length = strcspn(rest, "\n");
    snprintf(path, sizeof path, "%.*s", length, rest);
    if (take_up(open_library(path))) return true;
    rest += length + (rest[length] != 0);
  }
  return false;
}

static void *flush_often(void *unused) {
  inside = true;
  for (_Atomic unsigned never = 0; running;) {
    await_change(&never, 0, FLUSH_EVERY);
    HOLD(&lock);
    if (running) cupti.cuptiActivityFlushAll(0);
  }
  return unused;
}

static bool subscribe(void) {
  if (cupti.cuptiSubscribe(&subscriber, on_driver_call, NULL) != SUCCESS) return false;
  for (uint32_t id = 1; id < MOST_CALLBACKS; id++) {
    const char *name = NULL;
    if (cupti.cuptiGetCallbackName(DRIVER_DOMAIN, id, &name) == SUCCESS && queues_work(name)) cupti.cuptiEnableCallback(true, subscriber, DRIVER_DOMAIN, id);
  }
  bool enabled = cupti.cuptiActivityRegisterCallbacks(give_buffer, take_buffer) == SUCCESS;
  for (size_t index = 0; enabled && index < COUNT(ACTIVITIES); index++) enabled = cupti.cuptiActivityEnable(ACTIVITIES[index]) == SUCCESS;
  if (enabled) return true;
  for (size_t index = 0; index < COUNT(ACTIVITIES); index++) cupti.cuptiActivityDisable(ACTIVITIES[index]);
  cupti.cuptiUnsubscribe(subscriber);
  return false;
}

// After the first context, so that what CUPTI takes of the card can be told from it.
void start_cupti(struct card *card) {
  if (has_other_client || read_variable("CUDA_INJECTION64_PATH")) {
    header->device_times = CUPTI_YIELDED;
  } else if (find_cupti()) {
    running = subscribe();
    header->device_times = running ? TIMED : CUPTI_REFUSED;
    if (running) start_thread(flush_often);
    take_reading(card, PINLANE, ALWAYS);
  }
}

static bool flush_for_good(void) {
  HOLD(&lock);
  if (!atomic_exchange(&running, false)) return false;
  cupti.cuptiActivityFlushAll(FLUSH_FORCED);
  return true;
}

void finish_cupti(void) { flush_for_good(); }

static void give_way(void) {
  has_other_client = true;
  if (!flush_for_good()) return;
  for (size_t index = 0; index < COUNT(ACTIVITIES); index++) cupti.cuptiActivityDisable(ACTIVITIES[index]);
  cupti.cuptiActivityFlushAll(FLUSH_FORCED);
  cupti.cuptiUnsubscribe(subscriber);
  note("Device times stop after %.2f s, where the program started a profiler of its own.", (double)now() / SECOND);
}

#define OTHER_CLIENT(name, parameters, arguments) \
  HOOK(name, , 0, parameters, arguments) { return give_way(), FORWARD arguments; }

OTHER_CLIENT(cuptiSubscribe, (void **handle, void *callback, void *data), (handle, callback, data))
OTHER_CLIENT(cuptiSubscribe_v2, (void **handle, void *callback, void *data, void *options), (handle, callback, data, options))
OTHER_CLIENT(cuptiActivityRegisterCallbacks, (void *give, void *take), (give, take))
