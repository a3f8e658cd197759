// A Windows program that starts others. Its first word says what it does with the rest of its command line:
// `wait` for it, `leave` it running and end, as matlab.exe does, or `echo` each word as the hexadecimal of its UTF-16.
#include <stdio.h>
#include <windows.h>

/** What Windows does by itself. Wine would exit with 0. */
static BOOL WINAPI end_on_interrupt(DWORD event) { ExitProcess(CONTROL_C_EXIT); }

int wmain(int count, wchar_t **words) {
  if (!wcscmp(words[1], L"echo")) {
    for (int index = 2; index < count; index++, puts("")) {
      for (wchar_t *unit = words[index]; *unit; unit++) printf("%02x%02x", *unit & 255, *unit >> 8);
    }
    return 0;
  }
  SetConsoleCtrlHandler(end_on_interrupt, TRUE);
  BOOL waits = !wcscmp(words[1], L"wait");
  wchar_t *line = wcschr(wcsstr(GetCommandLineW(), waits ? L" wait " : L" leave ") + 1, ' ') + 1;
  PROCESS_INFORMATION child;
  DWORD status = 0;
  if (!CreateProcessW(NULL, line, NULL, NULL, TRUE, 0, NULL, NULL, &(STARTUPINFOW){.cb = sizeof(STARTUPINFOW)}, &child)) return 127;
  if (waits) WaitForSingleObject(child.hProcess, INFINITE), GetExitCodeProcess(child.hProcess, &status);
  return status;
}
