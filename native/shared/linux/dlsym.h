// A stand-in for dlsym, so that a program which looks a function up gets our hook for it.
#pragma once

/** The system's own, which no preloaded library stands in front of. */
void *real_dlsym(void *library, const char *name);

// Each library defines these two.
/** Our stand-in for a function, or null. It can run before anything in the process is set up. */
void *hook_named(const char *name);
/** What dlsym gives for a name that has a hook. */
void *look_up_hooked(void *library, const char *name);
