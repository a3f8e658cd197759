// The user's line of Python, read from the interpreter's frames. Frameworks let go of the GIL around driver calls, and
// taking it here could deadlock, so this runs no Python and follows no pointer that it has not checked.
#include "watch.h"

enum { MOST_FRAMES = 128, CACHE_BITS = 12, LONGEST_PATH = 1024, LONGEST_TABLE = 4 * MiB, NONE = -1 };
/** Offsets that are the same in every version. */
enum { OBJECT_TYPE = 8, OBJECT_LENGTH = 16, BYTES_DATA = 32, STRING_STATE = 32, FRAME_BYTES = 104, CODE_BYTES = 152 };

static struct layout {
  /** In a thread's state, and where that points to a C frame, in that. */
  int current_frame, in_c_frame;
  int previous, code, instruction;
  int file, table, first_line, instructions;
  int ascii_data, other_data;
} layout;

static const struct layout FIXED_LAYOUTS[] = {
    [10] = {24, NONE, 24, 32, 96, 104, 120, 40, NONE, 48, 72},
    [11] = {56, 8, 48, 32, 56, 112, 136, 72, 184, 48, 72},
    [12] = {56, 0, 8, 0, 56, 112, 136, 68, 192, 40, 56},
};

/** Later versions publish their offsets. These are the words of `_Py_DebugOffsets` that have them. */
static const struct layout PUBLISHED_LAYOUTS[] = {
    [13] = {23, NONE, 29, 30, 31, 35, 38, 39, 43, 40, 56},
    [14] = {26, NONE, 32, 33, 34, 40, 43, 44, 48, 40, 56},
};

static void *(*state_of_this_thread)(void);
static int (*is_initialized)(void);
static void *code_type;
static _Atomic int minor = NONE;
static _Atomic bool readable;
/** On Windows the standard library lies in `Lib` beside the interpreter, and no part of its path says what it is. */
static char home[LONGEST_PATH];
/** Threads that run none of the user's Python, such as PyTorch's for `backward`, work for the last that did, or the first. */
static void *_Atomic last_state, *_Atomic first_state;

static bool find_layout(int version) {
  if (version >= 10 && version <= 12) return layout = FIXED_LAYOUTS[version], true;
  const uint64_t *words = find_symbol(NULL, "_PyRuntime");
  bool free_threaded = words && words[2];
  if (version < 13 || version > 14 || !words || memcmp(words, "xdebugpy", 8) != 0 || free_threaded) return false;
  struct layout at = PUBLISHED_LAYOUTS[version];
  layout = (struct layout){words[at.current_frame], NONE, words[at.previous], words[at.code], words[at.instruction], words[at.file],
                           words[at.table], words[at.first_line], words[at.instructions], at.ascii_data, at.other_data};
  return MAX(layout.instruction, MAX(layout.previous, layout.code)) + 8 <= FRAME_BYTES && MAX(layout.table, layout.file) + 8 <= CODE_BYTES;
}

int python_minor(void) {
  if (minor != NONE) return minor;
  const char *(*version)(void) = find_symbol(NULL, "Py_GetVersion");
  is_initialized = find_symbol(NULL, "Py_IsInitialized");
  state_of_this_thread = find_symbol(NULL, "PyGILState_GetThisThreadState");
  code_type = find_symbol(NULL, "PyCode_Type");
  bool runs = version && is_initialized && state_of_this_thread && is_initialized() && *version() == '3';
  int found = runs ? strtol(version() + 2, NULL, 10) : 0;
  struct code_place interpreter;
  if (BY_SYSTEM(false, runs) && locate_code(version, &interpreter)) memcpy(home, interpreter.path, strrchr(interpreter.path, '/') - interpreter.path);
  if (runs && !(readable = find_layout(found))) note("Lines are shown for Python 3.10 to 3.14 with the GIL, and this is another.");
  return minor = found;
}

/** This thread's frames stand still while it is here. Another's may go at any moment. */
static bool peek(void *to, const void *from, size_t bytes, bool own) {
  return from && (own ? memcpy(to, from, bytes) != NULL : copy_if_readable(to, from, bytes));
}

