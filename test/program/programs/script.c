// Makes the driver calls that its words ask for. ROUTE says how it reaches the driver; a line that a test looks for
// has its name in a comment. It prints the status of each call that fails.
#define _GNU_SOURCE
#include <cuda.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef _WIN32
#include <windows.h>
#define dlopen(name, mode) LoadLibraryA(name)
#define dlsym(library, name) ((void *)GetProcAddress(library, name))
#define DRIVER "nvcuda.dll"
#else
#include <dlfcn.h>
#include <sys/wait.h>
#define DRIVER "libcuda.so.1"
#endif

#define LINKED 0
#define DLSYM 1
#define FIRST_LOOKUP 2
#define SECOND_LOOKUP 3
#define PER_THREAD 4
#define MiB (1ul << 20)
#define NAME_OF(name) #name

static void *library(void) { return dlopen(DRIVER, RTLD_LAZY); }

static void *look_up(const char *name, int version) {
  void *function = NULL;
  CUresult (*ask)(const char *, void **, int, cuuint64_t, void *) = dlsym(library(), ROUTE == FIRST_LOOKUP ? "cuGetProcAddress" : "cuGetProcAddress_v2");
  // As the runtime does, it gets even this function from itself.
  ask("cuGetProcAddress", (void **)&ask, ROUTE == FIRST_LOOKUP ? 11030 : 12000, 0, NULL);
  ask(name, &function, version, ROUTE == PER_THREAD ? CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM : 0, NULL);
  return function;
}

#if ROUTE == LINKED
#define FUNCTION(name, plain) name
#elif ROUTE == DLSYM
#define FUNCTION(name, plain) ((__typeof__(&name))dlsym(library(), NAME_OF(name)))
#else
#define FUNCTION(name, plain) ((__typeof__(&name))look_up(plain, 12000))
#endif
#define CALL(name, ...) told(#name, FUNCTION(name, #name)(__VA_ARGS__))

static CUresult told(const char *name, CUresult status) {
  if (status) printf("%s %d\n", name, status);
  return status;
}

static CUcontext context;
static CUdeviceptr blocks[4096];
static int count;

static void start(int device) {
  CALL(cuInit, 0);
  CALL(cuDevicePrimaryCtxRetain, &context, device);
  CALL(cuCtxSetCurrent, context);
}

static void allocate(size_t bytes) {
  if (!CALL(cuMemAlloc, &blocks[count], bytes)) count++;  // allocate
}

static unsigned char *host_memory(const char *kind, size_t bytes) {
  // Not on a page's edge, as from malloc.
  void *memory = (char *)malloc(bytes + 77) + 77;
  if (!strcmp(kind, "pinned")) CALL(cuMemHostAlloc, &memory, bytes, 0);
  if (!strcmp(kind, "registered")) CALL(cuMemHostRegister, memory, bytes, 0);
  if (!strcmp(kind, "managed")) CALL(cuMemAllocManaged, (CUdeviceptr *)&memory, bytes, CU_MEM_ATTACH_GLOBAL);
  return memory;
}

static unsigned char pattern(size_t at, int seed) { return (at * 2654435761u >> 11) + seed; }

static void expect(const unsigned char *memory, size_t from, size_t to, int seed, int fill) {
  while (from < to && memory[from] == (fill < 0 ? pattern(from, seed) : fill)) from++;
  if (from < to) printf("wrong byte at %zu\n", from);
}

/** Up and down again, with a fill queued on each side of the upload, which a copy out of order would show. */
static void round_trip(CUdeviceptr block, const char *kind, size_t bytes, int times, CUstream stream) {
  unsigned char *source = host_memory(kind, bytes), *target = host_memory(kind, bytes);
  for (int round = 0; round < times; round++) {
    for (size_t at = 0; at < bytes; at++) source[at] = pattern(at, round);
    if (!strcmp(kind, "managed")) {
      CALL(cuMemcpy, block, (CUdeviceptr)source, bytes);
      CALL(cuMemcpy, (CUdeviceptr)target, block, bytes);
    } else if (stream) {
      CALL(cuMemsetD8Async, block, 9, bytes, stream);
      CALL(cuMemcpyHtoDAsync, block, source, bytes, stream);
      memset(source, 0, bytes);
      CALL(cuMemsetD8Async, block + bytes - 3, 7, 3, stream);
      CALL(cuMemcpyDtoHAsync, target, block, bytes, stream);
      expect(target, bytes - 3, bytes, 0, 7);
    } else {
      CALL(cuMemcpyHtoD, block, source, bytes);  // upload
      CALL(cuMemcpyDtoH, target, block, bytes);  // download
    }
    expect(target, 0, bytes - (stream ? 3 : 0), round, -1);
  }
}

static CUstream new_stream(void) {
  CUstream stream;
  CALL(cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING);
  return stream;
}

static void *in_thread(void *bytes) {
  CUdeviceptr own;
  CALL(cuCtxSetCurrent, context);
  for (int round = 0; round < 200; round++) {
    CALL(cuMemAlloc, &own, 2 * MiB);
    CALL(cuMemFree, own);
  }
  CALL(cuMemAlloc, &own, (size_t)bytes);  // in a thread
  round_trip(own, "ordinary", (size_t)bytes, 3, new_stream());
  return NULL;
}

static void threads(size_t bytes) {
  pthread_t all[4];
  for (int index = 0; index < 4; index++) pthread_create(&all[index], NULL, in_thread, (void *)bytes);
  for (int index = 0; index < 4; index++) pthread_join(all[index], NULL);
}

