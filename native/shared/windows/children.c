// Follows a program into the processes that it starts.
#include "enter.h"
#include "imports.h"

/** A child that cannot be entered runs as usual. */
static BOOL follow(BOOL made, DWORD flags, const PROCESS_INFORMATION *child) {
  if (!made) return made;
  wchar_t library[LONGEST_MODULE_PATH];
  DWORD error = GetLastError();
  if (!is_32_bit(child->hProcess) && GetModuleFileNameW(OWN_MODULE, library, COUNT(library))) load_at_start(child, library);
  if (!(flags & CREATE_SUSPENDED)) ResumeThread(child->hThread);
  SetLastError(error);
  return made;
}

#define PARAMETERS \
  const void *file, void *line, void *for_process, void *for_thread, BOOL inherits, DWORD flags, void *variables, const void *folder, void *startup, PROCESS_INFORMATION *child
#define SUSPENDED file, line, for_process, for_thread, inherits, flags | CREATE_SUSPENDED, variables, folder, startup, child

static BOOL WINAPI create_wide(PARAMETERS) { return follow(CreateProcessW(SUSPENDED), flags, child); }

static BOOL WINAPI create_narrow(PARAMETERS) { return follow(CreateProcessA(SUSPENDED), flags, child); }

static BOOL WINAPI create_wide_as(HANDLE user, PARAMETERS) { return follow(CreateProcessAsUserW(user, SUSPENDED), flags, child); }

static BOOL WINAPI create_narrow_as(HANDLE user, PARAMETERS) { return follow(CreateProcessAsUserA(user, SUSPENDED), flags, child); }

const struct system_hook CHILD_HOOKS[] = {
    {"CreateProcessW", create_wide}, {"CreateProcessA", create_narrow}, {"CreateProcessAsUserW", create_wide_as}, {"CreateProcessAsUserA", create_narrow_as}, {0},
};
