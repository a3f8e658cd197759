// The log of one process: a header, then records. The file is mapped, so what is stored here is in it at once, and a
// kill loses nothing. src/inspect/program/log-file.ts reads it, and later releases must too: fields are only ever
// added, at the end of a record or in a new kind of record. Times are nanoseconds since `epoch`.
#pragma once
#include <stdint.h>

enum { LOG_VERSION = 1, MOST_CARDS = 16 };

/** Where a record starts in the file, or 0 for none. */
typedef uint32_t ref;

enum line { LIVE, CACHED, PLANS, LIBRARIES, CONTEXT, PINLANE, UNEXPLAINED, LINES };
enum moment { NOW, PEAK, END, FAILURE, MOMENTS };
enum memory { NO_MEMORY, ORDINARY, PINNED, REGISTERED, MANAGED, DEVICE, PEER };
enum kind { ALLOCATE, FREE, COPY, KERNEL, WAIT, UPKEEP, UNTRACED };
/** Where the figure comes from that a card's lines add up to. Where the system pages memory out, only loads are measured. */
enum figure { NO_FIGURE, PROCESS_FIGURE, CARD_FIGURE, PAGED_FIGURE };
enum refuser { BY_DRIVER, BY_BUDGET, BY_FRAMEWORK };
enum device_times { NO_CUPTI, TIMED, CUPTI_REFUSED, CUPTI_YIELDED };

struct ledger {
  /** 0 while this moment has not come. */
  int64_t time;
  int64_t lines[LINES];
  /** The whole process's, on the host. */
  int64_t pinned;
  /** What emptying the caches would give back. */
  int64_t releasable;
};

struct card_entry {
  /** Empty for a card that the process has not used. */
  char bus_id[16];
  char name[64];
  int64_t total, figure, driver_pid;
  /** The most that has been in use, and the plans in a framework's cache, where it tells us. */
  int64_t most_live, cached_plans;
  int64_t failures, failed_bytes, failed_site, refuser;
  struct ledger at[MOMENTS];
};

struct header {
  char magic[8];
  uint32_t version, header_bytes;
  /** Where the last whole record ends. */
  _Atomic int64_t length;
  /** `epoch` is in microseconds since 1970. `ended` stays 0 unless the process exits in order. */
  int64_t pid, epoch, ended;
  int64_t tracing, device_times, budget;
  /** Events past the limit, and whether the file could not grow. */
  _Atomic int64_t dropped;
  int64_t cut;
  /** `time_alone` is an estimate, from samples of the driver's own copies. */
  struct {
    int64_t copies, bytes, time, time_alone;
  } carried;
  /** The command's words each end in a zero byte. */
  ref command, host, rank, language;
  struct card_entry cards[MOST_CARDS];
  /** By how much the process and all others want more of each card than it has, where the system lets them. */
  struct excess {
    int64_t now, most;
  } excess[MOST_CARDS];
};

enum record_type { PADDING, TEXT, NOTE, MODULE, FRAME, STACK, PYTHON_LINE, OWNER, BLOCK, CALL, WORK, LEDGER };

/** Starts every record. The size is in units of 8 bytes. */
struct record {
  uint16_t type, size;
};

struct text_record {
  struct record record;
  uint32_t length;
  char bytes[];
};

/** Something that the report must say it did not see, or did not do. */
struct note_record {
  struct record record;
  ref text;
};

struct module_record {
  struct record record;
  ref path;
  /** To tell whether the file is still the one that ran. */
  int64_t bytes, modified;
};

struct frame_record {
  struct record record;
  ref module, symbol;
  /** Of the return, as the module's file has it. */
  int64_t address;
};

/** A site is one of these, innermost frame first, or a line of Python. */
struct stack_record {
  struct record record;
  uint32_t count;
  ref frames[];
};

struct python_line_record {
  struct record record;
  ref file;
  uint32_t line;
};

/** All that one site has allocated through one library. It is kept up to date, however full the log is. */
struct owner_record {
  struct record record;
  uint8_t card, line, memory, pooled;
  ref site, library;
  struct holding {
    int64_t bytes, count;
  } at[MOMENTS];
};

struct block_record {
  struct record record;
  ref owner;
  /** `freed` is negative where the block went with its context. */
  int64_t bytes, made, freed;
};

enum { BLOCKING = 1, CAPTURED = 2 };

struct call_record {
  struct record record;
  uint8_t kind, card, from, to;
  /** `subject` is a kernel's name. */
  ref name, subject, site;
  uint32_t thread, correlation;
  uint16_t status, flags;
  int64_t start, end, bytes;
};

/** What a call made the device do, as CUPTI saw it. */
struct work_record {
  struct record record;
  uint8_t kind, card, from, to;
  ref name;
  uint32_t correlation, stream;
  uint16_t channel, channel_type;
  int64_t start, end, bytes;
};

struct ledger_record {
  struct record record;
  uint32_t card;
  struct ledger ledger;
};
