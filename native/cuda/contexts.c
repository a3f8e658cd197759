// Contexts, and all that goes when one does.
#include "watch.h"

_Atomic unsigned contexts_made;

static bool is_primary_active(int ordinal) {
  unsigned flags;
  int active = 0;
  driver.cuDevicePrimaryCtxGetState(ordinal, &flags, &active);
  return active;
}

static struct presence *before_context(struct call *call, int ordinal) {
  struct card *card = call->card = card_at(ordinal);
  trace_as(call, UPKEEP, 0);
  begin_load(card);
  return card && !card->welcomed ? before_first_context(card) : NULL;
}

static status after_context(struct call *call, struct presence *before, status result) {
  end_load(call->card);
  contexts_made += result == SUCCESS;
  if (call->card && result == SUCCESS) welcome(call->card, before);
  else free(before);
  return result;
}

#define NEW_CONTEXT(ordinal, forwarding)                     \
  ({                                                         \
    struct presence *before = before_context(call, ordinal); \
    after_context(call, before, forwarding);                 \
  })

HOOK(cuCtxCreate, _v2, 3020, (void **context, unsigned flags, int ordinal), (context, flags, ordinal)) {
  return NEW_CONTEXT(ordinal, FORWARD(context, flags, ordinal));
}

HOOK(cuCtxCreate, _v3, 11040, (void **context, void *affinities, int count, unsigned flags, int ordinal), (context, affinities, count, flags, ordinal)) {
  return NEW_CONTEXT(ordinal, FORWARD(context, affinities, count, flags, ordinal));
}

HOOK(cuCtxCreate, _v4, 12050, (void **context, void *options, unsigned flags, int ordinal), (context, options, flags, ordinal)) {
  return NEW_CONTEXT(ordinal, FORWARD(context, options, flags, ordinal));
}

HOOK(cuDevicePrimaryCtxRetain, , 7000, (void **context, int ordinal), (context, ordinal)) {
  status result = is_primary_active(ordinal) ? forward(context, ordinal) : NEW_CONTEXT(ordinal, FORWARD(context, ordinal));
  struct card *card = result == SUCCESS ? card_at(ordinal) : NULL;
  if (card) card->primary = *context;
  return result;
}

static void context_gone(struct card *card, void *context) {
  forget_ring(context);
  forget_functions();
  acquire(&ledger_lock);
  close_blocks_of(context);
  card->loaded = true;
  card->generation++;
  release(&ledger_lock);
  take_reading(card, CONTEXT, FROM_NVML);
}

static status after_release(int ordinal, status result) {
  struct card *card = result == SUCCESS && ordinal >= 0 && ordinal < MOST_CARDS ? &cards[ordinal] : NULL;
  if (card && card->primary && !is_primary_active(ordinal)) context_gone(card, card->primary);
  return result;
}

HOOK(cuDevicePrimaryCtxRelease, , 7000, (int ordinal), (ordinal)) { return after_release(ordinal, FORWARD(ordinal)); }

HOOK(cuDevicePrimaryCtxRelease, _v2, 11000, (int ordinal), (ordinal)) { return after_release(ordinal, FORWARD(ordinal)); }

HOOK(cuDevicePrimaryCtxReset, , 7000, (int ordinal), (ordinal)) { return after_release(ordinal, FORWARD(ordinal)); }

HOOK(cuDevicePrimaryCtxReset, _v2, 11000, (int ordinal), (ordinal)) { return after_release(ordinal, FORWARD(ordinal)); }

HOOK(cuCtxDestroy, _v2, 4000, (void *context), (context)) {
  status result = FORWARD(context);
  // The context need not be the current one, so its card is not known.
  if (result == SUCCESS) EACH_CARD(card) context_gone(card, context);
  return result;
}
