// Binds a window, a framebuffer or a texture, reads it, and puts the program's state back afterwards.
#include "shim.h"

static const unsigned PACKING[] = {GL_PACK_ALIGNMENT, GL_PACK_ROW_LENGTH, GL_PACK_SKIP_ROWS, GL_PACK_SKIP_PIXELS};
static const struct {
  unsigned name;
  float neutral;
} TRANSFER[] = {{GL_RED_SCALE, 1}, {GL_GREEN_SCALE, 1}, {GL_BLUE_SCALE, 1}, {GL_ALPHA_SCALE, 1}, {GL_RED_BIAS, 0},
                {GL_GREEN_BIAS, 0}, {GL_BLUE_BIAS, 0},  {GL_ALPHA_BIAS, 0}, {GL_MAP_COLOR, 0}};

static void save_state(struct source *source, struct context *context) {
  *source = (struct source){.context = context, .end = AT_SWAP};
  if (context->has_framebuffers) source->draw_framebuffer = gl_integer(context, GL_DRAW_FRAMEBUFFER_BINDING);
  if (has_read_binding(context)) source->read_framebuffer = gl_integer(context, GL_READ_FRAMEBUFFER_BINDING);
  source->srgb = !context->es && context->version >= 30 && context->gl.IsEnabled(GL_FRAMEBUFFER_SRGB);
  if (source->srgb) context->gl.Disable(GL_FRAMEBUFFER_SRGB);
}

int framebuffer_parameter(const struct context *context, unsigned attachment, unsigned name) {
  int value = 0;
  context->gl.GetFramebufferAttachmentParameteriv(GL_READ_FRAMEBUFFER, attachment, name, &value);
  return value;
}

static int window_bits(const struct context *context, int channel) {
  if (context->es || context->fixed_function) return gl_integer(context, GL_RED_BITS + channel);
  for (unsigned buffer = GL_BACK_LEFT; buffer >= GL_FRONT_LEFT; buffer -= GL_BACK_LEFT - GL_FRONT_LEFT) {
    if (framebuffer_parameter(context, buffer, GL_FRAMEBUFFER_ATTACHMENT_OBJECT_TYPE) == GL_NONE) continue;
    return framebuffer_parameter(context, buffer, GL_FRAMEBUFFER_ATTACHMENT_RED_SIZE + channel);
  }
  return 8;
}

static struct shape shape_of(const struct surface *surface) {
  return (struct shape){surface->width, surface->height, .alpha = surface->bits[3] > 0, .deep = surface->bits[0] > 8};
}

static void read_from_back(struct source *source) {
  const struct context *context = source->context;
  if (context->es && context->version < 30) return;
  source->read_buffer = gl_integer(context, GL_READ_BUFFER);
  int wanted = context->es || gl_integer(context, GL_DOUBLEBUFFER) ? GL_BACK : GL_FRONT;
  // Drivers differ in what they call the one buffer of a pbuffer, so any name for it is left alone.
  source->moved_read_buffer = source->read_buffer != wanted && (wanted == GL_BACK || source->read_buffer == GL_NONE);
  if (source->moved_read_buffer) context->gl.ReadBuffer(wanted);
}

// glReadPixels resolves a multisampled window by itself.
void open_window(struct source *source, struct context *context, struct surface *surface) {
  save_state(source, context);
  if (context->has_framebuffers) context->gl.BindFramebuffer(GL_FRAMEBUFFER, 0);
  read_from_back(source);
  for (int channel = 0; channel < 4; channel++) surface->bits[channel] = window_bits(context, channel);
  source->shape = shape_of(surface);
}

