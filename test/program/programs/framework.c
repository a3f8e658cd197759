// Stands in for a framework's own library, whose file name says whose an allocation is.
#include <cuda.h>
#include <pthread.h>

static CUcontext context;

CUdeviceptr take(size_t bytes) {
  CUdeviceptr block = 0;
  if (!context) cuInit(0), cuDevicePrimaryCtxRetain(&context, 0);
  cuCtxSetCurrent(context);
  cuMemAlloc(&block, bytes);
  return block;
}

static void *take_here(void *bytes) { return (void *)take((size_t)bytes); }

/** As `backward` does, on a thread that runs no Python. */
void take_on_a_thread(size_t bytes) {
  pthread_t thread;
  pthread_create(&thread, NULL, take_here, (void *)bytes);
  pthread_join(thread, NULL);
}

int give_back(CUdeviceptr block) { return cuMemFree(block) != CUDA_SUCCESS; }

void Java_Leak_allocate(void *environment, void *owner, long long bytes) { take(bytes); }
