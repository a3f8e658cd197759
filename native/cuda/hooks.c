// The way into and out of every hook, and the ways by which a program comes to get one.
#include "watch.h"

THREAD_LOCAL bool inside;
THREAD_LOCAL uint32_t correlation;

#define EACH_HOOK(hook) for (struct hook **entry_ = FIRST_HOOK, *hook; entry_ < END_OF_HOOKS; entry_++) if ((hook = *entry_))

void *hook_named(const char *name) {
  // A sanitizer looks up cuserid before its own strcmp works.
  if (!name || name[0] != 'c' || name[1] != 'u' || !(name[2] == 'p' || (name[2] >= 'A' && name[2] <= 'Z'))) return NULL;
  EACH_HOOK(hook) if (strcmp(name, hook->symbol) == 0) return hook->ours;
  return NULL;
}

static bool is_watching(void) {
  static _Atomic enum { UNDECIDED, YES, NO } decision;
  if (decision == UNDECIDED) {
    read_settings();
    decision = settings.log_prefix && load_driver() ? YES : NO;
  }
  return decision == YES && !forked;
}

void *enter(struct call *call, struct hook *hook) {
  call->watched = false;
  // Another preloaded library, called by us, may have looked for the driver's function and been given ours.
  if (inside) return hook->own ? hook->own : (hook->own = find_own(hook->symbol));
  void *next = hook->next ? hook->next : (hook->next = find_next(hook->symbol));
  if (!next || !is_watching()) return next;
  inside = true;
  correlation = 0;
  // The clock starts with the log.
  if (settings.tracing && !header) current_card();
  *call = (struct call){.hook = hook, .watched = true, .key = (uintptr_t)hook, .record.kind = UNTRACED};
  return next;
}

void log_call(struct call_record *record, uintptr_t key) {
  struct maker maker;
  if (!record->site && !header->dropped && !(record->site = python_site(true))) record->site = native_site(key, false, &maker);
  record->thread = thread_id();
  append(CALL, record, sizeof *record, EVENT, NULL);
}

status leave(struct call *call, status result) {
  struct call_record *record = &call->record;
  if (settings.tracing && record->kind != UNTRACED && (call->card || (call->card = current_card()))) {
    struct hook *hook = call->hook;
    record->name = hook->logged_name ? hook->logged_name : (hook->logged_name = text(hook->name));
    record->card = call->card->ordinal;
    record->correlation = correlation;
    record->status = result;
    // A call that the budget refused never began.
    if (!record->end) record->start = record->end = now();
    log_call(record, call->key);
  }
  inside = false;
  return result;
}

typedef status look_up(const char *name, void **function, int version, uint64_t flags, int *outcome);

/**
 * One name means different functions, by the version and the flags. Ours stands in only for the very function that the
 * driver gives for a version that we know.
 */
static status offer_hook(status result, look_up *ask, const char *name, void **function, int version) {
  if (result != SUCCESS || !name || !function || !*function) return result;
  struct hook *match = NULL;
  int newest = 0;
  EACH_HOOK(hook) {
    if (strcmp(name, hook->name) != 0) continue;
    void *known = NULL;
    newest = MAX(newest, hook->version);
    if (ask(name, &known, hook->version, hook->per_thread ? PER_THREAD_STREAM : 0, NULL) != SUCCESS || known != *function) continue;
    if (find_own(hook->symbol) && (!match || !hook->per_thread)) match = hook;
  }
  if (match) *function = match->ours;
  else if (newest && version > newest) note("The program asked for a newer %s than pinlane knows. Calls of it are not seen.", name);
  return result;
}

HOOK(cuGetProcAddress, , 11030, (const char *name, void **function, int version, uint64_t flags), (name, function, version, flags)) {
  // The same but for a last argument, which it does not read.
  look_up *ask = (void *)forward;
  return offer_hook(FORWARD(name, function, version, flags), ask, name, function, version);
}

HOOK(cuGetProcAddress, _v2, 12000, (const char *name, void **function, int version, uint64_t flags, int *outcome), (name, function, version, flags, outcome)) {
  return offer_hook(FORWARD(name, function, version, flags, outcome), forward, name, function, version);
}
