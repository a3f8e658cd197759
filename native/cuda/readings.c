// The driver's own figure for what the process holds on a card. NVML has it, and is slow, so it is asked only when the
// card's free memory has not moved as the books have.
#include "watch.h"

enum { MOST_PROCESSES = 256, UNKNOWN = -1 };
/** Readings that can be left out take this much, and then this share of the time. */
enum { FREE_TIME = 50 * MILLISECOND, SHARE_OF_TIME = 100 };

/** Windows' display driver model pages memory out in place of refusing it. NVML then has no figure for a process. */
enum { MAY_PAGE = BY_SYSTEM(false, true) };

struct presence {
  int64_t used;
  unsigned count;
  struct nvml_process processes[MOST_PROCESSES];
};

static struct {
  NVML_CALLS(CALL_MEMBER)
} nvml;

static void *nvml_card(const struct card *card) {
  static const char *const SYMBOLS[] = {NVML_CALLS(CALL_SYMBOL)};
  const char *chosen = read_variable("PINLANE_NVML_LIBRARY");
  void *library = open_library(chosen && *chosen ? chosen : BY_SYSTEM("libnvidia-ml.so.1", "nvml.dll")), *handle = NULL;
  if (!bind_calls(library, &nvml, SYMBOLS, COUNT(SYMBOLS)) || nvml.nvmlInit() != SUCCESS) return NULL;
  return nvml.nvmlDeviceGetHandleByPciBusId(card->entry->bus_id, &handle) == SUCCESS ? handle : NULL;
}

static bool list_processes(const struct card *card, struct presence *presence) {
  presence->count = MOST_PROCESSES;
  bool listed = card->nvml && nvml.nvmlDeviceGetComputeRunningProcesses(card->nvml, &presence->count, presence->processes) == SUCCESS;
  if (!listed) presence->count = 0;
  return listed;
}

static struct nvml_memory memory_of_card(const struct card *card) {
  struct nvml_memory memory;
  bool told = card->nvml && nvml.nvmlDeviceGetMemoryInfo(card->nvml, &memory) == SUCCESS;
  return told ? memory : (struct nvml_memory){.total = card->entry->total, .used = UNKNOWN};
}

static int64_t used_of_card(const struct card *card) { return memory_of_card(card).used; }

static const struct nvml_process *process_in(const struct presence *presence, unsigned pid) {
  for (unsigned index = 0; presence && index < presence->count; index++) {
    if (presence->processes[index].pid == pid) return &presence->processes[index];
  }
  return NULL;
}

struct presence *before_first_context(struct card *card) {
  struct presence *presence = malloc(sizeof *presence);
  if (!card->nvml) card->nvml = nvml_card(card);
  if (!presence) return NULL;
  list_processes(card, presence);
  presence->used = used_of_card(card);
  return presence;
}

/** In a container NVML has the host's process ids, and ours is then the one that has just come. */
static const struct nvml_process *own_process(const struct presence *before, const struct presence *after) {
  const struct nvml_process *newcomer = NULL;
  unsigned newcomers = 0;
  for (const struct nvml_process *process = after->processes; process < after->processes + after->count; process++) {
    if (process_in(before, process->pid)) continue;
    if (process->pid == process_id()) return process;
    newcomer = process;
    newcomers++;
  }
  return newcomers == 1 ? newcomer : process_in(after, process_id());
}

void find_own_figure(struct card *card, struct presence *before) {
  struct presence after;
  if (!card->nvml) card->nvml = nvml_card(card);
  list_processes(card, &after);
  const struct nvml_process *own = own_process(before, &after);
  struct nvml_memory memory = MAY_PAGE ? memory_of_card(card) : (struct nvml_memory){0};
  HOLD(&ledger_lock);
  if (own && own->bytes != UINT64_MAX) {
    card->entry->driver_pid = own->pid;
    card->entry->figure = PROCESS_FIGURE;
  } else if (before && before->used != UNKNOWN) {
    card->used_by_others = before->used - held_by_books(card);
    card->entry->figure = MAY_PAGE ? PAGED_FIGURE : CARD_FIGURE;
  }
  if (card->entry->figure != PROCESS_FIGURE) card->size = memory.total;
  card->room = card->size - MAX(card->used_by_others, 0);
  card->last_free = UNKNOWN;
  card->loaded = true;
  card->generation++;
  free(before);
}