#define FIELD(type, bytes, offset) (*(type *)((bytes) + (offset)))

static void read_string(char *utf8, const char *string, bool own) {
  _Alignas(8) char head[STRING_STATE + 4];
  uint32_t units[LONGEST_PATH];
  *utf8 = 0;
  if (!peek(head, string, sizeof head, own)) return;
  unsigned state = FIELD(unsigned, head, STRING_STATE), width = state >> 2 & 7;
  bool compact = state >> 5 & 1, ascii = state >> 6 & 1;
  size_t length = MIN(FIELD(size_t, head, OBJECT_LENGTH), LONGEST_PATH);
  if (!compact || width > 4 || !peek(units, string + (ascii ? layout.ascii_data : layout.other_data), length * width, own)) return;
  for (size_t index = 0; index < length; index++) {
    uint32_t point = width == 1 ? ((uint8_t *)units)[index] : width == 2 ? ((uint16_t *)units)[index] : units[index];
    int more = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    *utf8++ = more ? 0xff80 >> more | point >> 6 * more : point;
    while (more--) *utf8++ = 0x80 | (point >> 6 * more & 0x3f);
  }
  *utf8 = 0;
}

/** Python 3.10 has pairs: so many bytes of code, so many lines on. */
static int lines_on_by_pairs(const uint8_t *at, const uint8_t *end, int64_t unit) {
  int lines = 0;
  for (int64_t reached = 0; at + 1 < end && reached <= 2 * unit; at += 2) {
    reached += at[0];
    if ((int8_t)at[1] != INT8_MIN) lines += (int8_t)at[1];
  }
  return lines;
}

/** Later versions have entries whose first byte gives their form and the units that they cover. */
static int lines_on_by_entries(const uint8_t *at, const uint8_t *end, int64_t unit) {
  enum { ONE_LINE = 10, NO_COLUMNS = 13, LONG_FORM = 14 };
  int lines = 0;
  for (int64_t reached = 0; at < end && reached <= unit;) {
    int form = *at >> 3 & 15;
    reached += (*at++ & 7) + 1;
    if (form >= ONE_LINE && form < NO_COLUMNS) lines += form - ONE_LINE;
    unsigned value = 0;
    for (int shift = 0, more = form == NO_COLUMNS || form == LONG_FORM; more && at < end && shift < 32; shift += 6) {
      value |= (*at & 63u) << shift;
      more = *at++ & 64;
    }
    lines += value & 1 ? -(int)(value >> 1) : (int)(value >> 1);
    while (at < end && !(*at & 128)) at++;
  }
  return lines;
}

static int lines_on(const char *table, int64_t unit, bool own) {
  size_t length = 0;
  if (!peek(&length, table + OBJECT_LENGTH, sizeof length, own) || length > LONGEST_TABLE) return 0;
  uint8_t *bytes = malloc(length + 1);
  bool read = bytes && peek(bytes, table + BYTES_DATA, length, own);
  int lines = !read ? 0 : (minor == 10 ? lines_on_by_pairs : lines_on_by_entries)(bytes, bytes + length, unit);
  free(bytes);
  return lines;
}

/** A thread that Python itself started has a frame of `threading`, and works for no other. */
enum closeness { MACHINERY = 1, THREADING, OTHER_PACKAGE, USERS };

static bool is_in_standard_library(const char *file) {
#ifdef _WIN32
  return *home && _strnicmp(file, home, strlen(home)) == 0 && _strnicmp(file + strlen(home), "/lib/", strlen("/lib/")) == 0;
#else
  return strstr(file, "/lib/python3") || strstr(file, "/lib64/python3");
#endif
}

