// The functions of WGL that the shim stands in for.
#include "wgl.h"

#include <stdatomic.h>

#define HOOKS(X) \
  X(SwapBuffers) X(wglSwapBuffers) X(wglSwapLayerBuffers) X(wglMakeCurrent) X(wglMakeContextCurrentARB) X(wglDeleteContext) X(wglGetProcAddress)

#define ID(name) HOOK_##name,
enum hook { HOOKS(ID) HOOK_COUNT };
#define NAME(name) #name,
static const char *const NAMES[] = {HOOKS(NAME)};

/** A bit for each hook whose real function this thread is in. */
static THREAD_LOCAL unsigned forwarding;

/** What wglGetProcAddress has given for names that have a hook. Each driver has its own, and a hook calls only the first. */
static struct {
  const char *name;
  void *_Atomic real;
} extensions[] = {{.name = "wglMakeContextCurrentARB"}, {.name = "glBindFramebuffer"}, {.name = "glBindFramebufferEXT"}, {.name = "glGetTextureImage"}};

static void *_Atomic *extension_named(const char *name) {
  for (size_t index = 0; index < COUNT(extensions); index++) {
    if (strcmp(name, extensions[index].name) == 0) return &extensions[index].real;
  }
  return NULL;
}

static void *real(enum hook hook) {
  static void *_Atomic next[HOOK_COUNT];
  bool is_gdi = hook == HOOK_SwapBuffers;
  if (!is_gdi && forwarding >> hook & 1) return find_innermost(NAMES[hook]);
  if (hook == HOOK_wglMakeContextCurrentARB) return *extension_named(NAMES[hook]);
  if (!next[hook]) next[hook] = find_loaded(is_gdi ? L"gdi32.dll" : L"opengl32.dll", NAMES[hook]);
  return next[hook];
}

static void leave(unsigned *outer) { forwarding = *outer; }

/** Declares `forward`, the real function. */
#define FORWARD(name)                                                  \
  __typeof__(&our_##name) forward = real(HOOK_##name);                 \
  unsigned outer __attribute__((cleanup(leave), unused)) = forwarding; \
  forwarding |= 1u << HOOK_##name

static const unsigned SWAPS = 1u << HOOK_SwapBuffers | 1u << HOOK_wglSwapBuffers | 1u << HOOK_wglSwapLayerBuffers;

static void start_swap(unsigned outer, HDC device) {
  REAL("user32", HWND, WindowFromDC, HDC);
  // SwapBuffers calls wglSwapBuffers, for the same frame. A window can have any number of device contexts.
  if (!(outer & SWAPS) && WindowFromDC) before_swap((struct window){WGL, .surface = WindowFromDC(device)});
}

static BOOL end_swap(unsigned outer, BOOL swapped) {
  // A call of ours could replace the error of a swap that failed.
  if (swapped && !(outer & SWAPS)) after_frame_end();
  return swapped;
}

#define SWAP(name)                           \
  static BOOL our_##name(HDC device) {       \
    FORWARD(name);                           \
    start_swap(outer, device);               \
    return end_swap(outer, forward(device)); \
  }
SWAP(SwapBuffers)
SWAP(wglSwapBuffers)

static BOOL our_wglSwapLayerBuffers(HDC device, UINT planes) {
  FORWARD(wglSwapLayerBuffers);
  if (planes & WGL_SWAP_MAIN_PLANE) start_swap(outer, device);
  return end_swap(outer, forward(device, planes));
}

static BOOL our_wglMakeCurrent(HDC device, HGLRC context) {
  FORWARD(wglMakeCurrent);
  before_switch(context);
  return forward(device, context);
}

static BOOL our_wglMakeContextCurrentARB(HDC draw, HDC read, HGLRC context) {
  FORWARD(wglMakeContextCurrentARB);
  before_switch(context);
  return forward(draw, read, context);
}

static BOOL our_wglDeleteContext(HGLRC context) {
  FORWARD(wglDeleteContext);
  if (context) before_destroy(NULL, context);
  return forward(context);
}

/** A lookup that another lookup makes gets the real function, which is the one that our hook is to call. */
static void *our_wglGetProcAddress(const char *name) {
  FORWARD(wglGetProcAddress);
  void *found = forward(name), *first = NULL;
  if (!name || !is_function(found) || outer >> HOOK_wglGetProcAddress & 1 || !hook_named(name)) return found;
  void *_Atomic *known = extension_named(name);
  bool is_another = known && !atomic_compare_exchange_strong(known, &first, found) && first != found;
  return is_another ? found : hook_named(name);
}

void *gl_function(enum api api, const char *name) {
  (void)api;
  FORWARD(wglGetProcAddress);
  // opengl32.dll has only OpenGL 1.1. All that came later is the current context's driver's.
  void *found = find_loaded(L"opengl32.dll", name);
  if (!found && forward) found = forward(name);
  return is_function(found) ? found : NULL;
}

void *hook_named(const char *name) {
#define ADDRESS(name) our_##name,
  static void *const ADDRESSES[] = {HOOKS(ADDRESS)};
  if (*name != 'g' && *name != 'w' && *name != 'S') return NULL;
  for (enum hook hook = 0; hook < HOOK_COUNT; hook++) {
    if (strcmp(name, NAMES[hook]) == 0) return ADDRESSES[hook];
  }
  return gl_hook_named(name);
}

bool is_hooked_in(const char *file, const char *name) {
  return !extension_named(name) && _stricmp(file, strcmp(name, "SwapBuffers") == 0 ? "gdi32.dll" : "opengl32.dll") == 0;
}
