// Runs frameworks.py on a thread of its own, once the program has started CUDA. A framework's pool reuses memory
// without the driver, so only the framework can say how much of it is in use.
#include "watch.h"

#define PYTHON_CALLS(X)                                   \
  X(int, PyGILState_Check, void)                          \
  X(int, PyGILState_Ensure, void)                         \
  X(void *, PyEval_SaveThread, void)                      \
  X(void, PyEval_RestoreThread, void *)                   \
  X(void *, Py_CompileString, const char *, const char *, int) \
  X(void *, PyEval_EvalCode, void *, void *, void *)      \
  X(void *, PyEval_GetBuiltins, void)                     \
  X(void *, PyCFunction_NewEx, const void *, void *, void *) \
  X(int, PyDict_SetItemString, void *, const char *, void *) \
  X(int, PyArg_ParseTuple, void *, const char *, ...)     \
  X(void *, Py_BuildValue, const char *, ...)             \
  X(void *, PyObject_CallObject, void *, void *)          \
  X(int, Py_AddPendingCall, int (*)(void *), void *)      \
  X(void, Py_DecRef, void *)                              \
  X(void, PyErr_Clear, void)

static struct {
#define MEMBER(result, name, ...) result (*name)(__VA_ARGS__);
  PYTHON_CALLS(MEMBER)
} python;

enum { LONGEST_SOURCE = 16 * KiB, FILE_INPUT = 257, TAKES_A_TUPLE = 1 };

static _Atomic unsigned changes, stage;
enum { STARTING, AT_THE_GIL, SAMPLING, LAST_SAMPLE, OVER };
/** As they were when the sample began. One that an allocation has overtaken is dropped. */
static int64_t pooled[MOST_CARDS][FRAMEWORKS];

void wake_sampler(void) {
  changes++;
  if (stage == SAMPLING) wake(&changes, 1);
}

static void set_stage(unsigned next) {
  stage = next;
  wake(&stage, 1);
}

static void await_stage_after(unsigned last, int64_t patience) {
  int64_t deadline = now() + patience;
  for (unsigned seen; (seen = stage) <= last && now() < deadline;) await_change(&stage, seen, 10 * MILLISECOND);
}

/** Returns whether this is the last sample, and a bit for each card of each framework that has a pool on it. */
static void *wait_for_change(void *self, void *arguments) {
  (void)self, (void)arguments;
  static unsigned seen;
  static bool was_last;
  unsigned cards_of[FRAMEWORKS] = {0};
  if (stage == AT_THE_GIL) set_stage(SAMPLING);
  void *state = python.PyEval_SaveThread();
  // The interpreter may be gone after the last sample, so this thread never returns to it.
  if (was_last) for (set_stage(OVER);;) await_change(&stage, OVER, 0);
  for (bool any = false; !any && !was_last;) {
    // Each sample takes the GIL from the program for a moment.
    await_change(&stage, SAMPLING, settings.tracing ? 2 * MILLISECOND : 20 * MILLISECOND);
    await_change(&changes, seen, settings.tracing ? 20 * MILLISECOND : 250 * MILLISECOND);
    seen = changes;
    was_last = stage == LAST_SAMPLE;
    HOLD(&ledger_lock);
    EACH_CARD(card) for (enum framework framework = 0; framework < FRAMEWORKS; framework++) {
      int64_t bytes = pooled[card->ordinal][framework] = card->frameworks[framework].bytes;
      cards_of[framework] |= (bytes > 0) << card->ordinal;
      any |= bytes > 0;
    }
  }
  python.PyEval_RestoreThread(state);
  return python.Py_BuildValue("i(III)", was_last, cards_of[PYTORCH], cards_of[CUPY], cards_of[JAX]);
}

static void *tell(void *self, void *arguments) {
  (void)self;
  unsigned ordinal, framework;
  long long cached, releasable, most_live, plans, plan_count;
  if (!python.PyArg_ParseTuple(arguments, "IILLLLL", &ordinal, &framework, &cached, &releasable, &most_live, &plans, &plan_count)) return NULL;
  struct card *card = &cards[ordinal % MOST_CARDS];
  acquire(&ledger_lock);
  struct framework_pool *pool = &card->frameworks[framework %= FRAMEWORKS];
  if (card->entry && !card->changing && pool->bytes == pooled[card->ordinal][framework]) {
    pool->cached = MIN(MAX(cached, 0), pool->bytes);
    pool->releasable = MIN(releasable, pool->cached);
    pool->plans = MIN(plans, pool->bytes - pool->cached);
    card->entry->most_live = MAX(card->entry->most_live, most_live);
    if (framework == CUPY) card->entry->cached_plans = plan_count;
    publish(card, true);
  }
  release(&ledger_lock);
  return python.Py_BuildValue("");
}

