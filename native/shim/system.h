// What the shim needs of the operating system and its window systems. Each system has a folder that provides it.
#pragma once
#include <stdbool.h>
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
/** Passes a file descriptor to the recorder, and closes it. */
bool hand_over(int file);

/** Null when it cannot be opened. */
void *map_shared(const char *path, size_t bytes);
void unmap_shared(void *pages, size_t bytes);

enum api { GLX, EGL, API_COUNT };
struct window {
  enum api api;
  void *display, *surface;
};
void *gl_function(enum api api, const char *name);
void *current_handle(enum api api);
void *current_display(enum api api);
/** Whether the current context both draws to and reads from the window. */
bool is_current_window(struct window window);
void measure_window(struct window window, int *width, int *height);
