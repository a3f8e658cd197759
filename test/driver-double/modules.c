// Modules: PTX is read for its entries and their limits. Ours is known by its text, and has a build for the host.
#include "double.h"
#include "emulator/launch.h"

#include <ctype.h>
#include <dlfcn.h>

struct module {
  struct object object;
  char *ptx;
  void *library;
};

static struct host_build {
  char *ptx, *library_path;
  struct host_build *next;
} *host_builds;

void add_kernels(const char *ptx_path, const char *library_path) {
  struct host_build build = {.next = host_builds};
  FILE *file = fopen(ptx_path, "r");
  if (file && getdelim(&build.ptx, &(size_t){0}, '\0', file) > 0) {
    build.library_path = strdup(library_path);
    host_builds = memcpy(malloc(sizeof build), &build, sizeof build);
  } else {
    violation("cannot read %s", ptx_path);
  }
  if (file) fclose(file);
}

static void *library_for(const char *ptx) {
  for (struct host_build *build = host_builds; build; build = build->next) {
    if (strncmp(ptx, build->ptx, strlen(build->ptx))) continue;
    if (ptx[strlen(build->ptx)]) violation("the PTX does not end in a zero byte");
    void *library = dlopen(build->library_path, RTLD_NOW);
    if (!library) violation("%s", dlerror());
    return library;
  }
  return NULL;
}

static char *without_comments(const char *ptx) {
  char *text = strdup(ptx);
  for (char *comment = text; (comment = strstr(comment, "//"));) memset(comment, ' ', strcspn(comment, "\n"));
  return text;
}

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

/** A copy of the entry's text, from after its name to the next entry. */
static char *find_entry(const char *ptx, const char *name) {
  for (const char *at = ptx; (at = strstr(at, ".entry"));) {
    at += strlen(".entry");
    while (isspace(*at)) at++;
    size_t length = strcspn(at, "( \t\r\n{");
    if (length != strlen(name) || strncmp(at, name, length)) continue;
    const char *next = strstr(at, ".entry");
    return strndup(at + length, next ? (size_t)(next - at) - length : SIZE_MAX);
  }
  return NULL;
}

/** The bytes of all declarations such as `.shared .align 4 .b8 tile[1024]` in one state space. */
static int declared_bytes(const char *text, const char *space) {
  int total = 0;
  for (const char *at = text; (at = strstr(at, space));) {
    bool is_declaration = at == text || !isalnum(at[-1]);
    at += strlen(space);
    int bits, count = 1, skipped = 0;
    sscanf(at, " .align %*d%n", &skipped);
    if (is_declaration && sscanf(at + skipped, " .%*[busf]%d %*[^[,;)][%d]", &bits, &count) >= 1) total += bits / 8 * count;
  }
  return total;
}

static void read_entry(struct function *function, char *entry) {
  char *body = entry;
  const char *head = strsep(&body, "{"), *bounds = strstr(head, ".maxntid");
  int x = MAX_THREADS, y = 1, z = 1;
  if (bounds) sscanf(bounds, ".maxntid %d , %d , %d", &x, &y, &z);
  function->max_threads = MIN(x * y * z, MAX_THREADS);
  function->parameter_bytes = declared_bytes(head, ".param");
  function->static_shared = body ? declared_bytes(body, ".shared") : 0;
  function->dynamic_shared_limit = SHARED_BYTES - function->static_shared;
}

static void finish_module(void *self) {
  struct module *module = self;
  for (struct object *function = live[FUNCTION], *next; function; function = next) {
    next = function->next;
    if (((struct function *)function)->module == module->object.id) destroy_object(function);
  }
  free(module->ptx);
}

CUresult cuModuleLoadData(CUmodule *handle, const void *image) {
  ENTER(NEEDS_CONTEXT);
  REQUIRE(handle && image);
  TRY(check_header(image));
  struct module *module = create_object(MODULE, sizeof *module, current, finish_module);
  module->ptx = without_comments(image);
  module->library = library_for(image);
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
  EACH(struct function, known, FUNCTION) {
    if (known->module == module->object.id && !strcmp(known->name, name)) return *handle = handle_of(known), CUDA_SUCCESS;
  }
  char *entry = find_entry(module->ptx, name);
  if (!entry) return refuse(CUDA_ERROR_NOT_FOUND, "the module has no entry %s", name);
  struct function *function = create_object(FUNCTION, sizeof *function, module->object.context, NULL);
  function->module = module->object.id;
  snprintf(function->name, sizeof function->name, "%s", name);
  read_entry(function, entry);
  free(entry);
  if (function->static_shared > SHARED_BYTES) {
    destroy_object(function);
    return refuse(CUDA_ERROR_INVALID_PTX, "%s has more than 48 KiB of static shared memory", name);
  }
  if (module->library) {
    char symbol[sizeof function->name + 16];
    snprintf(symbol, sizeof symbol, "emulated_%s", function->name);
    function->kernel = dlsym(module->library, symbol);
    if (!function->kernel || function->kernel->parameter_bytes != function->parameter_bytes) {
      violation("the PTX and the source of %s differ in their parameter: run npm run kernels", name);
      function->kernel = NULL;
    }
  }
  *handle = handle_of(function);
  return CUDA_SUCCESS;
}
