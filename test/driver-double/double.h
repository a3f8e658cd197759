// What the parts of the driver test double share. One lock guards all of it, and queued work runs under that lock.
#pragma once
#define _GNU_SOURCE
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Defining the calls under the headers' macros exports exactly the names that a C program would link against.
#pragma GCC visibility push(default)
#include <cuda.h>
#include <nvml.h>
#pragma GCC visibility pop

#ifdef _WIN32
#define CONTROL  // The linker exports everything.
#else
#define CONTROL __attribute__((visibility("default")))
#endif
#define PRINTF(position) __attribute__((format(gnu_printf, position, position + 1)))
#define COUNT(array) (sizeof(array) / sizeof *(array))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define ROUND_UP(value, unit) (((value) + (unit) - 1) / (unit) * (unit))
#define TRY(expression)            \
  do {                             \
    int failure_ = (expression);   \
    if (failure_) return failure_; \
  } while (0)
/** Refuses the call as the driver refuses a bad argument. */
#define REQUIRE(condition) TRY((condition) ? 0 : refuse(CUDA_ERROR_INVALID_VALUE, "needs %s", #condition))

enum {
  MAX_DEVICES = 8,
  PAGE_BYTES = 4096,
  GRANULARITY = 2 << 20,
  COMPUTE_CAPABILITY = 75,
  MAX_THREADS = 1024,
  MAX_BLOCK_Z = 64,
  MAX_GRID_YZ = 65535,
  SHARED_BYTES = 48 << 10,
  RAISED_SHARED_BYTES = 64 << 10,
};

// settings.c
enum { PEER_NONE, PEER_WORKS, PEER_ZEROS };
extern struct settings {
  int64_t devices, memory, context_cost, other_process, pinned_cap, driver_version, late_queries;
  int64_t compute_capability, virtual_memory, pageable_access, peer, held, verbose, pid_offset, wddm, garbles;
} settings;
void reset_settings(void);

// calls.c
struct call {
  const char *symbol;
  char name[64];
  int64_t count;
  struct call *next;
};
enum needs { NEEDS_NOTHING, NEEDS_INIT, NEEDS_LIVE_DEVICE, NEEDS_CONTEXT };
extern bool initialised;
extern const char *running_call;
/** Counts all calls. */
extern int64_t call_number;
/** What the stand-in for CUPTI is told, under the lock: each call, and each piece of work before and after it runs. */
extern struct observer {
  void (*called)(const char *name, int64_t number);
  void (*working)(const char *call, int64_t number, size_t bytes, bool ended);
} observer;
int lock(void);
void unlock(int *guard);
int enter(struct call *call, enum needs needs);
void plan_failure(const char *rule);
void reset_calls(void);
#define LOCK int guard_ __attribute__((cleanup(unlock))) = lock()
/** Opens every call: locks until it returns, logs it, and leaves on a planned failure or an unmet need. */
#define ENTER(needs)                               \
  LOCK;                                            \
  static struct call call_ = {.symbol = __func__}; \
  TRY(enter(&call_, needs))

// report.c
/** Records a rule break that a real driver would not report. */
void violation(const char *format, ...) PRINTF(1);
/** Notes why a call fails, and returns `status`. */
int refuse(int status, const char *format, ...) PRINTF(2);
/** Text for a control to return. `finish_reply` gives it, valid until this thread's next reply. */
void reply(const char *format, ...) PRINTF(1);
const char *finish_reply(void);

// contexts.c
struct context {
  int retains;
  /** The sticky error that killed it. */
  CUresult dead;
  /** A bit for each device whose plain allocations it may reach. */
  unsigned peers;
  int64_t used;
  struct stream *default_stream;
};
extern struct context contexts[MAX_DEVICES];
extern __thread struct context *current;
static inline int device_of(const struct context *context) { return context - contexts; }
CUresult check_context(const struct context *context);
CUresult find_context(CUcontext handle, struct context **context);
int64_t free_bytes(const struct context *context);
CUresult check_room(const struct context *context, size_t bytes);
void reset_contexts(void);

// devices.c
CUresult check_device(CUdevice device);
void write_bus_id(char *text, size_t bytes, int device);

// errors.c
bool is_sticky(int status);

// objects.c
/** A context's last release destroys the kinds before MAPPING. Virtual memory outlives it. */
enum kind { FUNCTION, MODULE, EVENT, STREAM, ALLOCATION, HOST_ALLOCATION, REGISTRATION, MAPPING, PHYSICAL, RESERVATION, KINDS };
/** The first member of everything that the driver hands out. */
struct object {
  enum kind kind;
  /** Never used twice, and rising with time. */
  int id;
  struct context *context;
  /** Device memory that goes back with it. */
  int64_t charged;
  /** Lets go of what it holds, but not of the object itself. */
  void (*finish)(void *self);
  struct object *previous, *next;
};
extern struct object *live[KINDS];
#define EACH(type, item, kind) for (type *item = (type *)live[kind]; item; item = (type *)((struct object *)item)->next)
void *create_object(enum kind kind, size_t bytes, struct context *context, void (*finish)(void *self));
CUresult charge(void *object, size_t bytes);
void destroy_object(void *object);
int newest_id(void);
void *handle_of(const void *object);
/** Null, with a violation, when there is no such object: a real driver would read freed memory. */
void *object_with_id(enum kind kind, int64_t id);
void *object_of(enum kind kind, const void *handle);
#define FIND(type, item, kind, handle)           \
  type *item = object_of(kind, (void *)(handle)); \
  if (!item) return CUDA_ERROR_INVALID_HANDLE
