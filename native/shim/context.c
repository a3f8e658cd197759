// The program's GL contexts that frames have come from, and what each can do.
#include "shim.h"

struct context *contexts;

int gl_integer(const struct context *context, unsigned name) {
  int value = 0;
  context->gl.GetIntegerv(name, &value);
  return value;
}

static bool has_fixed_function(const struct context *context) {
  if (context->es || context->version == 31) return false;
  if (context->version < 30) return true;
  if (gl_integer(context, GL_CONTEXT_FLAGS) & GL_CONTEXT_FLAG_FORWARD_COMPATIBLE_BIT) return false;
  // NVIDIA names no profile at all for a context that asked for none.
  return context->version < 32 || !(gl_integer(context, GL_CONTEXT_PROFILE_MASK) & GL_CONTEXT_CORE_PROFILE_BIT);
}

static bool has_framebuffers(const struct context *context) {
  if (context->version >= (context->es ? 20 : 30)) return true;
  const char *extensions = context->gl.GetString(GL_EXTENSIONS);
  return extensions && strstr(extensions, "GL_ARB_framebuffer_object");
}

static bool describe(struct context *context) {
#define LOAD(result, name, ...) context->gl.name = (result(*)(__VA_ARGS__))gl_function(context->api, "gl" #name);
  GL_CALLS(LOAD)
  const char *version = context->gl.GetString ? context->gl.GetString(GL_VERSION) : NULL;
  const char *dot = version ? strstr(version, ".") : NULL;
  if (!dot || dot == version) return false;
  context->es = strstr(version, "OpenGL ES") == version;
  context->version = 10 * (dot[-1] - '0') + (dot[1] - '0');
  context->fixed_function = has_fixed_function(context);
  context->has_framebuffers = has_framebuffers(context);
  return true;
}

struct context *current_context(enum api api) {
  void *handle = current_handle(api);
  if (!handle) return NULL;
  for (struct context *known = contexts; known; known = known->next) {
    if (known->handle == handle) return known;
  }
  struct context *context = calloc(1, sizeof *context);
  if (!context) return NULL;
  *context = (struct context){.api = api, .display = current_display(api), .handle = handle, .next = contexts};
  if (describe(context)) return contexts = context;
  free(context);
  return NULL;
}

struct context *any_current_context(void) {
  static enum api last;
  for (int tried = 0; tried < API_COUNT; tried++, last = (last + 1) % API_COUNT) {
    struct context *context = current_context(last);
    if (context) return context;
  }
  return NULL;
}

bool is_current(const struct context *context) { return current_handle(context->api) == context->handle; }

void forget_context(struct context *context) {
  struct context **place = &contexts;
  while (*place != context) place = &(*place)->next;
  *place = context->next;
  free(context);
}
