// The framebuffers that a program draws into: which they are, what they hold, and which of them is to be recorded.
#include "shim.h"

const struct wish *wish(void) {
  static struct wish parsed;
  static _Atomic bool known;
  if (known) return &parsed;
  struct wish read = {0};
  const char *text = read_variable("PINLANE_CAPTURE_TARGET");
  char *rest;
  if (text && *text) {
    long number = strtol(text, &rest, 10);
    if (*rest == 'x') read = (struct wish){OFFSCREEN, .width = number, .height = strtol(rest + 1, NULL, 10)};
    else read = (struct wish){number ? OFFSCREEN : LIST_ONLY, .name = number};
  }
  parsed = read;
  known = true;
  return &parsed;
}

void mark_drawn(struct context *context, unsigned name) {
  struct target *targets = context->targets;
  int index = 0;
  while (index < context->target_count && targets[index].name != name) index++;
  struct target target = index < context->target_count ? targets[index] : (struct target){.name = name};
  if (index == MAX_TARGETS) index--;
  else if (index == context->target_count) context->target_count++;
  memmove(targets + 1, targets, index * sizeof *targets);
  target.drawn = target.unsurveyed = true;
  targets[0] = target;
}

static int attachment_parameter(const struct context *context, unsigned name) {
  return framebuffer_parameter(context, GL_COLOR_ATTACHMENT0, name);
}

static void measure_renderbuffer(const struct context *context, unsigned name, struct surface *surface) {
  const struct gl *gl = &context->gl;
  int bound = gl_integer(context, GL_RENDERBUFFER_BINDING);
  gl->BindRenderbuffer(GL_RENDERBUFFER, name);
  gl->GetRenderbufferParameteriv(GL_RENDERBUFFER, GL_RENDERBUFFER_WIDTH, &surface->width);
  gl->GetRenderbufferParameteriv(GL_RENDERBUFFER, GL_RENDERBUFFER_HEIGHT, &surface->height);
  gl->GetRenderbufferParameteriv(GL_RENDERBUFFER, GL_RENDERBUFFER_INTERNAL_FORMAT, &surface->format);
  gl->BindRenderbuffer(GL_RENDERBUFFER, bound);
}

static void measure_attached_texture(const struct context *context, struct surface *surface) {
  const struct gl *gl = &context->gl;
  int level = attachment_parameter(context, GL_FRAMEBUFFER_ATTACHMENT_TEXTURE_LEVEL);
  if (!context->es && context->version >= 45) {
    gl->GetTextureLevelParameteriv(surface->texture, level, GL_TEXTURE_WIDTH, &surface->width);
    gl->GetTextureLevelParameteriv(surface->texture, level, GL_TEXTURE_HEIGHT, &surface->height);
    gl->GetTextureLevelParameteriv(surface->texture, level, GL_TEXTURE_INTERNAL_FORMAT, &surface->format);
    return;
  }
  bool is_part = attachment_parameter(context, GL_FRAMEBUFFER_ATTACHMENT_TEXTURE_CUBE_MAP_FACE) ||
                 attachment_parameter(context, GL_FRAMEBUFFER_ATTACHMENT_TEXTURE_LAYER);
  if (is_part || (context->es && context->version < 31)) return;
  // Nothing tells a texture's target here. The error of a wrong guess is ours, and the program must not meet it.
  if (!measure_level(context, surface->samples ? GL_TEXTURE_2D_MULTISAMPLE : GL_TEXTURE_2D, level, surface)) gl->GetError();
}

static void measure_bound(const struct context *context, struct surface *surface) {
  int type = attachment_parameter(context, GL_FRAMEBUFFER_ATTACHMENT_OBJECT_TYPE);
  if (type == GL_NONE || context->gl.CheckFramebufferStatus(GL_READ_FRAMEBUFFER) != GL_FRAMEBUFFER_COMPLETE) return;
  unsigned object = attachment_parameter(context, GL_FRAMEBUFFER_ATTACHMENT_OBJECT_NAME);
  surface->samples = gl_integer(context, GL_SAMPLES);
  surface->type = attachment_parameter(context, GL_FRAMEBUFFER_ATTACHMENT_COMPONENT_TYPE);
  for (int channel = 0; channel < 4; channel++) surface->bits[channel] = attachment_parameter(context, GL_FRAMEBUFFER_ATTACHMENT_RED_SIZE + channel);
  // One that was deleted while attached has no name to ask by.
  if (type == GL_RENDERBUFFER) {
    if (context->gl.IsRenderbuffer(object)) measure_renderbuffer(context, object, surface);
  } else if (context->gl.IsTexture(object)) {
    surface->texture = object;
    measure_attached_texture(context, surface);
  }
}

