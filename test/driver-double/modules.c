// Modules: all of their PTX is decoded when they load, and what cannot be run is a violation.
#include "double.h"
#include "ptx/ptx.h"

/** What a card's own instruction takes. */
enum { STEP_BYTES = 16 };

struct module {
  struct object object;
  const struct ptx *ptx;
};

static CUresult check_header(const char *ptx) {
  const char *version = strstr(ptx, ".version"), *target = strstr(ptx, ".target");
  int major, minor, capability;
  if (!version) return refuse(CUDA_ERROR_INVALID_IMAGE, "this is not PTX");
  if (sscanf(version, ".version %d.%d", &major, &minor) != 2 || !target || sscanf(target, ".target sm_%d", &capability) != 1) {
    return refuse(CUDA_ERROR_INVALID_PTX, "the PTX has no version or target");
  }
  // PTX 8.4 came with CUDA 12.4, and so on.
  if ((major + 4) * 1000 + minor * 10 > settings.driver_version) {
    return refuse(CUDA_ERROR_UNSUPPORTED_PTX_VERSION, "PTX %d.%d is newer than the driver", major, minor);
  }
  if (capability > COMPUTE_CAPABILITY) return refuse(CUDA_ERROR_INVALID_PTX, "sm_%d is newer than the card", capability);
  return CUDA_SUCCESS;
}

static void finish_module(void *self) {
  struct module *module = self;
  for (struct object *function = live[FUNCTION], *next; function; function = next) {
    next = function->next;
    if (((struct function *)function)->module == module->object.id) destroy_object(function);
  }
  unload_ptx(module->ptx);
}

CUresult cuModuleLoadData(CUmodule *handle, const void *image) {
  ENTER(NEEDS_CONTEXT);
  REQUIRE(handle && image);
  TRY(check_header(image));
  char error[MESSAGE_BYTES];
  const struct ptx *ptx = load_ptx(image, error);
  if (!ptx) {
    violation("%s", error);
    return CUDA_ERROR_INVALID_PTX;
  }
  struct module *module = create_object(MODULE, sizeof *module, current, finish_module);
  module->ptx = ptx;
  CUresult status = charge(module, ROUND_UP(ptx->steps * STEP_BYTES, PAGE_BYTES));
  if (status) {
    destroy_object(module);
    return status;
  }
  *handle = handle_of(module);
  return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule handle) {
  ENTER(NEEDS_CONTEXT);
  FIND(struct module, module, MODULE, handle);
  if (module->object.context != current) return refuse(CUDA_ERROR_INVALID_HANDLE, "the module belongs to another context");
  check_object_idle(&module->object);
  destroy_object(module);
  return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *handle, CUmodule module_handle, const char *name) {
  ENTER(NEEDS_CONTEXT);
  REQUIRE(handle && name);
  FIND(struct module, module, MODULE, module_handle);
  const struct entry *entry = module->ptx->entries;
  while (entry && strcmp(entry->name, name)) entry = entry->next;
  if (!entry) return refuse(CUDA_ERROR_NOT_FOUND, "the module has no entry %s", name);
  EACH(struct function, known, FUNCTION) {
    if (known->entry == entry) return *handle = handle_of(known), CUDA_SUCCESS;
  }
  struct function *function = create_object(FUNCTION, sizeof *function, module->object.context, NULL);
  function->module = module->object.id;
  function->entry = entry;
  function->max_threads = MIN(entry->max_threads ?: MAX_THREADS, MAX_THREADS);
  function->dynamic_shared_limit = SHARED_BYTES - entry->shared_bytes;
  *handle = handle_of(function);
  return CUDA_SUCCESS;
}
