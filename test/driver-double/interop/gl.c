// OpenGL interop for the driver test double, on the process's real GL context. It is a library in front of the
// double, which serves every other call. Mapping takes a copy of the texture, as the driver's would come after drawing.
#define _GNU_SOURCE
#include <cuda.h>
#include <dlfcn.h>
#include <stdlib.h>

enum { GL_TEXTURE_2D = 0xde1, GL_WIDTH = 0x1000, GL_HEIGHT = 0x1001, GL_RGBA = 0x1908, GL_UNSIGNED_BYTE = 0x1401 };
enum { GL_VERSION = 0x1f02, GL_PACK_BUFFER = 0x88eb, GL_PACK_BUFFER_BINDING = 0x88ed, GL_CLIENT_PIXEL_STORE_BIT = 1 };

#define GL(result, name) ((result(*)())dlsym(dlopen("libOpenGL.so.0", RTLD_NOW), #name))

struct CUgraphicsResource_st {
  unsigned texture;
  int width, height;
  /** Not null while it is mapped. The array's handle is the resource's. */
  void *pixels;
};

static int registrations, registered, refusal;

int interop_registrations(void) { return registrations; }
int interop_registered(void) { return registered; }
/** Makes registering fail with `status`, as it does for a GL context on another maker's card. */
void interop_refuse(int status) { refusal = status; }

static CUresult check_contexts(void) {
  CUcontext context;
  if (cuCtxGetCurrent(&context) || !context) return CUDA_ERROR_INVALID_CONTEXT;
  return GL(void *, glGetString)(GL_VERSION) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_GRAPHICS_CONTEXT;
}

#define CHECK(condition, status)            \
  do {                                      \
    CUresult contexts_ = check_contexts();  \
    if (contexts_) return contexts_;        \
    if (!(condition)) return status;        \
  } while (0)

CUresult cuGraphicsGLRegisterImage(CUgraphicsResource *result, unsigned texture, unsigned target, unsigned flags) {
  CHECK(!refusal, refusal);
  CHECK(target == GL_TEXTURE_2D && flags == CU_GRAPHICS_REGISTER_FLAGS_READ_ONLY, CUDA_ERROR_INVALID_VALUE);
  CUgraphicsResource resource = *result = calloc(1, sizeof **result);
  resource->texture = texture;
  GL(void, glGetTextureLevelParameteriv)(texture, 0, GL_WIDTH, &resource->width);
  GL(void, glGetTextureLevelParameteriv)(texture, 0, GL_HEIGHT, &resource->height);
  registrations++;
  registered++;
  return CUDA_SUCCESS;
}

CUresult cuGraphicsUnregisterResource(CUgraphicsResource resource) {
  CHECK(!resource->pixels, CUDA_ERROR_ALREADY_MAPPED);
  free(resource);
  registered--;
  return CUDA_SUCCESS;
}

CUresult cuGraphicsMapResources(unsigned count, CUgraphicsResource *resources, CUstream stream) {
  CUgraphicsResource resource = *resources;
  CHECK(count == 1 && !resource->pixels, CUDA_ERROR_ALREADY_MAPPED);
  int bytes = 4 * resource->width * resource->height, buffer;
  resource->pixels = calloc(1, bytes);
  GL(void, glGetIntegerv)(GL_PACK_BUFFER_BINDING, &buffer);
  GL(void, glPushClientAttrib)(GL_CLIENT_PIXEL_STORE_BIT);
  GL(void, glBindBuffer)(GL_PACK_BUFFER, 0);
  // Row length, rows to skip and pixels to skip; then the alignment.
  for (unsigned name = 0xd02; name <= 0xd05; name++) GL(void, glPixelStorei)(name, name == 0xd05);
  GL(void, glGetTextureImage)(resource->texture, 0, GL_RGBA, GL_UNSIGNED_BYTE, bytes, resource->pixels);
  GL(void, glPopClientAttrib)();
  GL(void, glBindBuffer)(GL_PACK_BUFFER, buffer);
  return CUDA_SUCCESS;
}

CUresult cuGraphicsUnmapResources(unsigned count, CUgraphicsResource *resources, CUstream stream) {
  CHECK(count == 1 && resources[0]->pixels, CUDA_ERROR_NOT_MAPPED);
  free(resources[0]->pixels);
  resources[0]->pixels = NULL;
  return CUDA_SUCCESS;
}

CUresult cuGraphicsSubResourceGetMappedArray(CUarray *array, CUgraphicsResource resource, unsigned index, unsigned level) {
  CHECK(resource->pixels, CUDA_ERROR_NOT_MAPPED);
  CHECK(index == 0 && level == 0, CUDA_ERROR_INVALID_VALUE);
  *array = (CUarray)resource;
  return CUDA_SUCCESS;
}

// The double reads ordinary memory at the call and writes the target late, which suits a mapped array too.
CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D *given, CUstream stream) {
  CUDA_MEMCPY2D copy = *given;
  if (copy.srcMemoryType == CU_MEMORYTYPE_ARRAY) {
    CUgraphicsResource resource = (CUgraphicsResource)copy.srcArray;
    CHECK(resource->pixels, CUDA_ERROR_NOT_MAPPED);
    CHECK(copy.srcY + copy.Height <= (size_t)resource->height, CUDA_ERROR_INVALID_VALUE);
    copy.srcMemoryType = CU_MEMORYTYPE_HOST;
    copy.srcHost = resource->pixels;
    copy.srcPitch = 4 * resource->width;
  }
  return ((typeof(&cuMemcpy2DAsync))dlsym(RTLD_NEXT, "cuMemcpy2DAsync_v2"))(&copy, stream);
}
