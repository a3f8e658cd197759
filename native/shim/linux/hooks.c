// The functions of GLX and EGL that the shim stands in for.
#include "linux.h"

#define HOOKS(X)                                                                                               \
  X(glXSwapBuffers) X(glXMakeCurrent) X(glXMakeContextCurrent) X(glXDestroyContext) X(glXGetProcAddress)       \
  X(glXGetProcAddressARB) X(XCloseDisplay) X(eglSwapBuffers) X(eglSwapBuffersWithDamageKHR)                    \
  X(eglSwapBuffersWithDamageEXT) X(eglMakeCurrent) X(eglReleaseThread) X(eglDestroyContext) X(eglTerminate)    \
  X(eglGetProcAddress)

#define ID(name) HOOK_##name,
enum hook { HOOKS(ID) HOOK_COUNT };
#define NAME(name) #name,
static const char *const NAMES[] = {HOOKS(NAME)};

/** A bit for each hook whose real function this thread is in. */
static THREAD_LOCAL unsigned forwarding;

static void *real(enum hook hook) {
  static void *_Atomic next[HOOK_COUNT];
  // Another preloaded library, called by us, has looked for the real function and been given ours.
  if (forwarding >> hook & 1) return find_in_system(NAMES[hook]);
  if (!next[hook]) next[hook] = find_next(NAMES[hook]);
  bool extension = hook == HOOK_eglSwapBuffersWithDamageKHR || hook == HOOK_eglSwapBuffersWithDamageEXT;
  if (!next[hook] && extension) next[hook] = gl_function(EGL, NAMES[hook]);
  return next[hook];
}

static void leave(unsigned *outer) { forwarding = *outer; }

/** Declares `forward`, the real function. It is null when a program calls ours without having loaded the library. */
#define FORWARD(name)                                             \
  __typeof__(&name) forward = real(HOOK_##name);                  \
  unsigned outer __attribute__((cleanup(leave), unused)) = forwarding; \
  forwarding |= 1u << HOOK_##name

static const unsigned SWAPS = 1u << HOOK_glXSwapBuffers | 1u << HOOK_eglSwapBuffers |
                              1u << HOOK_eglSwapBuffersWithDamageKHR | 1u << HOOK_eglSwapBuffersWithDamageEXT;

static void start_swap(unsigned outer, struct window window) {
  // A swap that another swap makes is the same frame.
  if (!(outer & SWAPS)) before_swap(window);
}

static unsigned end_swap(unsigned outer, unsigned swapped) {
  // Any call of ours to EGL would clear the error of a swap that failed.
  if (swapped && !(outer & SWAPS)) after_frame_end();
  return swapped;
}

EXPORT void glXSwapBuffers(void *display, void *surface) {
  FORWARD(glXSwapBuffers);
  if (!forward) return;
  start_swap(outer, (struct window){GLX, display, surface});
  forward(display, surface);
  end_swap(outer, true);
}

EXPORT unsigned eglSwapBuffers(void *display, void *surface) {
  FORWARD(eglSwapBuffers);
  if (!forward) return false;
  start_swap(outer, (struct window){EGL, display, surface});
  return end_swap(outer, forward(display, surface));
}

/** An extension comes only from eglGetProcAddress, so it is not exported. */
#define SWAP_WITH_DAMAGE(name)                                                      \
  static unsigned name(void *display, void *surface, const int *boxes, int count) { \
    FORWARD(name);                                                                  \
    if (!forward) return eglSwapBuffers(display, surface);                          \
    start_swap(outer, (struct window){EGL, display, surface});                      \
    return end_swap(outer, forward(display, surface, boxes, count));                \
  }
SWAP_WITH_DAMAGE(eglSwapBuffersWithDamageKHR)
SWAP_WITH_DAMAGE(eglSwapBuffersWithDamageEXT)

EXPORT int glXMakeCurrent(void *display, void *surface, void *context) {
  FORWARD(glXMakeCurrent);
  before_switch(context);
  return forward ? forward(display, surface, context) : 0;
}

EXPORT int glXMakeContextCurrent(void *display, void *draw, void *read, void *context) {
  FORWARD(glXMakeContextCurrent);
  before_switch(context);
  return forward ? forward(display, draw, read, context) : 0;
}

EXPORT unsigned eglMakeCurrent(void *display, void *draw, void *read, void *context) {
  FORWARD(eglMakeCurrent);
  before_switch(context);
  return forward ? forward(display, draw, read, context) : 0;
}

EXPORT unsigned eglReleaseThread(void) {
  FORWARD(eglReleaseThread);
  before_switch(NULL);
  return forward ? forward() : 0;
}

EXPORT void glXDestroyContext(void *display, void *context) {
  FORWARD(glXDestroyContext);
  if (context) before_destroy(display, context);
  if (forward) forward(display, context);
}

EXPORT unsigned eglDestroyContext(void *display, void *context) {
  FORWARD(eglDestroyContext);
  if (context) before_destroy(display, context);
  return forward ? forward(display, context) : 0;
}

EXPORT int XCloseDisplay(void *display) {
  FORWARD(XCloseDisplay);
  before_destroy(display, NULL);
  return forward ? forward(display) : 0;
}

EXPORT unsigned eglTerminate(void *display) {
  FORWARD(eglTerminate);
  before_destroy(display, NULL);
  return forward ? forward(display) : 0;
}

static const unsigned LOOKUPS = 1u << HOOK_glXGetProcAddress | 1u << HOOK_glXGetProcAddressARB | 1u << HOOK_eglGetProcAddress;

/** A lookup that another lookup makes gets the real function, which is the one that our hook is to call. */
static void *hook_or(unsigned outer, void *found, const char *name) {
  return found && !(outer & LOOKUPS) && hook_named(name) ? hook_named(name) : found;
}

EXPORT void *glXGetProcAddress(const char *name) {
  FORWARD(glXGetProcAddress);
  return forward ? hook_or(outer, forward(name), name) : NULL;
}

EXPORT void *glXGetProcAddressARB(const char *name) {
  FORWARD(glXGetProcAddressARB);
  return forward ? hook_or(outer, forward(name), name) : NULL;
}

EXPORT void *eglGetProcAddress(const char *name) {
  FORWARD(eglGetProcAddress);
  return forward ? hook_or(outer, forward(name), name) : NULL;
}

void *gl_function(enum api api, const char *name) {
  enum hook hook = api == EGL ? HOOK_eglGetProcAddress : HOOK_glXGetProcAddressARB;
  void *(*get_address)(const char *) = real(hook);
  unsigned outer __attribute__((cleanup(leave), unused)) = forwarding;
  forwarding |= 1u << hook;
  return get_address ? get_address(name) : NULL;
}

void *hook_named(const char *name) {
#define ADDRESS(name) (void *)name,
  static void *const ADDRESSES[] = {HOOKS(ADDRESS)};
  // A sanitizer looks up strcmp before its own strcmp works.
  if (!name || (*name != 'g' && *name != 'e' && *name != 'X') || (name[1] != 'l' && name[1] != 'g' && name[1] != 'C')) return NULL;
  for (enum hook hook = 0; hook < HOOK_COUNT; hook++) {
    if (strcmp(name, NAMES[hook]) == 0) return ADDRESSES[hook];
  }
  return gl_hook_named(name);
}
