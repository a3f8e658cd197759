// What the launcher asks for. src/inspect/program/watch.ts sets these variables.
#include "watch.h"

struct settings settings;

/** A program may change its environment later. */
static const char *copy_of(const char *name) {
  const char *value = read_variable(name);
  return value && *value ? strdup(value) : NULL;
}

static int64_t number_in(const char *name, int64_t otherwise) {
  const char *value = read_variable(name);
  return value && *value ? strtoll(value, NULL, 10) : otherwise;
}

// Another library's constructor may call CUDA before this one has run, so a first hook calls it too.
__attribute__((constructor)) void read_settings(void) {
  static bool done;
  if (done) return;
  done = true;
  bool tracing = number_in("PINLANE_TRACE", false);
  settings = (struct settings){
      .log_prefix = copy_of("PINLANE_LOG_PREFIX"),
      .cupti_candidates = copy_of("PINLANE_CUPTI_CANDIDATES"),
      .sampler = copy_of("PINLANE_SAMPLER"),
      .tracing = tracing,
      .copy_threads = tracing ? 0 : number_in("PINLANE_COPY_THREADS", -1),
      .budget = number_in("PINLANE_BUDGET", 0),
      .log_limit = tracing ? MIN(number_in("PINLANE_LOG_LIMIT", 96 * MiB), 1024 * MiB) : 0,
  };
  const char *entered = read_variable("PINLANE_ENTERED");
  if (entered) create_file(entered);
}
