// A stand-in for CUPTI over the driver double, with the records of NVIDIA's own header. Its clock is the calendar's.
#include <cupti.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <pthread.h>

struct observer {
  void (*called)(const char *name, int64_t number);
  void (*working)(const char *call, int64_t number, size_t bytes, bool ended);
};
void double_observe(struct observer observer);

union activity {
  CUpti_ActivityKernel9 kernel;
  CUpti_ActivityMemcpy5 copy;
  CUpti_ActivityMemcpyPtoP4 peer;
  CUpti_ActivityMemset4 fill;
};

static const char *const NAMES[] = {NULL, "cuMemAlloc", "cuLaunchKernel", "cuMemcpyHtoD", "cuMemcpyDtoH", "cuMemcpyHtoDAsync", "cuMemcpyDtoHAsync", "cuMemcpy", "cuMemcpyPeerAsync", "cuMemsetD8Async"};
enum { CALLS = sizeof NAMES / sizeof *NAMES };
static bool enabled_calls[CALLS], enabled_kinds[64], subscribed;
static CUpti_CallbackFunc callback;
static CUpti_BuffersCallbackRequestFunc request;
static CUpti_BuffersCallbackCompleteFunc complete;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static uint8_t *buffer;
static size_t room, filled;

CUptiResult cuptiGetVersion(uint32_t *version) { return *version = CUPTI_API_VERSION, CUPTI_SUCCESS; }

CUptiResult cuptiGetTimestamp(uint64_t *timestamp) {
  struct timespec time;
  clock_gettime(CLOCK_REALTIME, &time);
  return *timestamp = time.tv_sec * 1000000000ull + time.tv_nsec, CUPTI_SUCCESS;
}

static void called(const char *name, int64_t number) {
  for (int id = 1; id < CALLS && callback; id++) {
    CUpti_CallbackData data = {.callbackSite = CUPTI_API_ENTER, .functionName = name, .correlationData = &(uint64_t){0}, .correlationId = number};
    if (enabled_calls[id] && !strcmp(name, NAMES[id])) callback(NULL, CUPTI_CB_DOMAIN_DRIVER_API, id, &data);
  }
}

static void deliver(void) {
  if (buffer) complete(NULL, 0, buffer, room, filled);
  buffer = NULL;
}

static void working(const char *call, int64_t number, size_t bytes, bool ended) {
  static uint64_t start;
  uint64_t end;
  cuptiGetTimestamp(ended ? &end : &start);
  if (!ended) return;
#define TIMES .start = start, .end = end + 1, .correlationId = number, .streamId = 7
  union activity activity = {.copy = {CUPTI_ACTIVITY_KIND_MEMCPY, .bytes = bytes, TIMES, .channelID = strstr(call, "HtoD") ? 11 : 12, .channelType = CUPTI_CHANNEL_TYPE_ASYNC_MEMCPY}};
  if (strstr(call, "Launch")) activity = (union activity){.kernel = {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, TIMES, .name = "_Z4stepPf"}};
  if (strstr(call, "Memset")) activity = (union activity){.fill = {CUPTI_ACTIVITY_KIND_MEMSET, .bytes = bytes, TIMES}};
  if (strstr(call, "Peer")) activity = (union activity){.peer = {CUPTI_ACTIVITY_KIND_MEMCPY2, .bytes = bytes, TIMES, .channelID = 13, .channelType = CUPTI_CHANNEL_TYPE_COMPUTE}};
  if (!enabled_kinds[activity.copy.kind]) return;
  pthread_mutex_lock(&mutex);
  if (filled + sizeof activity > room) deliver();
  if (!buffer) request(&buffer, &room, &(size_t){0}), filled = 0;
  memcpy(buffer + filled, &activity, sizeof activity);
  filled += sizeof activity;
  pthread_mutex_unlock(&mutex);
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *handle, CUpti_CallbackFunc function, void *data) {
  if (subscribed) return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  subscribed = true;
  callback = function;
  double_observe((struct observer){called, working});
  return CUPTI_SUCCESS;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle handle) { return subscribed = false, callback = NULL, CUPTI_SUCCESS; }

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t id, const char **name) {
  return domain == CUPTI_CB_DOMAIN_DRIVER_API && id < CALLS && (*name = NAMES[id]) ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle handle, CUpti_CallbackDomain domain, CUpti_CallbackId id) {
  return enabled_calls[id] = enable, CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc give, CUpti_BuffersCallbackCompleteFunc take) {
  return request = give, complete = take, CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) { return enabled_kinds[kind] = true, CUPTI_SUCCESS; }

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) { return enabled_kinds[kind] = false, CUPTI_SUCCESS; }

CUptiResult cuptiActivityGetNextRecord(uint8_t *records, size_t bytes, CUpti_Activity **record) {
  *record = (CUpti_Activity *)(*record ? (uint8_t *)*record + sizeof(union activity) : records);
  return (uint8_t *)*record < records + bytes ? CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
}

CUptiResult cuptiActivityFlushAll(uint32_t flags) {
  pthread_mutex_lock(&mutex);
  deliver();
  pthread_mutex_unlock(&mutex);
  return CUPTI_SUCCESS;
}
