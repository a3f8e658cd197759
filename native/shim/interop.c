// The path within an NVIDIA GPU: a blit into our own texture, which CUDA copies into a ring that the recorder imports.
#include "shim.h"

#include <dlfcn.h>

#include "driver.h"

/** The driver backs an allocation of whole granules with memory of its own, so a handle exposes nothing else. */
enum { GRANULE_BYTES = 2 << 20 };

static struct {
#define MEMBER(name, ...) CUresult (*name)(__VA_ARGS__);
  DRIVER_CALLS(MEMBER)
} driver;

/** Not the primary context: a program that resets that one, or waits for it, must not meet our work there. */
static CUcontext own_context;
static CUstream stream;
static CUdeviceptr ring;
static struct message arriving[MAX_SLOTS];

static const char *describe(const char *call, CUresult status) {
  static char text[128];
  const char *name = NULL;
  if (!status) return NULL;
  driver.cuGetErrorName(status, &name);
  snprintf(text, sizeof text, "%s failed in the program with %s (%d)", call, name ? name : "an error", status);
  return text;
}

#define TRY(call, ...)                                               \
  do {                                                               \
    const char *fault_ = describe(#call, driver.call(__VA_ARGS__));  \
    if (fault_) return fault_;                                       \
  } while (0)

static bool enter(void) { return driver.cuCtxPushCurrent_v2(own_context) == 0; }

/** Gives the thread back the context that the program had current, or none. */
static void leave(void) {
  CUcontext ours;
  driver.cuCtxPopCurrent_v2(&ours);
}

static const char *start_driver(void) {
  const char *chosen = getenv("PINLANE_CUDA_LIBRARY");
  void *library = dlopen(chosen && *chosen ? chosen : "libcuda.so.1", RTLD_LAZY);
  if (!library) return "the program cannot load libcuda.so.1";
#define LOAD(name, ...) \
  if (!(driver.name = (CUresult(*)(__VA_ARGS__))real_dlsym(library, #name))) return "the CUDA driver has no " #name;
  DRIVER_CALLS(LOAD)
  CUdevice device;
  TRY(cuInit, 0);
  TRY(cuDeviceGetByPCIBusId, &device, recorder.welcome.text);
  TRY(cuCtxCreate_v2, &own_context, 0, device);
  CUresult status = driver.cuStreamCreate(&stream, STREAM_NON_BLOCKING);
  leave();
  return describe("cuStreamCreate", status);
}

static void make_copy_texture(struct context *context, struct shape shape) {
  const struct gl *gl = &context->gl;
  int texture = gl_integer(context, GL_TEXTURE_BINDING_2D), buffer = gl_integer(context, GL_PIXEL_UNPACK_BUFFER_BINDING);
  gl->GenTextures(1, &context->copy_texture);
  gl->BindTexture(GL_TEXTURE_2D, context->copy_texture);
  gl->BindBuffer(GL_PIXEL_UNPACK_BUFFER, 0);
  gl->TexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, shape.width, shape.height, 0, GL_RGBA, GL_UNSIGNED_BYTE, NULL);
  gl->TexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
  gl->TexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
  gl->BindBuffer(GL_PIXEL_UNPACK_BUFFER, buffer);
  gl->BindTexture(GL_TEXTURE_2D, texture);
  gl->GenFramebuffers(1, &context->copy_framebuffer);
  gl->BindFramebuffer(GL_DRAW_FRAMEBUFFER, context->copy_framebuffer);
  gl->FramebufferTexture2D(GL_DRAW_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, context->copy_texture, 0);
  context->copy_width = shape.width;
  context->copy_height = shape.height;
}

/** Registering is slow, so each GL context keeps its texture until the size changes. */
static const char *share_texture(struct context *context, struct shape shape) {
  if (context->resource && context->copy_width == shape.width && context->copy_height == shape.height) return NULL;
  release_interop(context);
  make_copy_texture(context, shape);
  if (context->gl.CheckFramebufferStatus(GL_DRAW_FRAMEBUFFER) != GL_FRAMEBUFFER_COMPLETE) {
    return "OpenGL cannot make a texture of the frame's size";
  }
  CUgraphicsResource resource;
  TRY(cuCtxPushCurrent_v2, own_context);
  CUresult status = driver.cuGraphicsGLRegisterImage(&resource, context->copy_texture, GL_TEXTURE_2D, REGISTER_READ_ONLY);
  leave();
  if (!status) context->resource = resource;
  return describe("cuGraphicsGLRegisterImage", status);
}

static const char *export_ring(size_t bytes, char handle[64]) {
  CUdeviceptr address;
  CUipcMemHandle exported;
  TRY(cuMemAlloc_v2, &address, (bytes + GRANULE_BYTES - 1) / GRANULE_BYTES * GRANULE_BYTES);
  TRY(cuIpcGetMemHandle, &exported, ring = address);
  memcpy(handle, &exported, sizeof exported);
  return NULL;
}

const char *allocate_on_gpu(const struct source *source, size_t bytes, char handle[64]) {
  const char *fault = stream ? NULL : start_driver();
  if (!fault) fault = share_texture(source->context, source->shape);
  if (fault) return fault;
  TRY(cuCtxPushCurrent_v2, own_context);
  fault = export_ring(bytes, handle);
  leave();
  return fault;
}

static void set_scissor_test(const struct context *context, bool on) {
  const struct gl *gl = &context->gl;
  // Where there are several viewports, the plain calls would change the test of them all.
  if (!context->es && context->version >= 41) (on ? gl->Enablei : gl->Disablei)(GL_SCISSOR_TEST, 0);
  else (on ? gl->Enable : gl->Disable)(GL_SCISSOR_TEST);
}

static void blit(const struct context *context, int width, int height) {
  const struct gl *gl = &context->gl;
  bool scissors = gl->IsEnabled(GL_SCISSOR_TEST), discards = gl->IsEnabled(GL_RASTERIZER_DISCARD);
  if (scissors) set_scissor_test(context, false);
  if (discards) gl->Disable(GL_RASTERIZER_DISCARD);
  gl->BindFramebuffer(GL_DRAW_FRAMEBUFFER, context->copy_framebuffer);
  gl->BlitFramebuffer(0, 0, width, height, 0, 0, width, height, GL_COLOR_BUFFER_BIT, GL_NEAREST);
  gl->BindFramebuffer(GL_DRAW_FRAMEBUFFER, 0);
  if (discards) gl->Enable(GL_RASTERIZER_DISCARD);
  if (scissors) set_scissor_test(context, true);
}

static const char *copy_mapped(CUgraphicsResource resource, struct shape shape, unsigned slot) {
  size_t row_bytes = (size_t)4 * shape.width;
  CUDA_MEMCPY2D copy = {.srcMemoryType = MEMORY_ARRAY, .dstMemoryType = MEMORY_DEVICE, .dstPitch = row_bytes,
                        .dstDevice = ring + slot * frame_bytes(shape), .WidthInBytes = row_bytes, .Height = shape.height};
  TRY(cuGraphicsSubResourceGetMappedArray, &copy.srcArray, resource, 0, 0);
  TRY(cuMemcpy2DAsync_v2, &copy, stream);
  return NULL;
}

/** Runs on a thread of the driver's, so that the program never waits for the GPU. */
static void announce(void *frame) { tell(frame); }

static const char *queue_copy(const struct source *source, const struct message *frame) {
  // Mapping puts the copy after the blit, and unmapping puts the next blit after the copy.
  CUgraphicsResource resource = source->context->resource;
  TRY(cuGraphicsMapResources, 1, &resource, stream);
  const char *fault = copy_mapped(resource, source->shape, frame->slot);
  TRY(cuGraphicsUnmapResources, 1, &resource, stream);
  if (fault) return fault;
  arriving[frame->slot] = *frame;
  TRY(cuLaunchHostFunc, stream, announce, &arriving[frame->slot]);
  return NULL;
}

const char *copy_on_gpu(const struct source *source, const struct message *frame) {
  const char *fault = share_texture(source->context, source->shape);
  if (fault) return fault;
  blit(source->context, source->shape.width, source->shape.height);
  TRY(cuCtxPushCurrent_v2, own_context);
  fault = queue_copy(source, frame);
  leave();
  return fault;
}

void finish_gpu_copies(void) {
  if (!ring || !enter()) return;
  driver.cuStreamSynchronize(stream);
  leave();
}

void free_on_gpu(void) {
  if (ring && enter()) {
    driver.cuMemFree_v2(ring);
    leave();
  }
  ring = 0;
}

void release_interop(struct context *context) {
  if (context->resource && enter()) {
    driver.cuStreamSynchronize(stream);
    driver.cuGraphicsUnregisterResource(context->resource);
    leave();
  }
  if (context->copy_texture) {
    context->gl.DeleteFramebuffers(1, &context->copy_framebuffer);
    context->gl.DeleteTextures(1, &context->copy_texture);
  }
  context->resource = NULL;
  context->copy_texture = context->copy_framebuffer = 0;
}
