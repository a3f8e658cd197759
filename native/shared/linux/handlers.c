#include "../common.h"

// What atexit and pthread_atfork call. Those two are not in glibc's shared library.
int __cxa_atexit(void (*handler)(void *), void *argument, void *library);
int __register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void), void *library);

void call_at_exit(void (*handler)(void *)) { __cxa_atexit(handler, NULL, NULL); }

void call_in_forked_child(void (*handler)(void)) { __register_atfork(NULL, NULL, handler, NULL); }
