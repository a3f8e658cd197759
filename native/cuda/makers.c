// Which line of the ledger an allocation belongs to, by the library that makes it.
#include "watch.h"

static const struct {
  /** How the file's name starts; or with a slash, a part of its path. */
  const char *file, *name;
  enum line line;
  enum framework framework;
} KNOWN[] = {
    {"libcudart", NULL, LIVE, NO_FRAMEWORK},
    {"libcuda.so", NULL, LIVE, NO_FRAMEWORK},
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

bool identify_maker(const char *path, struct maker *maker) {
  const char *slash = strrchr(path, '/'), *file = slash ? slash + 1 : path;
  for (size_t index = 0; index < COUNT(KNOWN); index++) {
    const char *pattern = KNOWN[index].file;
    if (*pattern == '/' ? !strstr(path, pattern) : strncmp(file, pattern, strlen(pattern)) != 0) continue;
    *maker = (struct maker){text(KNOWN[index].name), KNOWN[index].line, KNOWN[index].framework};
    return KNOWN[index].name;
  }
  *maker = (struct maker){text(file), LIVE, NO_FRAMEWORK};
  return true;
}
