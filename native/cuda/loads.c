// Calls in which the driver takes memory for itself. Nothing says how much, so it is measured around each.
#include "watch.h"

#define LOADING(forwarding)                  \
  {                                          \
    begin_load(call->card = current_card()); \
    if (call->card) trace_as(call, UPKEEP, 0); \
    status result = forwarding;              \
    review_graph_memory(call->card);         \
    end_load(call->card);                    \
    return result;                           \
  }
#define LOAD(name, suffix, version, parameters, arguments) HOOK(name, suffix, version, parameters, arguments) LOADING(FORWARD arguments)
#define STREAM_LOAD(name, suffix, version, parameters, arguments) STREAM_HOOK(name, suffix, version, parameters, arguments) LOADING(FORWARD arguments)
#define UNLOAD(name, suffix, version, parameters, arguments) HOOK(name, suffix, version, parameters, arguments) LOADING((forget_functions(), FORWARD arguments))

LOAD(cuModuleLoad, , 2000, (void **module, const char *path), (module, path))
LOAD(cuModuleLoadData, , 2000, (void **module, const void *image), (module, image))
LOAD(cuModuleLoadDataEx, , 2010, (void **module, const void *image, unsigned count, void *options, void *values), (module, image, count, options, values))
LOAD(cuModuleLoadFatBinary, , 2000, (void **module, const void *image), (module, image))
LOAD(cuModuleGetFunction, , 2000, (void **function, void *module, const char *name), (function, module, name))
LOAD(cuModuleGetGlobal, _v2, 3020, (address *start, size_t *bytes, void *module, const char *name), (start, bytes, module, name))
UNLOAD(cuModuleUnload, , 2000, (void *module), (module))

LOAD(cuLibraryLoadData, , 12000, (void **library, const void *image, void *jit, void *jit_values, unsigned jit_count, void *options, void *values, unsigned count), (library, image, jit, jit_values, jit_count, options, values, count))
LOAD(cuLibraryLoadFromFile, , 12000, (void **library, const char *path, void *jit, void *jit_values, unsigned jit_count, void *options, void *values, unsigned count), (library, path, jit, jit_values, jit_count, options, values, count))
LOAD(cuLibraryGetModule, , 12000, (void **module, void *library), (module, library))
LOAD(cuLibraryGetGlobal, , 12000, (address *start, size_t *bytes, void *library, const char *name), (start, bytes, library, name))
UNLOAD(cuLibraryUnload, , 12000, (void *library), (library))

LOAD(cuGraphInstantiate, _v2, 11000, (void **runnable, void *graph, void *node, char *log, size_t room), (runnable, graph, node, log, room))
LOAD(cuGraphInstantiateWithFlags, , 11040, (void **runnable, void *graph, uint64_t flags), (runnable, graph, flags))
STREAM_LOAD(cuGraphInstantiateWithParams, , 12000, (void **runnable, void *graph, void *options), (runnable, graph, options))
STREAM_LOAD(cuGraphUpload, , 11010, (void *runnable, void *stream), (runnable, stream))
UNLOAD(cuGraphExecDestroy, , 10000, (void *runnable), (runnable))
LOAD(cuDeviceGraphMemTrim, , 11040, (int ordinal), (ordinal))

LOAD(cuStreamCreate, , 2000, (void **stream, unsigned flags), (stream, flags))
LOAD(cuStreamCreateWithPriority, , 5050, (void **stream, unsigned flags, int priority), (stream, flags, priority))
LOAD(cuCtxSetLimit, , 3010, (int limit, size_t value), (limit, value))
LOAD(cuCtxEnablePeerAccess, , 4000, (void *context, unsigned flags), (context, flags))
