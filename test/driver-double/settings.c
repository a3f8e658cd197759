// The machine that the double pretends to be. Settings are lines of `name=value`, from a test or from PINLANE_DOUBLE.
#include "double.h"

struct settings settings;

static const struct {
  const char *name;
  int64_t *value, initial;
} NUMBERS[] = {
    {"devices", &settings.devices, 1},
    {"memory", &settings.memory, 8000000000},
    {"contextCost", &settings.context_cost, 100 << 20},
    {"otherProcess", &settings.other_process, 0},
    {"pinnedCap", &settings.pinned_cap, INT64_MAX},
    {"driverVersion", &settings.driver_version, CUDA_VERSION},
    {"computeCapability", &settings.compute_capability, COMPUTE_CAPABILITY},
    {"lateQueries", &settings.late_queries, 2},
    {"virtualMemory", &settings.virtual_memory, true},
    {"pageableAccess", &settings.pageable_access, false},
    {"peer", &settings.peer, PEER_WORKS},
    {"pidOffset", &settings.pid_offset, 0},
    {"wddm", &settings.wddm, false},
    {"garbles", &settings.garbles, false},
    {"held", &settings.held, false},
    {"verbose", &settings.verbose, false},
};

static bool apply(char *line) {
  const char *name = strtok_r(line, "=", &line);
  if (!name || !*line) return false;
  if (!strcmp(name, "fail")) return plan_failure(line), true;
  for (size_t i = 0; i < COUNT(NUMBERS); i++) {
    if (strcmp(name, NUMBERS[i].name)) continue;
    double value = strtod(line, NULL);
    if (!(value >= 0) || (NUMBERS[i].value == &settings.devices && value > MAX_DEVICES)) return false;
    *NUMBERS[i].value = value < 0x1p63 ? (int64_t)value : INT64_MAX;
    return true;
  }
  return false;
}

CONTROL bool double_configure(const char *text) {
  LOCK;
  char *copy = strdup(text), *rest = copy;
  bool understood = true;
  for (char *line; (line = strtok_r(rest, "\n", &rest));) understood &= apply(line);
  free(copy);
  return understood;
}

void reset_settings(void) {
  for (size_t i = 0; i < COUNT(NUMBERS); i++) *NUMBERS[i].value = NUMBERS[i].initial;
}

__attribute__((constructor)) static void read_environment(void) {
  reset_settings();
  const char *text = getenv("PINLANE_DOUBLE");
  if (text && !double_configure(text)) violation("PINLANE_DOUBLE has a bad setting");
}