/** Its width is 0 when it holds no picture. */
static struct surface measure_target(const struct context *context, unsigned name) {
  const struct gl *gl = &context->gl;
  struct surface surface = {0};
  if (!gl->IsFramebuffer(name)) return surface;
  int draws = gl_integer(context, GL_DRAW_FRAMEBUFFER_BINDING), reads = gl_integer(context, GL_READ_FRAMEBUFFER_BINDING);
  gl->BindFramebuffer(GL_FRAMEBUFFER, name);
  measure_bound(context, &surface);
  gl->BindFramebuffer(GL_DRAW_FRAMEBUFFER, draws);
  gl->BindFramebuffer(GL_READ_FRAMEBUFFER, reads);
  return surface;
}

static void report(struct message *message, const struct surface *surface) {
  const int *bits = surface->bits;
  const char *channels = bits[2] ? "RGB" : bits[1] ? "RG" : "R";
  const char *type = surface->type == GL_FLOAT ? "F" : surface->type == GL_INT ? "I" : surface->type == GL_UNSIGNED_INT ? "UI" : "";
  if (bits[3] && bits[3] != bits[0]) snprintf(message->text, sizeof message->text, "%s%d_A%d%s", channels, bits[0], bits[3], type);
  else snprintf(message->text, sizeof message->text, "%s%s%d%s", channels, bits[3] ? "A" : "", bits[0], type);
  message->kind = TARGET;
  message->width = surface->width;
  message->height = surface->height;
  message->samples = surface->samples;
  if (surface->width > 0) tell_aside(message);
}

void survey_targets(struct context *context) {
  for (struct target *target = context->targets; target < context->targets + context->target_count; target++) {
    if (!target->unsurveyed) continue;
    target->unsurveyed = false;
    struct surface surface = measure_target(context, target->name);
    if (memcmp(&surface, &target->reported, sizeof surface) == 0) continue;
    target->reported = surface;
    report(&(struct message){.slot = target->name, .owner = (uintptr_t)context->handle}, &surface);
  }
}

void survey_window(struct context *context, struct window window) {
  struct surface surface = {0};
  measure_window(window, &surface.width, &surface.height);
  struct source source;
  open_window(&source, context, &surface);
  surface.samples = gl_integer(context, GL_SAMPLES);
  close_source(&source);
  if (memcmp(&surface, &context->reported_window, sizeof surface) == 0) return;
  context->reported_window = surface;
  report(&(struct message){.owner = (uintptr_t)window.surface}, &surface);
}

struct target *find_wanted(struct context *context, struct surface *surface) {
  const struct wish *wanted = wish();
  for (struct target *target = context->targets; target < context->targets + context->target_count; target++) {
    if (wanted->name && target->name != wanted->name) continue;
    *surface = measure_target(context, target->name);
    if (wanted->name ? surface->width > 0 : surface->width == wanted->width && surface->height == wanted->height) return target;
  }
  return NULL;
}

static bool is_read(const struct context *context, const struct target *target, const struct surface *surface, struct frame_end end) {
  if (end.texture_target) return end.texture_target == GL_TEXTURE_2D && gl_integer(context, GL_TEXTURE_BINDING_2D) == (int)surface->texture;
  return end.texture ? end.texture == surface->texture : gl_integer(context, GL_READ_FRAMEBUFFER_BINDING) == (int)target->name;
}

enum end_kind weigh_end(const struct context *context, const struct target *target, const struct surface *surface, struct frame_end end) {
  if (end.kind == AT_SWAP || (end.kind == AT_READBACK && is_read(context, target, surface, end))) return end.kind;
  if (!target->drawn) return NO_END;
  return end.kind == AT_READBACK ? AT_OTHER_READBACK : end.kind;
}
