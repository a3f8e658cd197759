// Writes the log. No record crosses from one mapped part of the file into the next, so each keeps its address.
#include "watch.h"

#include <stdarg.h>

enum { PART_BYTES = 256 * KiB, LONGEST_TEXT = 4096 };
/** What each priority may use beyond the limit for events. */
static const int64_t ALLOWANCE[] = {[EVENT] = 0, [SAMPLE] = 8 * MiB, [NAME] = 24 * MiB, [ESSENTIAL] = 1024 * MiB};

struct header *_Atomic header;
static struct lock lock;
static char path[4096];
static int64_t started_at;
static char *part;
static int64_t part_start, length;
/** Each is the hash of a record that was interned, and its reference. */
static struct table interned;

int64_t now(void) { return monotonic_time() - started_at; }

static char *new_part(int64_t start) {
  char *mapped = header && header->cut ? NULL : map_file(path, start, PART_BYTES);
  if (mapped) return mapped;
  // A budget needs the books, whether or not anyone can read them.
  char *unmapped = calloc(1, PART_BYTES);
  if (unmapped) (header ? header : (struct header *)unmapped)->cut = true;
  return unmapped;
}

static void *append_locked(enum record_type type, const void *record, size_t bytes, enum priority priority, ref *reference) {
  int64_t size = ROUND_UP(bytes, 8);
  if (priority == EVENT && (header->cut || length + size > settings.log_limit)) {
    header->dropped++;
    return NULL;
  }
  if (length + size > settings.log_limit + ALLOWANCE[priority]) return NULL;
  int64_t left = part_start + PART_BYTES - length;
  if (size > left) {
    char *next = new_part(length + left);
    if (!next) return NULL;
    if (left) *(struct record *)(part + PART_BYTES - left) = (struct record){PADDING, left / 8};
    part = next;
    part_start = length += left;
  }
  struct record *stored = memcpy(part + (length - part_start), record, bytes);
  *stored = (struct record){type, size / 8};
  if (reference) *reference = length;
  length += size;
  if (!header->cut) atomic_store_explicit(&header->length, length, memory_order_release);
  return stored;
}

void *append(enum record_type type, const void *record, size_t bytes, enum priority priority, ref *reference) {
  HOLD(&lock);
  return append_locked(type, record, bytes, priority, reference);
}

ref intern(enum record_type type, const void *record, size_t bytes) {
  uint64_t key = hash_bytes(record, bytes) + type;
  HOLD(&lock);
  ref reference = (uintptr_t)table_get(&interned, key);
  if (!reference && append_locked(type, record, bytes, NAME, &reference)) table_put(&interned, key, (void *)(uintptr_t)reference);
  return reference;
}

static ref text_of(const char *bytes, size_t length) {
  _Alignas(struct text_record) char room[sizeof(struct text_record) + LONGEST_TEXT];
  struct text_record *record = (struct text_record *)room;
  *record = (struct text_record){.length = MIN(length, LONGEST_TEXT)};
  memcpy(record->bytes, bytes, record->length);
  return intern(TEXT, record, sizeof *record + record->length);
}

ref text(const char *string) { return string && *string ? text_of(string, strlen(string)) : 0; }

/** Notes from before there is a log, each ending in a zero byte. */
static char early_notes[2048];
static size_t early_length;

static void log_note(const char *line) {
  struct note_record record = {.text = text(line)};
  intern(NOTE, &record, sizeof record);
}

void note(const char *format, ...) {
  char line[400];
  va_list values;
  va_start(values, format);
  vsnprintf(line, sizeof line, format, values);
  va_end(values);
  acquire(&lock);
  bool early = !header;
  size_t bytes = strlen(line) + 1;
  if (early && early_length + bytes <= sizeof early_notes) memcpy(early_notes + (early_length += bytes) - bytes, line, bytes);
  release(&lock);
  if (!early) log_note(line);
}

static const char *rank_in_job(void) {
  static const char *const NAMES[] = {"RANK", "OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "SLURM_PROCID"};
  const char *rank = NULL;
  for (size_t index = 0; !rank && index < COUNT(NAMES); index++) rank = read_variable(NAMES[index]);
  return rank;
}

bool open_log(void) {
  char host[256] = "", command[LONGEST_TEXT];
  name_host(host, sizeof host - 1);
  int64_t epoch = calendar_time() / MICROSECOND;
  // A time of 0 means never.
  started_at = monotonic_time() - 1;
  // One process id can have several logs, by exec or on other hosts.
  snprintf(path, sizeof path, "%s%u-%llx.pinlane", settings.log_prefix, process_id(), (unsigned long long)(epoch ^ hash_bytes(host, sizeof host) << 32));
  if (!create_file(path)) *path = 0;
  if (!(part = new_part(0))) return false;
  struct header *opened = (struct header *)part;
  opened->version = LOG_VERSION;
  opened->length = opened->header_bytes = length = sizeof *opened;
  opened->pid = process_id();
  opened->epoch = epoch;
  opened->tracing = settings.tracing;
  opened->budget = settings.budget;
  memcpy(opened->magic, "pinlane", sizeof opened->magic);
  acquire(&lock);
  header = opened;
  release(&lock);
  opened->command = text_of(command, read_command(command, sizeof command));
  opened->host = text(host);
  opened->rank = text(rank_in_job());
  for (size_t at = 0; at < early_length; at += strlen(early_notes + at) + 1) log_note(early_notes + at);
  return true;
}
