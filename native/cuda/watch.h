// What the parts of the CUDA library share. No lock is held across a call of the driver that can wait for the card.
#pragma once
#include "system.h"

#include "driver.h"
#include "log.h"
#include "table.h"

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define ROUND_UP(value, unit) (((value) + (unit) - 1) / (unit) * (unit))
enum { KiB = 1 << 10, MiB = 1 << 20 };

// settings.c
extern struct settings {
  /** Where the log goes, but for the end of its name. Null in a program that pinlane did not start. */
  const char *log_prefix;
  /** Paths, one to a line. */
  const char *cupti_candidates;
  const char *sampler;
  /** Whether every call is logged, or only the ledger kept. */
  bool tracing;
  /** -1 for as many as suit the machine. */
  int copy_threads;
  int64_t budget, log_limit;
} settings;
void read_settings(void);

// driver.c
extern struct driver {
  DRIVER_CALLS(CALL_MEMBER)
} driver;
bool load_driver(void);
/** Fills a struct of functions. True when the library has them all. */
bool bind_calls(void *library, void *calls, const char *const *symbols, size_t count);
void *current_context(void);
/** Also when that cannot be told. */
bool is_capturing(void *stream);
/** Until `restore_capture_mode`, no call of this thread breaks a capture that is going on elsewhere. */
int relax_capture_mode(void);
void restore_capture_mode(int *mode);
#define SPARE_CAPTURES int mode_ __attribute__((cleanup(restore_capture_mode), unused)) = relax_capture_mode()

// log.c
/** Null until a card is used. Where there can be no file, the log is in memory. */
extern struct header *_Atomic header;
bool open_log(void);
int64_t now(void);
/** A full log drops events first, and then samples. The ledger's own records always go in. */
enum priority { EVENT, SAMPLE, NAME, ESSENTIAL };
/** Returns the record as it now lies in the log, or null. `reference` may be null. */
void *append(enum record_type type, const void *record, size_t bytes, enum priority priority, ref *reference);
/** The same for a record that never changes, and is written once however often it comes. */
ref intern(enum record_type type, const void *record, size_t bytes);
ref text(const char *string);
void note(const char *format, ...) __attribute__((format(printf, 1, 2)));

// makers.c
enum framework { NO_FRAMEWORK, PYTORCH, CUPY, JAX, FRAMEWORKS };
/** The library that an allocation is made by. */
struct maker {
  ref name;
  enum line line;
  enum framework framework;
};
/** False for a library that only passes calls on, such as the CUDA runtime. */
bool identify_maker(const char *path, struct maker *maker);

// stacks.c
/** `key` tells apart calls at one depth. With `maker_only` it does the least that finds the maker, and returns 0. */
ref native_site(uintptr_t key, bool maker_only, struct maker *maker);

// python-lines.c
/** The 10 of Python 3.10; 0 where the process runs no Python 3. */
int python_minor(void);
/** 0 where there is none. With `hurried`, a thread that runs no Python may repeat its last answer. */
ref python_site(bool hurried);

// ledger.c
struct card {
  int ordinal;
  struct card_entry *entry;
  _Atomic bool welcomed, has_pools;
  void *_Atomic primary;
  // The rest is under `ledger_lock`. `lines` has all of a framework's pool as live.
  int64_t lines[LINES], promised, pools_releasable;
  struct framework_pool {
    int64_t bytes, cached, plans, releasable;
  } frameworks[FRAMEWORKS];
  /** Calls under way that allocate or free, and that load. `generation` counts their starts and ends. */
  int changing, loading;
  uint64_t generation;
  /** Something has been loaded since the last reading of the driver's figure. */
  bool loaded;
  int64_t most_held;
  bool peak_sampled, failure_sampled;
  // For readings.c.
  void *nvml;
  int64_t last_free, last_held, used_by_others;
  /** Where memory is paged: the card's own size, and what it has to spare for this process. */
  int64_t size, room;
};
struct owner {
  struct owner_record *record;
  ref reference;
  enum framework framework;
  /** For pools.c: who has this owner's blocks once they are freed, and still reserved. */
  struct owner *when_idle;
  bool has_allocated;
  struct owner *next;
};
extern struct lock ledger_lock;
// These need the lock.
struct owner *find_owner(struct card *card, enum memory memory, ref site, struct maker maker);
/** Adds to the books, or with negative figures takes from them. */
void book(struct card *card, struct owner *owner, int64_t bytes, int count);
int64_t held_by_books(const struct card *card);
/** What a budget covers. */
int64_t allocated(const struct card *card);
/** Brings the log up to date. `sampled` says that a framework has just told what it uses. */
void publish(struct card *card, bool sampled);
void keep_moment(struct card *card, enum moment moment);
void keep_failure(struct card *card, int64_t bytes, ref site, enum refuser refuser);

