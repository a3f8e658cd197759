// Makes each call that is named fail once in the driver, and prints those whose caller is told something else.
#include <cuda.h>
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

_Bool double_configure(const char *settings);
void double_watch(void);

int main(int count, char **symbols) {
  CUcontext context;
  CUdeviceptr block;
  // The handles below are none, which is no news.
  double_watch();
  cuInit(0);
  cuDevicePrimaryCtxRetain(&context, 0);
  cuCtxSetCurrent(context);
  cuMemAlloc(&block, 2 << 20);
  void *driver = dlopen("libcuda.so.1", RTLD_LAZY);
  while (*++symbols) {
    for (int status = 2; status < 1000; status += 997) {
      char plan[128];
      snprintf(plan, sizeof plan, "fail=%.*s 0 %d 1", (int)strcspn(*symbols, "_"), *symbols, status);
      double_configure(plan);
      // Each argument is then the address of zeros, or a block to free, or some large number.
      static CUdeviceptr zeros[64];
      CUdeviceptr any = strstr(*symbols, "Free") ? block : (CUdeviceptr)zeros;
      int (*call)() = dlsym(driver, *symbols);
      int told = call(any, any, any, any, any, any, any, any, any, any, any);
      if (told != status) printf("%s gave %d for %d\n", *symbols, told, status);
    }
  }
  cuMemAlloc(&block, 4 << 20);
}
