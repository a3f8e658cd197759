// All that the library asks of the operating system.
#pragma once
#include "../shared/common.h"

#include <stdatomic.h>
#include <stdint.h>

/** Zeroed, it is ready. */
struct lock {
  void *opaque[8];
};
void acquire(struct lock *lock);
bool try_acquire(struct lock *lock);
void release(struct lock *lock);
static inline void release_held(struct lock **lock) { release(*lock); }
/** Holds the lock to the end of the block. */
#define HOLD(lock_) struct lock *held_ __attribute__((cleanup(release_held), unused)) = (acquire(lock_), lock_)

enum { MICROSECOND = 1000, MILLISECOND = 1000 * MICROSECOND, SECOND = 1000 * MILLISECOND };
int64_t monotonic_time(void);
int64_t calendar_time(void);

/** Sleeps while `word` is `seen`, for `patience` at most unless that is 0. It may return early. */
void await_change(_Atomic unsigned *word, unsigned seen, int64_t patience);
void wake(_Atomic unsigned *word, int threads);
/** The thread takes none of the signals that are meant for the program. */
bool start_thread(void *(*run)(void *));
unsigned thread_id(void);
unsigned process_id(void);
/** Within this process's affinity and its container's quota. */
unsigned usable_cores(void);
void name_host(char *name, size_t room);
/** The command's words, each ending in a zero byte. Returns their length. */
size_t read_command(char *words, size_t room);
/** Writes a path's folders as Linux does, which Windows understands too. */
void use_slashes(char *path);
/** Returns how much was read, and puts a zero byte after it. */
size_t read_file(const char *path, char *text, size_t room);

/** Makes an empty file that only this user can read. */
bool create_file(const char *path);
/** Grows the file to hold that part, and maps it. Null when there is no room for it. */
void *map_file(const char *path, size_t offset, size_t bytes);

enum { HUGE_PAGE = 2 << 20 };
void *allocate_huge_pages(size_t bytes);
void free_huge_pages(void *pages, size_t bytes);
void prefer_huge_pages(void *start, size_t bytes);
bool is_resident(const void *byte);
/** A copy that fails where another would fault. */
bool copy_if_readable(void *to, const void *from, size_t bytes);

// Libraries. None of these is called under a lock of ours, as the loader's own lock may be held by a caller of CUDA.
void *open_library(const char *name);
/** Null unless the program has loaded it. */
void *loaded_library(const char *name);
/** The same for a CUPTI of any version, which packages rename as they like. */
void *loaded_cupti(void);
/** In the whole program, where `library` is null. */
void *find_symbol(void *library, const char *name);
/** The library's own definition of a hooked function. */
void *find_own(const char *name);
/** The definition that the program would get without us. */
void *find_next(const char *name);

struct code_place {
  char path[1024];
  const char *symbol;
  /** What was added to the addresses in the file; on Windows, to those that count from its start. */
  uintptr_t bias;
  int64_t bytes, modified;
  bool ours;
};
bool locate_code(void *code, struct code_place *place);
/** Innermost first: the return addresses of this thread, and where on its stack each lies. */
unsigned walk_stack(void **returns, void ***slots, unsigned most);

/** Puts a pointer to a hook in the list that runs from `FIRST_HOOK` to `END_OF_HOOKS`, and that may have null gaps. */
#ifdef _WIN32
#define IN_HOOK_LIST __attribute__((section(".data$hooks_b"), used))
extern struct hook *hooks_start[], *hooks_end[];
#define FIRST_HOOK hooks_start
#define END_OF_HOOKS hooks_end
#else
#define IN_HOOK_LIST __attribute__((section("hooks"), used))
extern struct hook *__start_hooks[] __attribute__((visibility("hidden"))), *__stop_hooks[] __attribute__((visibility("hidden")));
#define FIRST_HOOK __start_hooks
#define END_OF_HOOKS __stop_hooks
#endif