void destroy_objects_of(struct context *context);
void reset_objects(void);

// regions.c
/** An allocation, mapping or registration. Device addresses are host addresses, so that kernels can run here. */
struct region {
  struct object object;
  uintptr_t start, end;
  unsigned flags;
  /** For a mapping, a bit for each device. */
  unsigned readers, writers;
  /** Device memory gets its junk at first use: a byte for each piece that has it. */
  uint8_t *junked;
  struct backing *backing;
  /** The pool that it comes from, if it does. */
  void *pool;
  bool managed;
};
struct range {
  uintptr_t start;
  size_t bytes;
  bool written;
};
enum { JUNK_PIECE = 64 << 10 };
static inline bool is_host(const struct region *region) {
  return region->object.kind == HOST_ALLOCATION || region->object.kind == REGISTRATION;
}
static inline bool overlap(struct range a, struct range b) {
  return a.bytes && b.bytes && a.start < b.start + b.bytes && b.start < a.start + a.bytes;
}
struct region *create_region(enum kind kind, struct context *context, uintptr_t start, size_t bytes, void (*finish)(void *));
void forget_region(void *region);
struct region *first_region_in(uintptr_t start, size_t bytes);
struct region *region_at(uintptr_t address);
/** Why `context` cannot reach `range` through regions up to the id `newest`, or null when it can. */
const char *unreachable(const struct context *context, struct range range, int newest);
void fill_with_junk(uintptr_t start, size_t bytes);
void junk_if_fresh(struct range range);

// memory.c
struct region *map_pages(enum kind kind, size_t bytes);
void unmap_pages(void *region);

// virtual-memory.c
struct reservation {
  struct object object;
  uintptr_t start, end;
};
struct reservation *reservation_at(uintptr_t address);
/** Physical memory. It lives while its handle or a mapping does. */
struct backing {
  int holders;
  struct context *context;
  /** Another process's memory takes none of ours. */
  bool imported;
  /** Where the system keeps its bytes. */
  uintptr_t store;
  size_t bytes;
  uint8_t junked[];
};

// linux/system.c and windows/system.c. An address of 0 is a refusal.
uintptr_t allocate_pages(size_t bytes);
uintptr_t reserve_pages(size_t bytes, size_t alignment);
void release_pages(uintptr_t start, size_t bytes);
bool host_has(uintptr_t start, size_t bytes);
bool create_store(struct backing *backing);
/** The size of another process's memory; 0 for a bad handle. */
size_t import_store(void *shared, CUmemAllocationHandleType type, uintptr_t *store);
void destroy_store(struct backing *backing);
bool map_store(struct backing *backing, uintptr_t address);
void unmap_store(struct backing *backing, uintptr_t address);
void *own_symbol(const char *symbol);
unsigned parent_id(void);

// queue.c
struct stream {
  struct context *context;
  bool blocking, capturing;
  int queries;
  int64_t queued, done;
  /** When its last work would end on a card, in seconds. */
  double clock;
  struct work *first, *last;
  struct stream *next_busy;
};
/** A place in a stream's order. */
struct mark {
  struct stream *stream;
  int64_t position;
  double clock;
};
/** The first member of each kind of queued work, which is one block from `calloc`. */
struct work {
  void (*run)(void *self);
  struct range ranges[3];
  /** The context that reaches each range, where that is not the stream's. */
  struct context *through[3];
  /** The module that it needs. */
  int uses;
  struct mark after;
  // `enqueue` fills in the rest.
  const char *call;
  int64_t call_number;
  struct context *context;
  int newest;
  struct work *next;
};
struct stream *create_stream(struct context *context, bool blocking);
struct mark end_of(struct stream *stream);
void enqueue(struct stream *stream, void *work);
void enqueue_wait(struct stream *stream, struct mark mark);
bool is_reached(struct mark mark);
CUresult run_until(struct mark mark);
CUresult poll_mark(struct mark mark, int *queries);
/** Runs all that is queued in `context`, or in every context when it is null. */
void drain(struct context *context);
void check_range_idle(uintptr_t start, size_t bytes);
void check_object_idle(const struct object *object);

// capture.c
/** For a call that waits, on `stream` unless that is null. */
CUresult check_no_capture(const struct stream *stream);

// streams.c
CUresult find_stream(CUstream handle, struct stream **stream);
/** For work that must go to a stream of the current context. */
CUresult find_own_stream(CUstream handle, struct stream **stream);

// modules.c
struct function {
  struct object object;
  int module;
  int max_threads, dynamic_shared_limit;
  const struct entry *entry;
};

