// What the shim needs of the operating system and its window systems. Each system has a folder that provides it.
#pragma once
#include "../shared/common.h"
#include "gl.h"
#include "protocol.h"

#include <stddef.h>
#include <stdint.h>

/** Seconds on the clock of Node's process.hrtime. */
double now(void);

enum lock { CAPTURE_LOCK, SIDE_LOCK, LOCK_COUNT };
void lock(enum lock which);
void unlock(enum lock which);

/** A stream of bytes to the recorder and back. */
typedef intptr_t channel;
enum { NO_CHANNEL = -1 };
enum arrival { NOTHING_YET, ARRIVED, HUNG_UP };
/** Connects to the address that the recorder gave, with `suffix` after it. */
channel open_channel(const char *suffix);
void close_channel(channel *open);
bool send_all(channel to, const void *bytes, size_t count);
enum arrival receive_all(channel from, void *bytes, size_t count, bool wait);

/** A file descriptor, or a handle, of memory on the GPU. */
typedef BY_SYSTEM(int, void *) shareable;
/** What CUDA needs to make such memory. */
void *sharing_attributes(void);
/** Lets the recorder have it along with `offer`, which is yet to be sent. It must stay open until the answer. */
bool hand_over(shareable memory, struct message *offer);
void close_shareable(shareable memory);
/** Gives it to a memory object of OpenGL. It is no longer the caller's. */
void import_memory(const struct gl *gl, unsigned object, size_t bytes, shareable memory);

#define CUDA_LIBRARY BY_SYSTEM("libcuda.so.1", "nvcuda.dll")
/** Loads that, or the one that the user has chosen. */
void *load_cuda(const char *chosen);
void *cuda_function(void *library, const char *name);

/** Null when it cannot be opened. */
void *map_shared(const char *path, size_t bytes);
void unmap_shared(void *pages, size_t bytes);

#ifdef _WIN32
enum api { WGL, API_COUNT };
#else
enum api { GLX, EGL, API_COUNT };
#endif
struct window {
  enum api api;
  void *display, *surface;
};
void *gl_function(enum api api, const char *name);
/** The function of OpenGL that the code at `caller` would get without the shim. */
void *find_real(const void *caller, const char *name);
/** The system library's own, which no other library stands in front of. */
void *find_innermost(const char *name);
void *current_handle(enum api api);
void *current_display(enum api api);
/** Whether the current context both draws to and reads from the window. */
bool is_current_window(struct window window);
void measure_window(struct window window, int *width, int *height);
