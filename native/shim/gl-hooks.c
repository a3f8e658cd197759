// The functions of OpenGL itself that the shim stands in for, to follow what is drawn offscreen.
#include "shim.h"

#define HOOKS(X) X(glBindFramebuffer) X(glBindFramebufferEXT) X(glFlush) X(glFinish) X(glReadPixels) X(glGetTexImage) X(glGetTextureImage)

/** Windows finds a hook only through `hook_named`. */
#define HOOK BY_SYSTEM(EXPORT, static)

/** Calls the real function. A library in front of it, called by us, may have looked for that and been given ours. */
#define FORWARD(name, ...)                                                                    \
  static void *_Atomic next;                                                                  \
  static THREAD_LOCAL bool forwarding;                                                        \
  if (!next) next = find_real(__builtin_return_address(0), #name);                            \
  bool again = forwarding;                                                                    \
  __typeof__(&name) forward = (__typeof__(&name))(again ? find_innermost(#name) : next);      \
  forwarding = true;                                                                          \
  if (forward) forward(__VA_ARGS__);                                                          \
  forwarding = again

HOOK void glBindFramebuffer(unsigned target, unsigned name) {
  before_bind(target, name);
  FORWARD(glBindFramebuffer, target, name);
}

HOOK void glBindFramebufferEXT(unsigned target, unsigned name) {
  before_bind(target, name);
  FORWARD(glBindFramebufferEXT, target, name);
}

HOOK void glFlush(void) {
  before_frame_end((struct frame_end){.kind = AT_FLUSH});
  FORWARD(glFlush);
  after_frame_end();
}

HOOK void glFinish(void) {
  before_frame_end((struct frame_end){.kind = AT_FINISH});
  FORWARD(glFinish);
  after_frame_end();
}

HOOK void glReadPixels(int x, int y, int width, int height, unsigned format, unsigned type, void *pixels) {
  before_frame_end((struct frame_end){.kind = AT_READBACK});
  FORWARD(glReadPixels, x, y, width, height, format, type, pixels);
  after_frame_end();
}

HOOK void glGetTexImage(unsigned target, int level, unsigned format, unsigned type, void *pixels) {
  before_frame_end((struct frame_end){.kind = AT_READBACK, .texture_target = target});
  FORWARD(glGetTexImage, target, level, format, type, pixels);
  after_frame_end();
}

HOOK void glGetTextureImage(unsigned texture, int level, unsigned format, unsigned type, int bytes, void *pixels) {
  before_frame_end((struct frame_end){.kind = AT_READBACK, .texture = texture});
  FORWARD(glGetTextureImage, texture, level, format, type, bytes, pixels);
  after_frame_end();
}

void *gl_hook_named(const char *name) {
#define MATCH(hook) if (strcmp(name, #hook) == 0) return (void *)hook;
  HOOKS(MATCH)
  return NULL;
}
