// The way into every call: the lock, the log, planned failures, and the state that the call needs.
#include "double.h"

#include <pthread.h>

bool initialised;
const char *running_call = "";
int64_t call_number;
struct observer observer;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct call *known_calls;
static const char *recent[1 << 16];
static size_t logged;

static struct failure {
  char name[64];
  int64_t after, times;
  int status;
  struct failure *next;
} *failures;
static const char *failed_call;

int lock(void) { return pthread_mutex_lock(&mutex); }

void unlock(int *guard) { pthread_mutex_unlock(&mutex); }

static bool starts_with(const char *text, const char *prefix) { return !strncmp(text, prefix, strlen(prefix)); }

void plan_failure(const char *rule) {
  struct failure *failure = calloc(1, sizeof *failure);
  sscanf(rule, "%63s %zd %d %zd", failure->name, &failure->after, &failure->status, &failure->times);
  failure->next = failures;
  failures = failure;
}

/** A failure planned for any call has a driver status, which NVML says in its own code. */
static int in_own_library(const char *name, int status) {
  return starts_with(name, "nvml") ? NVML_ERROR_UNKNOWN : status;
}

static int planned_status(const char *name) {
  for (struct failure *failure = failures; failure; failure = failure->next) {
    bool any = !strcmp(failure->name, "any");
    if (any ? starts_with(name, "cuGetError") : strcmp(failure->name, name)) continue;
    if (failure->after-- > 0 || failure->times-- <= 0) continue;
    failed_call = name;
    bool kills = is_sticky(failure->status) && !starts_with(name, "nvml");
    if (kills && current && current->retains) current->dead = failure->status;
    return any ? in_own_library(name, failure->status) : failure->status;
  }
  return 0;
}

int enter(struct call *call, enum needs needs) {
  if (!call->name[0]) {
    sscanf(call->symbol, "%63[^_]", call->name);
    call->next = known_calls;
    known_calls = call;
  }
  call->count++;
  recent[logged++ % COUNT(recent)] = running_call = call->name;
  call_number++;
  if (observer.called) observer.called(call->name, call_number);
  TRY(planned_status(call->name));
  if (needs != NEEDS_NOTHING && !initialised) return refuse(CUDA_ERROR_NOT_INITIALIZED, "cuInit has not been called");
  if (needs == NEEDS_LIVE_DEVICE && current) return current->dead;
  return needs == NEEDS_CONTEXT ? check_context(current) : CUDA_SUCCESS;
}

void reset_calls(void) {
  for (struct call *call = known_calls; call; call = call->next) call->count = 0;
  for (struct failure *next; failures; failures = next) {
    next = failures->next;
    free(failures);
  }
  logged = 0;
  failed_call = NULL;
}

CONTROL void double_observe(struct observer chosen) { observer = chosen; }

CONTROL int64_t double_call_count(const char *name) {
  LOCK;
  int64_t count = 0;
  for (struct call *call = known_calls; call; call = call->next) {
    if (!strcmp(name, "any") || !strcmp(name, call->name)) count += call->count;
  }
  return count;
}

CONTROL const char *double_calls(void) {
  LOCK;
  for (size_t i = logged - MIN(logged, COUNT(recent)); i < logged; i++) reply("%s\n", recent[i % COUNT(recent)]);
  return finish_reply();
}

CONTROL const char *double_failed_call(void) {
  LOCK;
  return failed_call;
}
