// Starts a program with one of our libraries in it, and keeps it and all that it starts in a job.
// src/launch/windows/program.ts runs this, and is the other end of its two pipes.
//
//   launcher attached|detached "LIBRARY" "PROGRAM'S FILE" COMMAND LINE
//
// Its reports are lines of a word and a number. It ends when the job is empty, or when the orders do.
#include "../shared/windows/enter.h"

#include <io.h>

enum { REPORTS = 3, ORDERS = 4 };
enum order { ASK_TO_END = 'a', KILL = 'k' };
enum { MOST_PROCESSES = 4096 };

static HANDLE job, reports, orders;

static void report(const char *what, DWORD number) {
  char line[64];
  DWORD written;
  WriteFile(reports, line, wsprintfA(line, "%s %lu\n", what, number), &written, NULL);
}

static HANDLE private_pipe(int descriptor) {
  HANDLE pipe = (HANDLE)_get_osfhandle(descriptor);
  return SetHandleInformation(pipe, HANDLE_FLAG_INHERIT, 0) ? pipe : NULL;
}

/** Cuts the first word off a line. No path has a quote in it. */
static wchar_t *take_word(wchar_t **line) {
  bool quoted = **line == '"';
  wchar_t *word = *line + quoted, *end = word + wcscspn(word, quoted ? L"\"" : L" ");
  *line = end + (*end != 0);
  *line += wcsspn(*line, L" ");
  *end = 0;
  return word;
}

static void set_limits(bool ends_with_us) {
  // A program that asks to start another outside its job would otherwise be refused.
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {
      .BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_BREAKAWAY_OK | (ends_with_us ? JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE : 0)};
  SetInformationJobObject(job, JobObjectExtendedLimitInformation, &limits, sizeof limits);
}

/** Null unless that process runs in the job. */
static HANDLE open_member(DWORD id) {
  HANDLE process = OpenProcess(SYNCHRONIZE | PROCESS_QUERY_INFORMATION, false, id);
  BOOL is_member = false;
  if (!process || (IsProcessInJob(process, job, &is_member) && is_member && WaitForSingleObject(process, 0) == WAIT_TIMEOUT)) return process;
  CloseHandle(process);
  return NULL;
}

static BOOL CALLBACK close_window(HWND window, LPARAM any) {
  DWORD id = 0;
  GetWindowThreadProcessId(window, &id);
  HANDLE member = IsWindowVisible(window) && !GetWindow(window, GW_OWNER) ? open_member(id) : NULL;
  if (!member) return true;
  CloseHandle(member);
  *(bool *)any |= PostMessageW(window, WM_CLOSE, 0, 0);
  return true;
}

static DWORD WINAPI obey(void *unused) {
  (void)unused;
  char order;
  for (DWORD read; ReadFile(orders, &order, 1, &read, NULL) && read;) {
    bool asked = false;
    if (order == ASK_TO_END) EnumWindows(close_window, (LPARAM)&asked);
    if (!asked) TerminateJobObject(job, CONTROL_C_EXIT);
  }
  ExitProcess(0);
}

/** Waits for the processes that are in the job now. False when there are none. */
static bool outlast_members(void) {
  static struct {
    DWORD assigned, listed;
    ULONG_PTR ids[MOST_PROCESSES];
  } list, before;
  static HANDLE members[MOST_PROCESSES];
  DWORD count = 0;
  before = list;
  list.listed = 0;
  QueryInformationJobObject(job, JobObjectBasicProcessIdList, &list, sizeof list, NULL);
  for (DWORD index = 0; index < list.listed; index++) count += (members[count] = open_member(list.ids[index])) != NULL;
  if (count) report("left", count);
  for (DWORD index = 0; index < count; index++) {
    WaitForSingleObject(members[index], INFINITE);
    CloseHandle(members[index]);
  }
  // One that was listed may have started another and ended since.
  return count || (list.listed && memcmp(&list, &before, sizeof list) != 0);
}

/** The console gives Ctrl-C to the program itself. Ignoring it outright would be inherited. */
static BOOL WINAPI sit_out(DWORD event) { return event == CTRL_C_EVENT || event == CTRL_BREAK_EVENT; }

static bool start(const wchar_t *library, const wchar_t *file, wchar_t *line, bool detached, PROCESS_INFORMATION *child) {
  STARTUPINFOW startup = {.cb = sizeof startup,
                          .dwFlags = STARTF_USESTDHANDLES,
                          .hStdInput = GetStdHandle(STD_INPUT_HANDLE),
                          .hStdOutput = GetStdHandle(STD_OUTPUT_HANDLE),
                          .hStdError = GetStdHandle(STD_ERROR_HANDLE)};
  DWORD flags = CREATE_SUSPENDED | (detached ? CREATE_NEW_PROCESS_GROUP : 0), kind;
  if (!CreateProcessW(file, line, NULL, NULL, true, flags, NULL, NULL, &startup, child)) {
    DWORD error = GetLastError();
    bool unfit = GetBinaryTypeW(file, &kind) && kind == SCS_32BIT_BINARY;
    return report(unfit ? "32-bit" : "unstarted", error), false;
  }
  // The file alone does not say, as one of .NET can run either way.
  bool unfit = is_32_bit(child->hProcess);
  if (!unfit && AssignProcessToJobObject(job, child->hProcess) && load_at_start(child, library)) return true;
  DWORD error = GetLastError();
  TerminateProcess(child->hProcess, 1);
  return report(unfit ? "32-bit" : "unentered", error), false;
}

int wmain(void) {
  wchar_t *line = _wcsdup(GetCommandLineW());
  take_word(&line);
  bool detached = wcscmp(take_word(&line), L"detached") == 0;
  const wchar_t *library = take_word(&line), *file = take_word(&line);
  if (!*line || !(reports = private_pipe(REPORTS)) || !(orders = private_pipe(ORDERS))) {
    fputs("This is a part of pinlane. Use pinlane run, profile or record.\n", stderr);
    return 2;
  }
  SetConsoleCtrlHandler(sit_out, true);
  job = CreateJobObjectW(NULL, NULL);
  set_limits(!detached);
  PROCESS_INFORMATION child;
  if (!start(library, file, line, detached, &child)) return 1;
  report("started", child.dwProcessId);
  ResumeThread(child.hThread);
  CreateThread(NULL, 0, obey, NULL, 0, NULL);

  DWORD status = 1;
  WaitForSingleObject(child.hProcess, INFINITE);
  GetExitCodeProcess(child.hProcess, &status);
  // What a program leaves behind on purpose runs on, as it would without us.
  set_limits(false);
  report("exited", status);
  while (outlast_members()) continue;
  return 0;
}