// readings.c
struct presence;
/** Who is on the card, to tell afterwards which process is ours. */
struct presence *before_first_context(struct card *card);
/** Frees `before`, which may be null. */
void find_own_figure(struct card *card, struct presence *before);
enum urgency { IF_CHEAP, ALWAYS, FROM_NVML };
/** Sets the books against the driver's figure, and publishes. What no load explains goes to `line`. */
void take_reading(struct card *card, enum line line, enum urgency urgency);
/** What the driver takes between these two is the context's. */
void begin_load(struct card *card);
void end_load(struct card *card);

// cards.c
extern struct card cards[MOST_CARDS];
#define EACH_CARD(card) for (struct card *card = cards; card < cards + MOST_CARDS; card++) if (card->entry)
/** Once the program has begun to exit, and in a forked child, where CUDA cannot be used. */
extern _Atomic bool ending, forked;
struct card *card_at(int ordinal);
/** Null without a context. */
struct card *current_card(void);
/** For a card that has its first context. */
void welcome(struct card *card, struct presence *before);
void keep_end(void);
/** Ahead of the driver and of each library, which free what they hold in handlers of their own. */
void be_first_at_exit(void);

// hooks.c
struct hook {
  const char *symbol, *name;
  /** From which CUDA version on `name` means this function. */
  int version;
  bool per_thread;
  void *ours;
  void *_Atomic next, *_Atomic own;
  _Atomic ref logged_name;
};
struct call {
  struct hook *hook;
  /** False where the call is only passed on. */
  bool watched;
  struct card *card;
  /** Tells this call from others at the same depth of the stack. */
  uintptr_t key;
  struct call_record record;
};
/** Whether this thread is in a hook, or one of ours. Its calls of hooked functions are then only passed on. */
extern THREAD_LOCAL bool inside;
/** CUPTI's number for the last call of this thread. */
extern THREAD_LOCAL uint32_t correlation;
/** Returns the function to pass the call to, or null. */
void *enter(struct call *call, struct hook *hook);
status leave(struct call *call, status result);
/** Makes the call one that a trace has. */
static inline void trace_as(struct call *call, enum kind kind, int64_t bytes) {
  call->record.kind = kind;
  call->record.bytes = bytes;
}
void log_call(struct call_record *record, uintptr_t key);
static inline void *stream_of(const struct call *call, void *stream) {
  return !stream && call->hook->per_thread ? (void *)PER_THREAD_STREAM : stream;
}

