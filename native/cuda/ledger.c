// The books of each card, and the moments of them that the log keeps.
#include "watch.h"

/** Within this of the peak, the moment that is kept is the one with the most in use. */
enum { PEAK_TOLERANCE = 4 * MiB };

struct lock ledger_lock;
static struct table owners_by_key;
static struct owner *owners;
static int64_t pinned;

struct owner *find_owner(struct card *card, enum memory memory, ref site, struct maker maker) {
  struct owner_record record = {.card = card->ordinal, .line = maker.line, .memory = memory, .pooled = maker.framework, .site = site, .library = maker.name};
  uint64_t key = hash_bytes(&record, offsetof(struct owner_record, at));
  struct owner *owner = table_get(&owners_by_key, key);
  if (owner || !(owner = calloc(1, sizeof *owner))) return owner;
  owner->record = append(OWNER, &record, sizeof record, site ? NAME : ESSENTIAL, &owner->reference);
  if (!owner->record) {
    free(owner);
    return site ? find_owner(card, memory, 0, maker) : NULL;
  }
  owner->framework = memory == DEVICE ? maker.framework : NO_FRAMEWORK;
  owner->next = owners;
  table_put(&owners_by_key, key, owners = owner);
  return owner;
}

void book(struct card *card, struct owner *owner, int64_t bytes, int count) {
  struct owner_record *record = owner->record;
  record->at[NOW].bytes += bytes;
  record->at[NOW].count += count;
  if (record->memory == PINNED || record->memory == REGISTERED) pinned += bytes;
  if (record->memory != DEVICE) return;
  card->lines[record->line] += bytes;
  if (!owner->framework) return;
  // Until the framework says more, what it takes is in use, and what it gives back was not.
  struct framework_pool *pool = &card->frameworks[owner->framework];
  pool->bytes += bytes;
  pool->cached = MAX(pool->cached + MIN(bytes, 0), 0);
  pool->releasable = MAX(pool->releasable + MIN(bytes, 0), 0);
  pool->plans = MIN(pool->plans, pool->bytes - pool->cached);
}

static int64_t sum_of(const int64_t *lines, enum line end) {
  int64_t sum = 0;
  for (enum line line = 0; line < end; line++) sum += lines[line];
  return sum;
}

int64_t held_by_books(const struct card *card) { return sum_of(card->lines, LINES); }

int64_t allocated(const struct card *card) { return sum_of(card->lines, CONTEXT) + card->promised; }

static struct ledger ledger_of(const struct card *card) {
  struct ledger ledger = {.time = now(), .pinned = pinned, .releasable = card->pools_releasable};
  memcpy(ledger.lines, card->lines, sizeof ledger.lines);
  for (const struct framework_pool *pool = card->frameworks; pool < card->frameworks + FRAMEWORKS; pool++) {
    ledger.lines[LIVE] -= pool->cached + pool->plans;
    ledger.lines[CACHED] += pool->cached;
    ledger.lines[PLANS] += pool->plans;
    ledger.releasable += pool->releasable;
  }
  return ledger;
}

void keep_moment(struct card *card, enum moment moment) {
  card->entry->at[moment] = ledger_of(card);
  for (struct owner *owner = owners; owner; owner = owner->next) {
    struct holding *at = owner->record->at;
    // A store would make the system write the page again.
    if (owner->record->card == card->ordinal && memcmp(&at[moment], &at[NOW], sizeof *at) != 0) at[moment] = at[NOW];
  }
}

void keep_failure(struct card *card, int64_t bytes, ref site, enum refuser refuser) {
  card->entry->failures++;
  card->entry->failed_bytes = bytes;
  card->entry->failed_site = site;
  card->entry->refuser = refuser;
  card->failure_sampled = false;
  keep_moment(card, FAILURE);
}

static void log_sample(const struct card *card, struct ledger ledger) {
  static int64_t logged_at[MOST_CARDS];
  // Past the limit, one a second goes on for a day.
  if (header->dropped && ledger.time - logged_at[card->ordinal] < SECOND) return;
  logged_at[card->ordinal] = ledger.time;
  struct ledger_record record = {.card = card->ordinal, .ledger = ledger};
  append(LEDGER, &record, sizeof record, SAMPLE, NULL);
}

void publish(struct card *card, bool sampled) {
  struct ledger ledger = ledger_of(card), *at = card->entry->at;
  int64_t held = sum_of(ledger.lines, LINES);
  bool changed = memcmp(ledger.lines, at[NOW].lines, sizeof ledger - sizeof ledger.time) != 0;
  if (changed) at[NOW] = ledger;
  if (changed && settings.tracing) log_sample(card, ledger);

  // What a framework has just taken counts as live only until it says more.
  bool pooled = card->frameworks[PYTORCH].bytes || card->frameworks[CUPY].bytes || card->frameworks[JAX].bytes;
  if (sampled || !pooled) card->entry->most_live = MAX(card->entry->most_live, ledger.lines[LIVE]);
  bool fuller = ledger.lines[LIVE] > at[PEAK].lines[LIVE], first_sample = sampled && !card->peak_sampled;
  if (held > card->most_held || (held + PEAK_TOLERANCE >= card->most_held && (fuller || first_sample))) {
    card->most_held = MAX(card->most_held, held);
    card->peak_sampled = sampled;
    keep_moment(card, PEAK);
  }
  if (!sampled || card->failure_sampled || !at[FAILURE].time) return;
  card->failure_sampled = true;
  int64_t failed_at = at[FAILURE].time;
  if (held == sum_of(at[FAILURE].lines, LINES)) keep_moment(card, FAILURE);
  at[FAILURE].time = failed_at;
}