static void *tell_note(void *self, void *arguments) {
  (void)self;
  const char *line;
  if (!python.PyArg_ParseTuple(arguments, "s", &line)) return NULL;
  note("%s", line);
  return python.Py_BuildValue("");
}

static int call_pending(void *callable) {
  void *result = python.PyObject_CallObject(callable, NULL);
  python.Py_DecRef(result);
  return result ? 0 : -1;
}

/** The callable must be one that the script keeps. */
static void *on_main_thread(void *self, void *arguments) {
  (void)self;
  void *callable;
  if (!python.PyArg_ParseTuple(arguments, "O", &callable)) return NULL;
  python.Py_AddPendingCall(call_pending, callable);
  return python.Py_BuildValue("");
}

/** A framework that keeps a fixed pool refuses memory without asking the driver. */
static void keep_failure_of_framework(void) {
  struct card *fullest = NULL;
  HOLD(&ledger_lock);
  EACH_CARD(card) if (!fullest || allocated(card) > allocated(fullest)) fullest = card;
  bool driver_did = false;
  EACH_CARD(card) driver_did |= card->entry->failures;
  if (fullest && !driver_did) keep_failure(fullest, 0, 0, BY_FRAMEWORK);
}

/** On the main thread, as Python exits and before it frees what its modules hold. */
static void *finish(void *self, void *arguments) {
  (void)self;
  int out_of_memory;
  if (!python.PyArg_ParseTuple(arguments, "p", &out_of_memory)) return NULL;
  if (forked) return python.Py_BuildValue("");
  if (stage < LAST_SAMPLE) set_stage(LAST_SAMPLE);
  void *state = python.PyEval_SaveThread();
  changes++;
  wake(&changes, 1);
  await_stage_after(LAST_SAMPLE, 5 * (int64_t)SECOND);
  inside = true;
  if (out_of_memory) keep_failure_of_framework();
  keep_end();
  inside = false;
  python.PyEval_RestoreThread(state);
  return python.Py_BuildValue("");
}

static const struct {
  const char *name;
  void *(*function)(void *self, void *arguments);
  int flags;
  const char *documentation;
} FUNCTIONS[] = {
    {"wait_for_change", wait_for_change, TAKES_A_TUPLE, NULL}, {"tell", tell, TAKES_A_TUPLE, NULL}, {"note", tell_note, TAKES_A_TUPLE, NULL},
    {"on_main_thread", on_main_thread, TAKES_A_TUPLE, NULL},   {"finish", finish, TAKES_A_TUPLE, NULL},
};

static void *sample(void *unused) {
  static char source[LONGEST_SOURCE];
  read_file(settings.sampler, source, sizeof source);
  // This thread is watched as any other, since the garbage collector may free the program's memory on it.
  set_stage(AT_THE_GIL);
  python.PyGILState_Ensure();
  void *names = python.Py_BuildValue("{sisOss}", "TRACING", settings.tracing, "__builtins__", python.PyEval_GetBuiltins(), "__name__", "pinlane");
  for (size_t index = 0; names && index < COUNT(FUNCTIONS); index++) {
    void *function = python.PyCFunction_NewEx(&FUNCTIONS[index], NULL, NULL);
    if (function) python.PyDict_SetItemString(names, FUNCTIONS[index].name, function);
  }
  void *code = names ? python.Py_CompileString(source, "<pinlane>", FILE_INPUT) : NULL;
  if (code) python.PyEval_EvalCode(code, names, names);
  python.PyErr_Clear();
  python.PyEval_SaveThread();
  note("The frameworks' pools could not be asked, so all that is in them counts as live.");
  set_stage(OVER);
  return unused;
}

void start_sampler(void) {
#define SYMBOL(result, name, ...) #name,
  static const char *const SYMBOLS[] = {PYTHON_CALLS(SYMBOL)};
  for (size_t index = 0; index < COUNT(SYMBOLS); index++) {
    if (!(((void **)&python)[index] = find_symbol(NULL, SYMBOLS[index]))) return;
  }
  // The script must be in before the interpreter can end. A caller that has the GIL gives it up when it returns there.
  if (settings.sampler && start_thread(sample)) await_stage_after(python.PyGILState_Check() ? STARTING : AT_THE_GIL, SECOND);
}
