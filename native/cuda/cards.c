// The cards that the process uses, from its first context to its exit.
#include "watch.h"

struct card cards[MOST_CARDS];
_Atomic bool ending, forked;

static void in_forked_child(void) { forked = true; }

static const char *language(void) {
  if (loaded_library("libmwservices" BY_SYSTEM(".so", ".dll")) || loaded_library("libmx" BY_SYSTEM(".so", ".dll"))) return "matlab";
  if (python_minor()) return "python";
  return loaded_library(BY_SYSTEM("libjvm.so", "jvm.dll")) ? "java" : "c";
}

static bool open_card(struct card *card, int ordinal) {
  static struct lock lock;
  struct card_entry entry = {0};
  size_t total = 0;
  if (driver.cuDeviceGetPCIBusId(entry.bus_id, sizeof entry.bus_id, ordinal) != SUCCESS) return false;
  driver.cuDeviceGetName(entry.name, sizeof entry.name, ordinal);
  driver.cuDeviceTotalMem(&total, ordinal);
  entry.total = total;
  acquire(&lock);
  bool first = !header && open_log();
  if (header && !card->entry) {
    card->ordinal = ordinal;
    header->cards[ordinal] = entry;
    __atomic_store_n(&card->entry, &header->cards[ordinal], __ATOMIC_RELEASE);
  }
  release(&lock);
  if (first) {
    call_in_forked_child(in_forked_child);
    header->language = text(language());
    if (python_minor()) start_sampler();
  }
  return card->entry;
}

struct card *card_at(int ordinal) {
  if (ordinal >= MOST_CARDS) note("Only the first %d cards are watched.", MOST_CARDS);
  if (ordinal < 0 || ordinal >= MOST_CARDS) return NULL;
  struct card *card = &cards[ordinal];
  return __atomic_load_n(&card->entry, __ATOMIC_ACQUIRE) || open_card(card, ordinal) ? card : NULL;
}

struct card *current_card(void) {
  int ordinal;
  size_t available, total;
  if (driver.cuCtxGetDevice(&ordinal) != SUCCESS) return NULL;
  if (ordinal >= 0 && ordinal < MOST_CARDS && cards[ordinal].welcomed) return &cards[ordinal];
  // The runtime makes a primary context current before it exists. One that does was made in a way that no hook sees.
  struct card *card = driver.cuMemGetInfo(&available, &total) == SUCCESS ? card_at(ordinal) : NULL;
  if (card) welcome(card, NULL);
  return card;
}

/** The ledger as the program left it, before its runtime clears up. */
void keep_end(void) {
  if (ending) return;
  EACH_CARD(card) {
    review_pools(card);
    take_reading(card, UNEXPLAINED, FROM_NVML);
    HOLD(&ledger_lock);
    keep_moment(card, END);
  }
  ending = true;
}

static void at_exit(void *unused) {
  (void)unused;
  // A signal's handler may exit from within a hook, which may hold a lock.
  if (forked || inside || header->ended) return;
  inside = true;
  keep_end();
  finish_cupti();
  header->ended = now();
  inside = false;
}

// Handlers run last to first.
void be_first_at_exit(void) { call_at_exit(at_exit); }

void welcome(struct card *card, struct presence *before) {
  static _Atomic unsigned cards_welcomed;
  bool expected = false;
  if (!atomic_compare_exchange_strong(&card->welcomed, &expected, true)) return free(before);
  find_own_figure(card, before);
  take_reading(card, CONTEXT, ALWAYS);
  if (cards_welcomed++) return;
  if (settings.tracing) start_cupti(card);
  be_first_at_exit();
}
