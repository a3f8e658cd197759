// What tests read back: violations, and the reasons behind refused calls.
#include "double.h"

#include <stdarg.h>

struct notes {
  char lines[200][400];
  size_t count;
};
static struct notes violations, refusals;
/** Until a test takes the controls, as in a child process, violations can only be seen on standard error. */
static bool watched;

static void note(struct notes *notes, bool print, const char *format, va_list values) {
  char line[sizeof *notes->lines];
  int used = snprintf(line, sizeof line, "%s: ", running_call);
  vsnprintf(line + used, sizeof line - used, format, values);
  if (notes->count < COUNT(notes->lines)) strcpy(notes->lines[notes->count++], line);
  if (print) fprintf(stderr, "driver double %s in %s\n", notes == &violations ? "violation" : "refusal", line);
}

void violation(const char *format, ...) {
  va_list values;
  va_start(values, format);
  note(&violations, settings.verbose || !watched, format, values);
  va_end(values);
}

int refuse(int status, const char *format, ...) {
  va_list values;
  va_start(values, format);
  note(&refusals, settings.verbose, format, values);
  va_end(values);
  return status;
}

static __thread char *reply_text;
static __thread size_t reply_bytes;

void reply(const char *format, ...) {
  enum { MOST = 512 };
  reply_text = realloc(reply_text, ROUND_UP(reply_bytes + MOST, 1 << 16));
  va_list values;
  va_start(values, format);
  int bytes = vsnprintf(reply_text + reply_bytes, MOST, format, values);
  va_end(values);
  reply_bytes += MIN(bytes, MOST - 1);
}

const char *finish_reply(void) {
  const char *text = reply_bytes ? reply_text : "";
  reply_bytes = 0;
  return text;
}

static const char *list(const struct notes *notes) {
  LOCK;
  for (size_t i = 0; i < notes->count; i++) reply("%s\n", notes->lines[i]);
  return finish_reply();
}

CONTROL const char *double_violations(void) { return list(&violations); }

CONTROL const char *double_refusals(void) { return list(&refusals); }

CONTROL void double_watch(void) {
  LOCK;
  watched = true;
}

/** Initialisation and each thread's current context stay, because a process remembers having set them. */
CONTROL void double_reset(void) {
  LOCK;
  reset_contexts();
  reset_calls();
  reset_settings();
  violations.count = refusals.count = 0;
}