#define MORE(...) , ##__VA_ARGS__
#define BODY(name, suffix, parameters) static status on_##name##suffix(struct call *call, status(*forward) parameters MORE parameters)
#define EXPORT_HOOK(symbol, name, body, version, per_thread, parameters, arguments)     \
  EXPORT status symbol parameters;                                                      \
  static struct hook hook_##symbol = {#symbol, #name, version, per_thread, .ours = symbol};  \
  static struct hook *listed_##symbol IN_HOOK_LIST = &hook_##symbol;                    \
  status symbol parameters {                                                            \
    struct call call;                                                                   \
    status(*forward) parameters = enter(&call, &hook_##symbol);                         \
    if (!forward) return NO_SUCH_SYMBOL;                                                \
    return call.watched ? leave(&call, body(&call, forward MORE arguments)) : forward arguments; \
  }
/** Starts the definition of a hook for the symbol `name` + `suffix`. Its body has `call` and `forward` too. */
#define HOOK(name, suffix, version, parameters, arguments)                                    \
  BODY(name, suffix, parameters);                                                             \
  EXPORT_HOOK(name##suffix, name, on_##name##suffix, version, false, parameters, arguments)   \
  BODY(name, suffix, parameters)
/** The same for a function that has a twin, whose default stream is the thread's own. */
#define TWIN_HOOKS(twin, name, suffix, version, parameters, arguments)                                  \
  BODY(name, suffix, parameters);                                                                       \
  EXPORT_HOOK(name##suffix##twin, name, on_##name##suffix, MAX(version, 7000), true, parameters, arguments) \
  HOOK(name, suffix, version, parameters, arguments)
#define STREAM_HOOK(...) TWIN_HOOKS(_ptsz, __VA_ARGS__)
#define BLOCKING_HOOK(...) TWIN_HOOKS(_ptds, __VA_ARGS__)
/** Makes the program's own call, and times it for a trace. */
#define FORWARD(...)                                  \
  ({                                                  \
    if (settings.tracing) call->record.start = now(); \
    status result_ = forward(__VA_ARGS__);            \
    if (settings.tracing) call->record.end = now();   \
    result_;                                          \
  })

// blocks.c
struct block {
  struct card *card;
  struct owner *owner;
  /** Null for memory that outlives any context. */
  void *context;
  /** What was asked for, and what it takes of the card. */
  int64_t bytes, cost;
  struct block_record *record;
  /** Of a block from one of the driver's pools. */
  struct pool *pool;
  address start;
  /** Of virtual memory: its handles and mappings. */
  int handles, mappings;
};
/** By address, and by the handles of arrays and of virtual memory. They are under `ledger_lock`. */
extern struct table blocks_by_address, blocks_by_handle;
/** An allocation between `begin_allocation` and `end_allocation`. */
struct request {
  struct call *call;
  struct block block;
  enum memory memory;
  struct maker maker;
  int64_t promised;
  bool over_budget;
};
/** False when the budget has no room. `end_allocation` follows either way. */
bool begin_allocation(struct request *request, struct call *call, struct card *card, enum memory memory, int64_t bytes, int64_t cost);
/** On success, files the block under `key`. */
status end_allocation(struct request *request, status result, struct table *table, uint64_t key);
/** Takes the block out before the driver can give its key to another thread. Null for one that we never saw. */
struct block *begin_free(struct call *call, struct table *table, uint64_t key);
status end_free(struct block *block, status result, struct table *table, uint64_t key);
/** These need the lock. */
struct block *open_block(struct block block);
void close_block(struct block *block, bool asked);
struct block *block_holding(address start, size_t bytes);
void close_blocks_of(void *context);
void begin_change(struct card *card);
/** Takes a reading, where `bytes` are worth one. */
void end_change(struct card *card, int64_t bytes);

// virtual-memory.c
/** Needs the lock. */
bool is_mapped(address start, size_t bytes);

// pools.c
/** The driver's pools give memory back when the program waits. */
void review_pools(struct card *card);
void trim_pools(struct card *card);
/** Needs the lock. */
void count_in_pool(const struct block *block, int sign);
void review_graph_memory(struct card *card);

// contexts.c
extern _Atomic unsigned contexts_made;

// launches.c
/** Handles may come again once their code is gone. */
void forget_functions(void);

// memory-kinds.c
/** `type` is what the call says of the address. */
enum memory memory_at(address start, int type, int *ordinal);

// carry.c
struct copy {
  bool upload;
  char *host;
  address device;
  size_t bytes;
  void *stream;
};
/** Below this, threads gain nothing. */
enum { CARRIED_FROM = 8 * MiB };
/** True when the copy has been made. Otherwise it is the driver's to make, or to refuse. */
bool carry(struct copy copy);

// ring.c
struct ring;
/** Null when there can be none. One copy at a time uses the rings. */
struct ring *ring_of_current_context(void);
bool copy_through(struct ring *ring, struct copy copy, bool fresh);
void forget_ring(void *context);

// crew.c
bool start_crew(void);
/** Has a thread copy the bytes, and then count `left` down. */
void post_copy(void *to, const void *from, size_t bytes, bool past_caches, _Atomic int *left);
void relax(void);

// cupti.c
void start_cupti(struct card *card);
void finish_cupti(void);

// python-sampler.c
void start_sampler(void);
void wake_sampler(void);