static void bind_resolver(struct context *context, const struct surface *surface) {
  const struct gl *gl = &context->gl;
  const struct surface *old = &context->resolved_from;
  if (!context->resolver) {
    gl->GenFramebuffers(1, &context->resolver);
    gl->GenRenderbuffers(1, &context->resolved);
  }
  gl->BindFramebuffer(GL_DRAW_FRAMEBUFFER, context->resolver);
  if (old->width == surface->width && old->height == surface->height && old->format == surface->format) return;
  int bound = gl_integer(context, GL_RENDERBUFFER_BINDING);
  gl->BindRenderbuffer(GL_RENDERBUFFER, context->resolved);
  gl->RenderbufferStorage(GL_RENDERBUFFER, surface->format, surface->width, surface->height);
  gl->BindRenderbuffer(GL_RENDERBUFFER, bound);
  gl->FramebufferRenderbuffer(GL_DRAW_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, context->resolved);
  context->resolved_from = *surface;
}

/** Unlike a window, a multisampled framebuffer cannot be read as it is. */
static void resolve(struct source *source, const struct surface *surface) {
  struct context *context = source->context;
  const struct gl *gl = &context->gl;
  const unsigned hindrances[] = {GL_SCISSOR_TEST, GL_RASTERIZER_DISCARD};
  size_t count = context->version >= 30 ? 2 : 1;
  bool enabled[COUNT(hindrances)];
  bind_resolver(context, surface);
  for (size_t index = 0; index < count; index++) {
    if ((enabled[index] = gl->IsEnabled(hindrances[index]))) gl->Disable(hindrances[index]);
  }
  gl->BlitFramebuffer(0, 0, surface->width, surface->height, 0, 0, surface->width, surface->height, GL_COLOR_BUFFER_BIT, GL_NEAREST);
  for (size_t index = 0; index < count; index++) {
    if (enabled[index]) gl->Enable(hindrances[index]);
  }
  if (source->moved_read_buffer) gl->ReadBuffer(source->read_buffer);
  source->moved_read_buffer = false;
  gl->BindFramebuffer(GL_READ_FRAMEBUFFER, context->resolver);
}

const char *open_framebuffer(struct source *source, struct context *context, unsigned name, const struct surface *surface) {
  bool is_colour = surface->type == GL_UNSIGNED_NORMALIZED || (surface->type == GL_FLOAT && !context->es);
  if (!is_colour) return "OpenGL cannot read that framebuffer's format as 8-bit colours. Choose another from --list";
  save_state(source, context);
  source->shape = shape_of(surface);
  context->gl.BindFramebuffer(GL_READ_FRAMEBUFFER, name);
  source->read_buffer = gl_integer(context, GL_READ_BUFFER);
  source->moved_read_buffer = source->read_buffer != GL_COLOR_ATTACHMENT0;
  if (source->moved_read_buffer) context->gl.ReadBuffer(GL_COLOR_ATTACHMENT0);
  if (surface->samples) resolve(source, surface);
  return NULL;
}

bool measure_level(const struct context *context, unsigned target, int level, struct surface *surface) {
  const struct gl *gl = &context->gl;
  unsigned binding = target == GL_TEXTURE_2D ? GL_TEXTURE_BINDING_2D : GL_TEXTURE_BINDING_2D_MULTISAMPLE;
  int bound = gl_integer(context, binding);
  gl->BindTexture(target, surface->texture);
  if (gl_integer(context, binding) != (int)surface->texture) return false;
  gl->GetTexLevelParameteriv(target, level, GL_TEXTURE_WIDTH, &surface->width);
  gl->GetTexLevelParameteriv(target, level, GL_TEXTURE_HEIGHT, &surface->height);
  gl->GetTexLevelParameteriv(target, level, GL_TEXTURE_INTERNAL_FORMAT, &surface->format);
  gl->BindTexture(target, bound);
  return true;
}

static const char *measure_texture(const struct context *context, unsigned texture, struct shape *shape) {
  if (context->version < (context->es ? 31 : 30)) return "pinlane_frame needs OpenGL 3.0 or OpenGL ES 3.1";
  if (!context->gl.IsTexture(texture)) return "pinlane_frame was given a name that is no texture of the current context";
  struct surface level = {.texture = texture};
  if (!measure_level(context, GL_TEXTURE_2D, 0, &level)) return "pinlane_frame takes a GL_TEXTURE_2D. Blit the picture into one first";
  *shape = (struct shape){level.width, level.height, .alpha = level.format == GL_RGBA8 || level.format == GL_RGBA || level.format == GL_SRGB8_ALPHA8};
  if (shape->alpha || level.format == GL_RGB8 || level.format == GL_RGB) return NULL;
  return "pinlane_frame takes a GL_RGBA8, GL_SRGB8_ALPHA8 or GL_RGB8 texture. Blit the picture into one first";
}

