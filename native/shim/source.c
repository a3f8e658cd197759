// Binds a window or a texture, reads it, and puts the program's state back afterwards.
#include "shim.h"

static const unsigned PACKING[] = {GL_PACK_ALIGNMENT, GL_PACK_ROW_LENGTH, GL_PACK_SKIP_ROWS, GL_PACK_SKIP_PIXELS};
static const struct {
  unsigned name;
  float neutral;
} TRANSFER[] = {{GL_RED_SCALE, 1}, {GL_GREEN_SCALE, 1}, {GL_BLUE_SCALE, 1}, {GL_ALPHA_SCALE, 1}, {GL_RED_BIAS, 0},
                {GL_GREEN_BIAS, 0}, {GL_BLUE_BIAS, 0},  {GL_ALPHA_BIAS, 0}, {GL_MAP_COLOR, 0}};

static bool has_read_binding(const struct context *context) {
  return context->has_framebuffers && (!context->es || context->version >= 30);
}

static void save_state(struct source *source, struct context *context) {
  *source = (struct source){.context = context};
  if (context->has_framebuffers) source->draw_framebuffer = gl_integer(context, GL_DRAW_FRAMEBUFFER_BINDING);
  if (has_read_binding(context)) source->read_framebuffer = gl_integer(context, GL_READ_FRAMEBUFFER_BINDING);
  source->srgb = !context->es && context->version >= 30 && context->gl.IsEnabled(GL_FRAMEBUFFER_SRGB);
  if (source->srgb) context->gl.Disable(GL_FRAMEBUFFER_SRGB);
}

static int window_parameter(const struct context *context, unsigned buffer, unsigned name) {
  int value = 0;
  context->gl.GetFramebufferAttachmentParameteriv(GL_READ_FRAMEBUFFER, buffer, name, &value);
  return value;
}

static bool window_has_alpha(const struct context *context) {
  if (context->es || context->fixed_function) return gl_integer(context, GL_ALPHA_BITS) > 0;
  for (unsigned buffer = GL_BACK_LEFT; buffer >= GL_FRONT_LEFT; buffer -= GL_BACK_LEFT - GL_FRONT_LEFT) {
    if (window_parameter(context, buffer, GL_FRAMEBUFFER_ATTACHMENT_OBJECT_TYPE) == GL_NONE) continue;
    return window_parameter(context, buffer, GL_FRAMEBUFFER_ATTACHMENT_ALPHA_SIZE) > 0;
  }
  return true;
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
void open_window(struct source *source, struct context *context, int width, int height) {
  save_state(source, context);
  if (context->has_framebuffers) context->gl.BindFramebuffer(GL_FRAMEBUFFER, 0);
  read_from_back(source);
  source->shape = (struct shape){width, height, window_has_alpha(context)};
}

static const char *measure_texture(const struct context *context, unsigned texture, struct shape *shape) {
  const struct gl *gl = &context->gl;
  if (context->version < (context->es ? 31 : 30)) return "pinlane_frame needs OpenGL 3.0 or OpenGL ES 3.1";
  if (!gl->IsTexture(texture)) return "pinlane_frame was given a name that is no texture of the current context";
  int format = 0, bound = gl_integer(context, GL_TEXTURE_BINDING_2D);
  // The one call that can raise GL's error flag: not every driver tells a texture's target beforehand.
  gl->BindTexture(GL_TEXTURE_2D, texture);
  if (gl_integer(context, GL_TEXTURE_BINDING_2D) != (int)texture) return "pinlane_frame takes a GL_TEXTURE_2D. Blit the picture into one first";
  gl->GetTexLevelParameteriv(GL_TEXTURE_2D, 0, GL_TEXTURE_WIDTH, &shape->width);
  gl->GetTexLevelParameteriv(GL_TEXTURE_2D, 0, GL_TEXTURE_HEIGHT, &shape->height);
  gl->GetTexLevelParameteriv(GL_TEXTURE_2D, 0, GL_TEXTURE_INTERNAL_FORMAT, &format);
  gl->BindTexture(GL_TEXTURE_2D, bound);
  shape->alpha = format == GL_RGBA8 || format == GL_RGBA || format == GL_SRGB8_ALPHA8;
  if (shape->alpha || format == GL_RGB8 || format == GL_RGB) return NULL;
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
