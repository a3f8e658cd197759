// Loads, stores and atomic updates. Every lane's address is checked before any is used.
#include "machine.h"

enum { WINDOW_SHIFT = 16, WINDOWS = 512 };

/** Addresses that an access may use, and where they lie on the host. */
struct area {
  struct window window;
  intptr_t to_host;
  enum space space;
};

static struct window recent[2][WINDOWS];

void forget_windows(void) { memset(recent, 0, sizeof recent); }

static inline bool holds(struct window window, uintptr_t address, size_t bytes) {
  return address >= window.start && address < window.end && bytes <= window.end - address;
}

static char *memory_of(const struct variable *variable) {
  switch (variable->space) {
    case SHARED: return machine.shared + variable->offset;
    case LOCAL: return machine.local + variable->offset;
    case PARAMETER: return machine.launch->parameters + variable->offset;
    default: return variable->data;
  }
}

/** These say why an access is illegal, or return null and give the area around it. */
static const char *find_variable(const struct step *step, uint64_t address, size_t bytes, struct area *area) {
  uint64_t tag = step->space <= GLOBAL ? VARIABLE_TAG : 0, index = ((address - tag) >> VARIABLE_SHIFT) - 1;
  if (index >= (uint64_t)machine.program->variable_count) return "is outside every variable";
  const struct variable *variable = &machine.program->variables[index];
  if (step->space != GENERIC && step->space != variable->space) return "is in another state space";
  uint64_t start = tag + variable->address, size = variable->dynamic ? machine.launch->dynamic_shared_bytes : variable->bytes;
  *area = (struct area){{start, start + size}, (uintptr_t)memory_of(variable) - start, variable->space};
  if (!holds(area->window, address, bytes)) return "is outside its variable";
  return step->action != LOAD && variable->space >= CONSTANT ? "can only be read" : NULL;
}

static inline const char *find_area(const struct step *step, uint64_t address, size_t bytes, struct area *area) {
  if (step->space > GLOBAL || address / VARIABLE_TAG == 1) return find_variable(step, address, bytes, area);
  bool writing = step->action != LOAD;
  struct window *window = &recent[writing][(address >> WINDOW_SHIFT) % WINDOWS];
  const struct launch *launch = machine.launch;
  const char *reason = holds(*window, address, bytes) ? NULL : launch->open_window(launch->owner, address, bytes, writing, window);
  *area = (struct area){*window, 0, GLOBAL};
  return reason;
}

/** Returns the lanes that reach shared memory. */
static lanes locate_each(const struct warp *warp, const struct step *step, lanes active, const uint64_t *addresses, char **places) {
  size_t bytes = step->elements * step->type.bytes;
  const char *verb = step->action == LOAD ? "reads" : "writes";
  struct area area = {0};
  lanes in_shared = 0;
  EACH_OF(active) {
    uint64_t address = addresses[lane];
    if (address & (bytes - 1)) fault(MISALIGNED, warp, lane, step, "%s %zu bytes at the misaligned address %#lx", verb, bytes, address);
    const char *reason = holds(area.window, address, bytes) ? NULL : find_area(step, address, bytes, &area);
    if (reason) fault(BAD_ADDRESS, warp, lane, step, "%s %zu bytes at %#lx, which %s", verb, bytes, address, reason);
    places[lane] = (char *)(address + area.to_host);
    if (area.space == LOCAL) places[lane] += (size_t)(warp->number * LANES + lane) * machine.program->local_bytes;
    in_shared |= (lanes)(area.space == SHARED) << lane;
  }
  return in_shared;
}

/** Finds each lane's place on the host. An idle lane's can be read, but means nothing. */
static void locate(const struct warp *warp, const struct step *step, lanes active, char *places[LANES]) {
  const void *bases = row_of(warp, step->operands[ADDRESS]);
  uint64_t addresses[LANES], bytes = step->elements * step->type.bytes;
  if (step->operands[ADDRESS].cell_bytes == 8) EACH_LANE addresses[lane] = ((const uint64_t *)bases)[lane] + step->offset;
  else EACH_LANE addresses[lane] = ((const uint32_t *)bases)[lane] + step->offset;
  int leader = __builtin_ctz(active);
  uint64_t first = addresses[leader];
  if (active != ALL_LANES) EACH_LANE addresses[lane] = active >> lane & 1 ? addresses[lane] : first;

  // Most often one area holds them all.
  struct area area;
  if (!find_area(step, first, bytes, &area) && area.space != LOCAL) {
    uint64_t last = area.window.end - bytes, outside = 0, low_bits = 0;
    EACH_LANE {
      outside |= (addresses[lane] - area.window.start) | (last - addresses[lane]);
      low_bits |= addresses[lane];
      places[lane] = (char *)(addresses[lane] + area.to_host);
    }
    if (!(outside >> 63) && !(low_bits & (bytes - 1))) {
      if (area.space == SHARED) check_races(warp, step, active, places);
      return;
    }
  }
  lanes in_shared = locate_each(warp, step, active, addresses, places);
  EACH_OF(~active) places[lane] = places[leader];
  if (in_shared) check_races(warp, step, in_shared, places);
}

#define GATHER(T)                                                                                \
  if (result.cell_bytes == 8) EACH_LANE ((uint64_t *)row)[lane] = ((T *)places[lane])[element]; \
  else EACH_LANE ((uint32_t *)row)[lane] = ((T *)places[lane])[element];                        \
  break

void load(struct warp *warp, const struct step *step, lanes active) {
  char *places[LANES];
  _Alignas(64) uint64_t loaded[LANES];
  locate(warp, step, active, places);
  for (int element = 0; element < step->elements; element++) {
    struct operand result = step->operands[element];
    void *row = active == warp->live ? row_of(warp, result) : loaded;
    switch (step->type.kind == 's' ? -step->type.bytes : step->type.bytes) {
      case -1: GATHER(int8_t);
      case -2: GATHER(int16_t);
      case -4: GATHER(int32_t);
      case 1: GATHER(uint8_t);
      case 2: GATHER(uint16_t);
      case 4: GATHER(uint32_t);
      default: GATHER(uint64_t);
    }
    if (row == loaded) copy_lanes(row_of(warp, result), loaded, result.cell_bytes, active);
  }
}

#define SCATTER(T)                                                                        \
  EACH_OF(active) ((T *)places[lane])[element] = *(const T *)(row + lane * source.cell_bytes); \
  break

void store(struct warp *warp, const struct step *step, lanes active) {
  char *places[LANES];
  locate(warp, step, active, places);
  for (int element = 0; element < step->elements; element++) {
    struct operand source = step->operands[element];
    const char *row = row_of(warp, source);
    switch (step->type.bytes) {
      case 1: SCATTER(uint8_t);
      case 2: SCATTER(uint16_t);
      case 4: SCATTER(uint32_t);
      default: SCATTER(uint64_t);
    }
  }
}

void update_atomically(struct warp *warp, const struct step *step, lanes active) {
  char *places[LANES];
  _Alignas(64) char before[LANES * sizeof(uint64_t)] = {0}, after[sizeof before];
  int bytes = step->type.bytes;
  locate(warp, step, active, places);
  EACH_OF(active) {
    memcpy(before + lane * bytes, places[lane], bytes);
    step->compute(after, before, row_of(warp, step->operands[1]), row_of(warp, step->operands[2]), before);
    memcpy(places[lane], after + lane * bytes, bytes);
  }
  copy_lanes(row_of(warp, step->operands[0]), before, bytes, active);
}
