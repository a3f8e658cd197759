// The path within an NVIDIA GPU: OpenGL imports the ring as a pixel buffer, and reads each frame straight into its slot.
// No CUDA work runs in the program, since every switch of the card to CUDA and back would hold OpenGL up.
#include "shim.h"

#define MEMORY_EXTENSION BY_SYSTEM("GL_EXT_memory_object_fd", "GL_EXT_memory_object_win32")

static bool has_extension(const struct context *context, const char *name) {
  for (int index = gl_integer(context, GL_NUM_EXTENSIONS); index-- > 0;) {
    if (strcmp(context->gl.GetStringi(GL_EXTENSIONS, index), name) == 0) return true;
  }
  return false;
}

const char *interop_obstacle(const struct context *context) {
  const char *vendor = context->gl.GetString(GL_VENDOR);
  if (!vendor || !strstr(vendor, "NVIDIA")) return "the program does not draw with NVIDIA's driver";
  if (!has_fences(context)) return "the context is older than OpenGL 3.2 or OpenGL ES 3.0";
  if (!has_extension(context, MEMORY_EXTENSION)) return "the context has no " MEMORY_EXTENSION;
  return NULL;
}

static bool is_on_our_card(const struct context *context) {
  unsigned char card[sizeof gpu_memory.card] = {0};
  context->gl.GetUnsignedBytei_vEXT(GL_DEVICE_UUID_EXT, 0, card);
  return memcmp(card, gpu_memory.card, sizeof card) == 0;
}

/** It takes `memory` over. */
static bool import_as_buffer(struct context *context, shareable memory) {
  const struct gl *gl = &context->gl;
  int bytes = 0;
  gl->CreateMemoryObjectsEXT(1, &context->ring_memory);
  import_memory(gl, context->ring_memory, gpu_memory.bytes, memory);
  gl->GenBuffers(1, &context->ring_buffer);
  unsigned bound = bind_pack_buffer(context, context->ring_buffer);
  gl->BufferStorageMemEXT(GL_PIXEL_PACK_BUFFER, gpu_memory.bytes, context->ring_memory, 0);
  gl->GetBufferParameteriv(GL_PIXEL_PACK_BUFFER, GL_BUFFER_SIZE, &bytes);
  bind_pack_buffer(context, bound);
  // The errors of a refused import are ours, and the program must not meet them.
  for (int errors = 0; !bytes && errors < 2; errors++) gl->GetError();
  return bytes != 0;
}

const char *share_ring_with(struct context *context) {
  if (context->ring_buffer && context->ring_generation == gpu_memory.generation) return NULL;
  release_interop(context);
  const char *fault = interop_obstacle(context);
  if (fault) return fault;
  if (!is_on_our_card(context)) return "the program draws on another card than the recorder's";
  shareable memory;
  if ((fault = export_gpu_memory(&memory))) return fault;
  if (!import_as_buffer(context, memory)) return "OpenGL cannot import CUDA's memory";
  context->ring_generation = gpu_memory.generation;
  return NULL;
}

void copy_on_gpu(const struct source *source, unsigned slots, struct message *frame) {
  static unsigned char stamps[MAX_SLOTS];
  const struct context *context = source->context;
  const struct gl *gl = &context->gl;
  size_t bytes = frame_bytes(source->shape);
  frame->stamp = stamps[frame->slot] = stamps[frame->slot] % (STAMPS - 1) + 1;

  unsigned bound = bind_pack_buffer(context, context->ring_buffer);
  read_plainly(source, (void *)(frame->slot * bytes));
  // The card waits here, and the program does not: the stamp must land after the last pixel.
  void *fence = gl->FenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
  gl->WaitSync(fence, 0, GL_TIMEOUT_IGNORED);
  gl->DeleteSync(fence);
  gl->CopyBufferSubData(GL_PIXEL_PACK_BUFFER, GL_PIXEL_PACK_BUFFER, slots * bytes + offsetof(struct ring_tail, numbers[frame->stamp]),
                        slots * bytes + offsetof(struct ring_tail, stamps[frame->slot]), sizeof(uint32_t));
  bind_pack_buffer(context, bound);
  gl->Flush();
  tell(frame);
}

void release_interop(struct context *context) {
  if (context->ring_buffer) context->gl.DeleteBuffers(1, &context->ring_buffer);
  if (context->ring_memory) context->gl.DeleteMemoryObjectsEXT(1, &context->ring_memory);
  context->ring_buffer = context->ring_memory = 0;
}
