// windows-starter INPUT OUTPUT ERRORS PROGRAM ARGUMENT...
// Runs a program with three files as its standard streams. Those that Wine makes of Unix's own are no real handles:
// Node refuses a pipe, and Python a file.
#include <stdlib.h>
#include <windows.h>

static HANDLE open_stream(const wchar_t *path, DWORD access) {
  SECURITY_ATTRIBUTES inherited = {sizeof inherited, NULL, TRUE};
  return CreateFileW(path, access, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, &inherited, OPEN_ALWAYS, 0, NULL);
}

/** For a path, which has no quote in it. */
static wchar_t *skip_argument(wchar_t *line) { return (*line == '"' ? wcschr(line + 1, '"') + 1 : wcschr(line, ' ')) + 1; }

static BOOL WINAPI leave_to_program(DWORD event) { return TRUE; }

int wmain(int count, wchar_t **args) {
  STARTUPINFOW startup = {
      .cb = sizeof startup,
      .dwFlags = STARTF_USESTDHANDLES,
      .hStdInput = open_stream(args[1], GENERIC_READ),
      .hStdOutput = open_stream(args[2], GENERIC_WRITE),
      .hStdError = open_stream(args[3], GENERIC_WRITE),
  };
  wchar_t *line = GetCommandLineW();
  for (int skipped = 0; skipped < 4; skipped++) line = skip_argument(line);
  SetConsoleCtrlHandler(leave_to_program, TRUE);
  // Wine starts its desktop as a child of the first program that needs one, and pinlane would wait for that child.
  if (getenv("DISPLAY")) GetDesktopWindow();
  PROCESS_INFORMATION process;
  if (!CreateProcessW(NULL, line, NULL, NULL, TRUE, 0, NULL, NULL, &startup, &process)) {
    WriteFile(startup.hStdError, "It did not start.\n", 18, &(DWORD){0}, NULL);
    return 127;
  }
  DWORD status;
  WaitForSingleObject(process.hProcess, INFINITE);
  GetExitCodeProcess(process.hProcess, &status);
  // Linux keeps only the low byte, which must not turn a failure into 0.
  return status && !(status & 255) ? 255 : status;
}
