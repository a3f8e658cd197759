// Launches: their limits, and the memory that a running kernel may touch.
#include "double.h"
#include "ptx/ptx.h"

struct queued_launch {
  struct work work;
  struct launch launch;
  int function;
  _Alignas(16) char parameters[];
};

static const char *open_window(void *self, uintptr_t address, size_t bytes, bool writing, struct window *window) {
  const struct work *work = self;
  struct region *region = region_at(address);
  if (!region && settings.pageable_access && !reservation_at(address) && host_has(address, bytes)) {
    *window = (struct window){address - address % PAGE_BYTES, ROUND_UP(address + bytes, PAGE_BYTES)};
    return NULL;
  }
  const char *reason = unreachable(work->context, (struct range){address, bytes, writing}, work->newest);
  if (reason) return reason;
  if (is_host(region) && !(region->flags & CU_MEMHOSTALLOC_DEVICEMAP)) return "was registered without DEVICEMAP";
  uintptr_t piece = address - address % JUNK_PIECE;
  *window = (struct window){MAX(piece, region->start), MAX(MIN(piece + JUNK_PIECE, region->end), address + bytes)};
  junk_if_fresh((struct range){window->start, window->end - window->start});
  return NULL;
}

static void run_kernel(void *self) {
  struct queued_launch *queued = self;
  const struct function *function = object_with_id(FUNCTION, queued->function);
  char fault[MESSAGE_BYTES];
  enum outcome outcome = function ? run_grid(function->entry, &queued->launch, fault) : UNDEFINED;
  if (outcome == FINISHED) return;
  if (function) violation("%s: %s", function->entry->name, fault);
  queued->work.context->dead = outcome == BAD_ADDRESS  ? CUDA_ERROR_ILLEGAL_ADDRESS
                               : outcome == MISALIGNED ? CUDA_ERROR_MISALIGNED_ADDRESS
                                                       : CUDA_ERROR_LAUNCH_FAILED;
}

CUresult cuLaunchKernel(CUfunction handle, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                        unsigned block_y, unsigned block_z, unsigned shared_bytes, CUstream stream_handle,
                        void **parameters, void **extra) {
  ENTER(NEEDS_CONTEXT);
  struct stream *stream;
  TRY(find_own_stream(stream_handle, &stream));
  FIND(struct function, function, FUNCTION, handle);
  if (function->object.context != current) return refuse(CUDA_ERROR_INVALID_HANDLE, "the function belongs to another context");
  REQUIRE(grid_x > 0 && grid_y > 0 && grid_z > 0 && block_x > 0 && block_y > 0 && block_z > 0);
  REQUIRE(grid_x <= INT32_MAX && grid_y <= MAX_GRID_YZ && grid_z <= MAX_GRID_YZ);
  REQUIRE(block_z <= MAX_BLOCK_Z && (double)block_x * block_y * block_z <= function->max_threads);
  REQUIRE(shared_bytes <= (unsigned)function->dynamic_shared_limit);
  const struct entry *entry = function->entry;
  struct extent grid = {grid_x, grid_y, grid_z}, block = {block_x, block_y, block_z};
  REQUIRE(!entry->required_block.x || !memcmp(&block, &entry->required_block, sizeof block));
  REQUIRE(!extra);
  for (int i = 0; i < entry->parameter_count; i++) REQUIRE(parameters && parameters[i]);

  struct queued_launch *queued = calloc(1, sizeof *queued + entry->parameter_bytes);
  queued->work.uses = function->module;
  queued->work.run = run_kernel;
  queued->function = function->object.id;
  queued->launch = (struct launch){grid, block, shared_bytes, queued->parameters, open_window, queued};
  for (int i = 0; i < entry->parameter_count; i++) {
    memcpy(queued->parameters + entry->parameters[i].offset, parameters[i], entry->parameters[i].bytes);
  }
  enqueue(stream, queued);
  return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction handle, CUfunction_attribute attribute, int value) {
  ENTER(NEEDS_CONTEXT);
  FIND(struct function, function, FUNCTION, handle);
  if (attribute == CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT) {
    REQUIRE(value >= -1 && value <= 100);
  } else {
    REQUIRE(attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
    REQUIRE(value >= 0 && value <= RAISED_SHARED_BYTES - function->entry->shared_bytes);
    function->dynamic_shared_limit = value;
  }
  return CUDA_SUCCESS;
}

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute attribute, CUfunction handle) {
  ENTER(NEEDS_CONTEXT);
  REQUIRE(value && attribute < CU_FUNC_ATTRIBUTE_MAX);
  FIND(struct function, function, FUNCTION, handle);
  switch (attribute) {
    case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK: *value = function->max_threads; break;
    case CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES: *value = function->entry->shared_bytes; break;
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES: *value = function->dynamic_shared_limit; break;
    case CU_FUNC_ATTRIBUTE_NUM_REGS: *value = 32; break;
    case CU_FUNC_ATTRIBUTE_BINARY_VERSION: *value = COMPUTE_CAPABILITY; break;
    default: *value = 0;
  }
  return CUDA_SUCCESS;
}
