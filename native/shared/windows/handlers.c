// A library's own handlers would run only after the process's other threads have been killed and the drivers unloaded.
#include "imports.h"

#include <stdatomic.h>

enum { MOST_HANDLERS = 8 };
static void *_Atomic at_exit[MOST_HANDLERS], *_Atomic when_alone[MOST_HANDLERS];

static void add(void *_Atomic *list, void *handler) {
  for (int index = 0; index < MOST_HANDLERS; index++) {
    void *there = NULL;
    if (atomic_compare_exchange_strong(&list[index], &there, handler) || there == handler) return;
  }
}

/** Last to first, and each once. */
static void run(void *_Atomic *list) {
  for (int index = MOST_HANDLERS; index--;) {
    void (*handler)(void *) = atomic_exchange(&list[index], NULL);
    if (handler) handler(NULL);
  }
}

static int run_at_exit(void) { return run(at_exit), 0; }

/** A program that has its C runtime linked in shows its exit only here, after its own handlers. */
static void WINAPI exit_process(UINT status) {
  run(at_exit);
  run(when_alone);
  ExitProcess(status);
}

const struct system_hook EXIT_HOOKS[] = {{"ExitProcess", exit_process}, {0}};

/** After an exit that no hook saw, it is too late for the handlers. */
__attribute__((destructor)) static void give_up(void) {
  for (int index = 0; index < MOST_HANDLERS; index++) at_exit[index] = NULL;
  run(when_alone);
}

void call_at_exit(void (*handler)(void *)) {
  static const char *const RUNTIMES[][2] = {{"ucrtbase.dll", "_crt_atexit"}, {"msvcrt.dll", "_onexit"}};
  add(at_exit, handler);
  for (size_t index = 0; index < COUNT(RUNTIMES); index++) {
    HMODULE runtime = GetModuleHandleA(RUNTIMES[index][0]);
    void (*enlist)(int (*)(void)) = runtime ? (void *)GetProcAddress(runtime, RUNTIMES[index][1]) : NULL;
    if (enlist) enlist(run_at_exit);
  }
}

void call_in_forked_child(void (*handler)(void)) { add(when_alone, handler); }