static int64_t figure_of_nvml(const struct card *card) {
  if (card->entry->figure == CARD_FIGURE) {
    int64_t used = used_of_card(card);
    return used == UNKNOWN ? UNKNOWN : MAX(used - card->used_by_others, 0);
  }
  struct presence presence;
  if (!list_processes(card, &presence)) return UNKNOWN;
  const struct nvml_process *own = process_in(&presence, card->entry->driver_pid);
  return own ? (int64_t)own->bytes : 0;
}

static int64_t free_on(const struct card *card) {
  size_t available, total;
  int ordinal;
  SPARE_CAPTURES;
  bool is_current = driver.cuCtxGetDevice(&ordinal) == SUCCESS && ordinal == card->ordinal;
  return is_current && driver.cuMemGetInfo(&available, &total) == SUCCESS ? (int64_t)available : UNKNOWN;
}

/**
 * Entered and left with the lock. The card's use moves with every window on the screen, and lacks what is paged out, so
 * only its change across a load is taken for ours.
 */
static void read_paged_card(struct card *card, enum line line, enum urgency urgency) {
  uint64_t generation = card->generation;
  release(&ledger_lock);
  int64_t used = used_of_card(card);
  acquire(&ledger_lock);
  if (used == UNKNOWN || generation != card->generation) return;
  if (card->loaded || card->loading) line = CONTEXT;
  int64_t change = used - card->used_by_others - held_by_books(card);
  // Such a reading follows the end of a context, whose blocks need not all have been on the card.
  if (urgency == FROM_NVML) change = MIN(change, 0);
  if (line != UNEXPLAINED) card->lines[line] = MAX(card->lines[line] + change, 0);
  card->used_by_others = used - held_by_books(card);
  int64_t room = card->size - MAX(card->used_by_others, 0);
  // On a full card, the others may only seem to need less because they have been paged out.
  card->room = used > card->size - card->size / 10 ? MIN(card->room, room) : room;
  card->loaded = false;
  card->generation++;
}

static void keep_excess(const struct card *card) {
  struct excess *excess = &header->excess[card->ordinal];
  excess->now = MAX(held_by_books(card) - card->room, 0);
  excess->most = MAX(excess->most, excess->now);
}

/** Entered and left with the lock, which it lets go of in between. */
static void read_figure(struct card *card, enum line line, enum urgency urgency) {
  uint64_t generation = card->generation;
  int64_t expected = held_by_books(card), last_free = card->last_free, last_held = card->last_held;
  release(&ledger_lock);
  int64_t available = free_on(card);
  int64_t held = available == UNKNOWN || last_free == UNKNOWN ? UNKNOWN : last_held + last_free - available;
  if (card->entry->figure != NO_FIGURE && (held != expected || urgency == FROM_NVML)) held = figure_of_nvml(card);
  // Without NVML only changes can be seen.
  else if (held == UNKNOWN && available != UNKNOWN) held = expected;
  acquire(&ledger_lock);
  if (held == UNKNOWN || generation != card->generation) return;
  if (card->loaded || card->loading) line = CONTEXT;
  // Without a figure of our own, a change that we did not bring about is more likely another program's.
  if (line == UNEXPLAINED && card->entry->figure == NO_FIGURE) held = expected;
  card->lines[line] += held - expected;
  // With its last context, all that was ever put down to the process is gone.
  if (!held) card->lines[CONTEXT] = card->lines[PINLANE] = card->lines[UNEXPLAINED] = 0;
  card->loaded = false;
  card->last_free = available;
  card->last_held = held;
  card->generation++;
}

void take_reading(struct card *card, enum line line, enum urgency urgency) {
  static int64_t spent;
  int64_t start = now();
  HOLD(&ledger_lock);
  bool affordable = urgency != IF_CHEAP || spent < FREE_TIME + start / SHARE_OF_TIME;
  // While another thread allocates, the driver's figure is ahead of the books or behind them.
  if (card->welcomed && !card->changing && !ending && affordable) {
    (MAY_PAGE && card->entry->figure == PAGED_FIGURE ? read_paged_card : read_figure)(card, line, urgency);
    if (urgency == IF_CHEAP) spent += now() - start;
  }
  if (card->size) keep_excess(card);
  publish(card, false);
}

void begin_load(struct card *card) {
  if (!card) return;
  take_reading(card, UNEXPLAINED, ALWAYS);
  HOLD(&ledger_lock);
  card->loading++;
  card->generation++;
}

void end_load(struct card *card) {
  if (!card) return;
  acquire(&ledger_lock);
  card->loading--;
  card->loaded = true;
  card->generation++;
  release(&ledger_lock);
  take_reading(card, CONTEXT, ALWAYS);
}
