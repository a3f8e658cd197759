// Handles, their owners, and what was never given back.
#include "double.h"

/** Above 2^32, so that a handle bound as a 32-bit value is lost. */
#define FIRST_HANDLE 0x10000000000

static const char *const NAMES[KINDS] = {
    [FUNCTION] = "function",
    [MODULE] = "module",
    [EVENT] = "event",
    [STREAM] = "stream",
    [ALLOCATION] = "allocation",
    [HOST_ALLOCATION] = "hostAllocation",
    [REGISTRATION] = "registration",
    [MAPPING] = "mapping",
    [PHYSICAL] = "physicalHandle",
    [RESERVATION] = "reservation",
};

struct object *live[KINDS];
static struct object **by_id;
static int last_id, capacity;
/** Objects that went with their context. */
static int abandoned[KINDS];

void *create_object(enum kind kind, size_t bytes, struct context *context, void (*finish)(void *self)) {
  if (++last_id >= capacity) by_id = realloc(by_id, (capacity = 2 * last_id) * sizeof *by_id);
  struct object *object = calloc(1, bytes);
  *object = (struct object){.kind = kind, .id = last_id, .context = context, .finish = finish, .next = live[kind]};
  if (live[kind]) live[kind]->previous = object;
  return by_id[last_id] = live[kind] = object;
}

CUresult charge(void *self, size_t bytes) {
  struct object *object = self;
  TRY(check_room(object->context, bytes));
  object->charged += bytes;
  object->context->used += bytes;
  return CUDA_SUCCESS;
}

void destroy_object(void *self) {
  struct object *object = self;
  if (object->finish) object->finish(object);
  if (object->charged) object->context->used -= object->charged;
  if (object->next) object->next->previous = object->previous;
  *(object->previous ? &object->previous->next : &live[object->kind]) = object->next;
  by_id[object->id] = NULL;
  free(object);
}

int newest_id(void) { return last_id; }

void *handle_of(const void *object) { return (void *)(FIRST_HANDLE + ((const struct object *)object)->id); }

void *object_with_id(enum kind kind, int64_t id) {
  if (id > 0 && id <= last_id && by_id[id] && by_id[id]->kind == kind) return by_id[id];
  violation("the %s was destroyed, or never made", NAMES[kind]);
  return NULL;
}

void *object_of(enum kind kind, const void *handle) { return object_with_id(kind, (intptr_t)handle - FIRST_HANDLE); }

/** A dead context refuses to free anything, so what it holds is nobody's fault. */
static bool counts_as_leak(const struct object *object) {
  return object->kind != FUNCTION && !(object->context && object->context->dead);
}

void destroy_objects_of(struct context *context) {
  for (enum kind kind = 0; kind < MAPPING; kind++) {
    for (struct object *object = live[kind], *next; object; object = next) {
      next = object->next;
      if (object->context != context) continue;
      abandoned[kind] += counts_as_leak(object);
      destroy_object(object);
    }
  }
}

void reset_objects(void) {
  for (enum kind kind = 0; kind < KINDS; kind++) {
    while (live[kind]) destroy_object(live[kind]);
    abandoned[kind] = 0;
  }
}

CONTROL const char *double_leaks(void) {
  LOCK;
  int retains = 0;
  for (int device = 0; device < MAX_DEVICES; device++) retains += contexts[device].retains;
  if (retains) reply("contexts %d\n", retains);
  for (enum kind kind = 0; kind < KINDS; kind++) {
    int count = abandoned[kind];
    EACH(struct object, object, kind) count += counts_as_leak(object);
    if (count) reply("%ss %d\n", NAMES[kind], count);
  }
  return finish_reply();
}