/** Two pieces side by side, whose handles are released at once, as PyTorch's expandable segments have them. */
static void map(size_t bytes) {
  CUmemAllocationProp kind = {.type = CU_MEM_ALLOCATION_TYPE_PINNED, .location.type = CU_MEM_LOCATION_TYPE_DEVICE};
  CUmemAccessDesc access = {kind.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  CALL(cuMemAddressReserve, &blocks[count], bytes, 0, 0, 0);
  for (int half = 0; half < 2; half++) {
    CUmemGenericAllocationHandle handle;
    if (CALL(cuMemCreate, &handle, bytes / 2, &kind, 0)) return;  // create
    CALL(cuMemMap, blocks[count] + half * bytes / 2, bytes / 2, 0, handle, 0);
    CALL(cuMemRelease, handle);
  }
  CALL(cuMemSetAccess, blocks[count++], bytes, &access, 1);
}

static void launch(int times) {
  CUmodule module;
  CUfunction kernel;
  CALL(cuModuleLoadData, &module, ".version 7.0\n.target sm_60\n.entry step() {}");
  CALL(cuModuleGetFunction, &kernel, module, "step");
  __typeof__(&cuLaunchKernel) go = FUNCTION(cuLaunchKernel, "cuLaunchKernel");
  while (times--) {
    go(kernel, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL);  // first launch
    go(kernel, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL);  // second launch
  }
}

/** From the first block, which is on card 0, to one on the current card. */
static void between_cards(CUdeviceptr target, size_t bytes) {
  CUcontext other = context;
  start(0);
  CALL(cuMemcpyPeerAsync, target, other, blocks[0], context, bytes, NULL);
}

static void capture(size_t bytes) {
  CUstream captured = new_stream(), other = new_stream();
  CUgraph graph;
  CALL(cuStreamBeginCapture, captured, CU_STREAM_CAPTURE_MODE_GLOBAL);
  CALL(cuMemcpyHtoDAsync, blocks[count - 1], host_memory("ordinary", bytes), bytes, captured);
  round_trip(blocks[count - 1], "ordinary", bytes, 1, other);
  CALL(cuStreamEndCapture, captured, &graph);
}

#ifdef _WIN32
/** What Windows does by itself. Wine would exit with 0, which a parent may pass on before its own Ctrl-C arrives. */
static BOOL WINAPI end_on_interrupt(DWORD event) { ExitProcess(CONTROL_C_EXIT); }
#endif

int main(int argc, char **words) {
#ifdef _WIN32
  SetConsoleCtrlHandler(end_on_interrupt, TRUE);
#endif
  setvbuf(stdout, NULL, _IOLBF, 0);
  for (char **word = words + 1; *word; word++) {
    // Each word is NAME:MEBIBYTES:TIMES:KIND, as far as it needs them.
    char name[32] = "", kind[32] = "ordinary";
    double amount = 0;
    int times = 1;
    sscanf(*word, "%31[^:]:%lf:%d:%31s", name, &amount, &times, kind);
    size_t bytes = amount * MiB, available, total;
    CUdeviceptr last = count ? blocks[count - 1] : 0;
    CUmemoryPool pool;
#define IS(text) (!strcmp(name, text))
    if (IS("start")) start(amount);
    else if (IS("stop")) CALL(cuDevicePrimaryCtxRelease, 0), count = 0;
    else if (IS("allocate")) while (times--) allocate(bytes);
    else if (IS("free")) CALL(cuMemFree, blocks[--count]);  // free
    else if (IS("map")) map(bytes);
    else if (IS("unmap")) CALL(cuMemUnmap, blocks[--count], bytes);
    else if (IS("pooled")) count += !CALL(cuMemAllocAsync, &blocks[count], bytes, NULL);  // pooled
    else if (IS("unpool")) CALL(cuMemFreeAsync, blocks[--count], NULL);
    else if (IS("trim")) CALL(cuDeviceGetDefaultMemPool, &pool, 0), CALL(cuMemPoolTrimTo, pool, 0);
    else if (IS("heap")) CALL(cuCtxSetLimit, CU_LIMIT_MALLOC_HEAP_SIZE, bytes);
    else if (IS("copy")) round_trip(last, kind, bytes, times, NULL);
    else if (IS("stream")) round_trip(last, kind, bytes, times, new_stream());
    else if (IS("peer")) between_cards(last, bytes);
    else if (IS("fill")) CALL(cuMemsetD8Async, last, 1, bytes, NULL);
    else if (IS("capture")) capture(bytes);
    else if (IS("launch")) launch(amount);
    else if (IS("wait")) CALL(cuCtxSynchronize);
    else if (IS("threads")) threads(bytes);
    else if (IS("sizes")) CALL(cuMemGetInfo, &available, &total), CALL(cuDeviceTotalMem, &bytes, 0), printf("%zu %zu %zu\n", available, total, bytes);
    else if (IS("newer")) told("newer", ((CUresult(*)(size_t, CUdeviceptr *))look_up("cuMemAlloc", 14000))(bytes, &last));
    else if (IS("configure")) ((void (*)(const char *))dlsym(library(), "double_configure"))(*++word);
    else if (IS("profiler")) told("profiler", ((int (*)(void **, void *, void *))dlsym(dlopen("libcupti.so.12", RTLD_LAZY), "cuptiSubscribe"))((void **)&pool, NULL, NULL));
#ifndef _WIN32
    else if (IS("close")) for (int file = 3; file < 1024; file++) close(file);
    else if (IS("fork")) { if (fork()) word += times, wait(NULL); }
    else if (IS("exec")) *word = words[0], execv(words[0], word);
#endif
    else if (IS("linger")) puts("lingering"), getchar();
    else if (IS("sleep")) puts("sleeping"), fflush(stdout), sleep(amount);
    else if (IS("kill")) raise(amount);
    else if (IS("exit")) exit(amount);
    else abort();
  }
}
