// Which line of the ledger an allocation belongs to, by the library that makes it.
#include "watch.h"

static const struct {
  /** How the file's name starts, on Windows perhaps without its `lib`; or with a slash, a part of its path. */
  const char *file, *name;
  enum line line;
  enum framework framework;
} KNOWN[] = {
    {"libcudart", NULL, LIVE, NO_FRAMEWORK},
    {BY_SYSTEM("libcuda.so", "nvcuda"), NULL, LIVE, NO_FRAMEWORK},
    {"libffi", NULL, LIVE, NO_FRAMEWORK},
    {"libcufft", "cuFFT", PLANS, NO_FRAMEWORK},
    {"libcublas", "cuBLAS", LIBRARIES, NO_FRAMEWORK},
    {"libcudnn", "cuDNN", LIBRARIES, NO_FRAMEWORK},
    {"libnccl", "NCCL", LIBRARIES, NO_FRAMEWORK},
    {"libcusolver", "cuSOLVER", LIBRARIES, NO_FRAMEWORK},
    {"libcusparse", "cuSPARSE", LIBRARIES, NO_FRAMEWORK},
    {"libcurand", "cuRAND", LIBRARIES, NO_FRAMEWORK},
    {"libcutensor", "cuTENSOR", LIBRARIES, NO_FRAMEWORK},
    {"libcufile", "cuFile", LIBRARIES, NO_FRAMEWORK},
    {"libnvshmem", "NVSHMEM", LIBRARIES, NO_FRAMEWORK},
    {"libnvinfer", "TensorRT", LIBRARIES, NO_FRAMEWORK},
    {"libnvjpeg", "nvJPEG", LIBRARIES, NO_FRAMEWORK},
    {"libnpp", "NPP", LIBRARIES, NO_FRAMEWORK},
    {"libcupti", "CUPTI", LIBRARIES, NO_FRAMEWORK},
    {"libc10_cuda", "PyTorch", LIVE, PYTORCH},
    {"libtorch", "PyTorch", LIVE, NO_FRAMEWORK},
    {"/cupy/", "CuPy", LIVE, CUPY},
    {"/cupy_backends/", "CuPy", LIVE, CUPY},
    {"xla_cuda_plugin", "JAX", LIVE, JAX},
    {"/jaxlib/", "JAX", LIVE, JAX},
    {"libtensorflow", "TensorFlow", LIVE, NO_FRAMEWORK},
    {"libmw", "MATLAB", LIVE, NO_FRAMEWORK},
};

static bool starts_with(const char *file, const char *start) { return strncmp(file, start, strlen(start)) == 0; }

static bool is_named(const char *file, const char *pattern) {
  // MATLAB's keep it, and a user's cufft_test.exe is no library.
  bool drops_lib = BY_SYSTEM(false, true) && starts_with(pattern, "lib") && strcmp(pattern, "libmw") != 0 && strstr(file, ".dll");
  return starts_with(file, pattern) || (drops_lib && starts_with(file, pattern + strlen("lib")));
}

bool identify_maker(const char *path, struct maker *maker) {
  const char *slash = strrchr(path, '/'), *file = slash ? slash + 1 : path;
  for (size_t index = 0; index < COUNT(KNOWN); index++) {
    const char *pattern = KNOWN[index].file;
    if (*pattern == '/' ? !strstr(path, pattern) : !is_named(file, pattern)) continue;
    *maker = (struct maker){text(KNOWN[index].name), KNOWN[index].line, KNOWN[index].framework};
    return KNOWN[index].name;
  }
  *maker = (struct maker){text(file), LIVE, NO_FRAMEWORK};
  return true;
}