static enum closeness closeness_of(const char *file) {
  static const char *const FRAMEWORK_FOLDERS[] = {"torch/", "cupy/", "cupyx/", "jax/", "jaxlib/", "numpy/", "numba", "triton/"};
  const char *package = strstr(file, "-packages/");
  for (size_t index = 0; package && index < COUNT(FRAMEWORK_FOLDERS); index++) {
    if (strncmp(package + strlen("-packages/"), FRAMEWORK_FOLDERS[index], strlen(FRAMEWORK_FOLDERS[index])) == 0) return MACHINERY;
  }
  if (package || strcmp(file, "<string>") == 0 || strcmp(file, "<stdin>") == 0) return OTHER_PACKAGE;
  if (strstr(file, "/threading.py")) return THREADING;
  bool generated = *file == '<' || strstr(file, "/torchinductor_");
  return generated || !*file || is_in_standard_library(file) ? MACHINERY : USERS;
}

struct place {
  /** A code object's address can come again, but hardly with all of these. */
  struct {
    const char *code, *file, *table;
    int64_t first_line, unit;
  } key;
  ref site;
  enum closeness closeness;
};

static void resolve(struct place *place, bool own) {
  static struct lock lock;
  static struct place cache[1 << CACHE_BITS];
  struct place *cached = &cache[slot_of((uintptr_t)place->key.code + place->key.unit, CACHE_BITS)];
  HOLD(&lock);
  if (memcmp(&cached->key, &place->key, sizeof place->key) != 0) {
    static char file[4 * LONGEST_PATH + 1];
    read_string(file, place->key.file, own);
    use_slashes(file);
    struct python_line_record line = {.file = text(file), .line = place->key.first_line + lines_on(place->key.table, place->key.unit, own)};
    *cached = (struct place){place->key, *file ? intern(PYTHON_LINE, &line, sizeof line) : 0, closeness_of(file)};
  }
  *place = *cached;
}

/** The innermost of the frames that are closest to the user. */
static struct place walk(const char *state, bool own) {
  const char *next = NULL;
  struct place best = {0};
  if (!peek(&next, state + layout.current_frame, sizeof next, own)) return best;
  if (layout.in_c_frame != NONE && (!next || !peek(&next, next + layout.in_c_frame, sizeof next, own))) return best;
  _Alignas(8) char frame[FRAME_BYTES], code[CODE_BYTES];
  size_t frame_bytes = MAX(layout.instruction, MAX(layout.previous, layout.code)) + 8;
  for (int depth = 0; depth < MOST_FRAMES && best.closeness != USERS && peek(frame, next, frame_bytes, own); depth++) {
    next = FIELD(char *, frame, layout.previous);
    // From 3.14 on the low bits are a tag, and a frame that enters from C has None here.
    const char *object = (char *)(FIELD(uintptr_t, frame, layout.code) & ~(uintptr_t)7);
    if (!peek(code, object, OBJECT_LENGTH, own) || FIELD(void *, code, OBJECT_TYPE) != code_type || !peek(code, object, sizeof code, own)) continue;
    int64_t unit = minor == 10 ? FIELD(int, frame, layout.instruction) : (FIELD(char *, frame, layout.instruction) - object - layout.instructions) / 2;
    struct place place = {.key = {object, FIELD(char *, code, layout.file), FIELD(char *, code, layout.table), FIELD(int, code, layout.first_line), unit}};
    resolve(&place, own);
    // The library's line says more than that of `threading`.
    if (place.closeness == THREADING && best.site) place.site = best.site;
    if (place.closeness > best.closeness) best = place;
  }
  return best;
}

ref python_site(bool hurried) {
  static THREAD_LOCAL int64_t borrowed_at;
  static THREAD_LOCAL ref borrowed;
  if (!readable || !is_initialized()) return 0;
  void *state = state_of_this_thread();
  struct place own = state ? walk(state, true) : (struct place){0};
  if (own.closeness > THREADING && last_state != state) last_state = state;
  if (own.closeness > THREADING && !first_state) first_state = state;
  if (own.closeness > MACHINERY || !first_state) return own.site;
  if (!hurried || now() - borrowed_at >= 200 * MICROSECOND) {
    struct place place = walk(last_state, false);
    if (place.closeness <= THREADING) place = walk(first_state, false);
    borrowed = place.closeness > THREADING ? place.site : 0;
    borrowed_at = now();
  }
  return borrowed ? borrowed : own.site;
}