const char *open_texture(struct source *source, struct context *context, unsigned texture) {
  const struct gl *gl = &context->gl;
  struct shape shape = {0};
  const char *fault = measure_texture(context, texture, &shape);
  if (fault) return fault;
  save_state(source, context);
  source->shape = shape;
  source->texture = texture;
  if (!context->texture_reader) gl->GenFramebuffers(1, &context->texture_reader);
  gl->BindFramebuffer(GL_READ_FRAMEBUFFER, context->texture_reader);
  gl->FramebufferTexture2D(GL_READ_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, texture, 0);
  if (gl->CheckFramebufferStatus(GL_READ_FRAMEBUFFER) == GL_FRAMEBUFFER_COMPLETE) return NULL;
  close_source(source);
  return "pinlane_frame cannot read level 0 of the texture. Give it storage, and make it the base level";
}

void close_source(const struct source *source) {
  const struct context *context = source->context;
  const struct gl *gl = &context->gl;
  // While it is attached, a texture that the program deletes keeps its memory.
  if (source->texture) gl->FramebufferTexture2D(GL_READ_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, 0, 0);
  if (source->moved_read_buffer) gl->ReadBuffer(source->read_buffer);
  if (source->srgb) gl->Enable(GL_FRAMEBUFFER_SRGB);
  if (context->has_framebuffers) gl->BindFramebuffer(GL_FRAMEBUFFER, source->draw_framebuffer);
  if (has_read_binding(context)) gl->BindFramebuffer(GL_READ_FRAMEBUFFER, source->read_framebuffer);
}

void release_sources(struct context *context) {
  if (context->texture_reader) context->gl.DeleteFramebuffers(1, &context->texture_reader);
  if (context->resolver) context->gl.DeleteFramebuffers(1, &context->resolver);
  if (context->resolved) context->gl.DeleteRenderbuffers(1, &context->resolved);
}

unsigned bind_pack_buffer(const struct context *context, unsigned buffer) {
  if (context->version < (context->es ? 30 : 21)) return 0;
  unsigned bound = gl_integer(context, GL_PIXEL_PACK_BUFFER_BINDING);
  context->gl.BindBuffer(GL_PIXEL_PACK_BUFFER, buffer);
  return bound;
}

void read_plainly(const struct source *source, void *target) {
  const struct context *context = source->context;
  const struct gl *gl = &context->gl;
  size_t packings = context->es && context->version < 30 ? 1 : COUNT(PACKING);
  size_t transfers = context->fixed_function ? COUNT(TRANSFER) : 0;
  int packing[COUNT(PACKING)];
  float transfer[COUNT(TRANSFER)];
  for (size_t index = 0; index < packings; index++) {
    packing[index] = gl_integer(context, PACKING[index]);
    gl->PixelStorei(PACKING[index], PACKING[index] == GL_PACK_ALIGNMENT ? 4 : 0);
  }
  for (size_t index = 0; index < transfers; index++) {
    gl->GetFloatv(TRANSFER[index].name, &transfer[index]);
    gl->PixelTransferf(TRANSFER[index].name, TRANSFER[index].neutral);
  }
  gl->ReadPixels(0, 0, source->shape.width, source->shape.height, GL_RGBA, GL_UNSIGNED_BYTE, target);
  for (size_t index = 0; index < transfers; index++) gl->PixelTransferf(TRANSFER[index].name, transfer[index]);
  for (size_t index = 0; index < packings; index++) gl->PixelStorei(PACKING[index], packing[index]);
}
