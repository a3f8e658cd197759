// What both libraries that go inside other programs are written with.
#pragma once
#define _GNU_SOURCE
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef _WIN32
#define BY_SYSTEM(on_linux, on_windows) on_windows
/** In UTF-8, as all text here is, or null. On Windows each call makes a copy that stays. */
const char *read_variable(const char *name);
#else
#define BY_SYSTEM(on_linux, on_windows) on_linux
#define read_variable getenv
#endif

#define EXPORT BY_SYSTEM(__attribute__((visibility("default"))), __declspec(dllexport))
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))
#define COUNT(array) (sizeof(array) / sizeof *(array))

void call_at_exit(void (*handler)(void *unused));
/** Windows has no fork. It calls this where a process is likewise left with one thread: after the handlers of its exit. */
void call_in_forked_child(void (*handler)(void));
