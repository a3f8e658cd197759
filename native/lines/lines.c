// The functions and lines of a Windows program, from its PDB file, by Windows' own reader of those. It answers as
// `addr2line -a -f -i -C -e FILE` does, for addresses that count from the file's start. The last argument is the file.
#include "../shared/windows/system.h"

#include <dbghelp.h>
#include <fcntl.h>
#include <io.h>

// Windows has these from version 8 on, and mingw-w64's header lacks them.
DWORD IMAGEAPI SymAddrIncludeInlineTrace(HANDLE session, DWORD64 address);
BOOL IMAGEAPI SymQueryInlineTrace(HANDLE session, DWORD64 start, DWORD start_context, DWORD64 start_return, DWORD64 address, DWORD *context, DWORD *index);
BOOL IMAGEAPI SymFromInlineContextW(HANDLE session, DWORD64 address, ULONG context, DWORD64 *past_symbol, SYMBOL_INFOW *symbol);
BOOL IMAGEAPI SymGetLineFromInlineContextW(HANDLE session, DWORD64 address, ULONG context, DWORD64 module, DWORD *past_line, IMAGEHLP_LINEW64 *line);

enum { LONGEST_NAME = 1024 };

static void print(const wchar_t *text) {
  char utf8[4 * LONGEST_NAME] = "";
  WideCharToMultiByte(CP_UTF8, 0, text, -1, utf8, sizeof utf8 - 1, NULL, NULL);
  fputs(utf8, stdout);
}

static void print_place(HANDLE session, DWORD64 address, DWORD context) {
  _Alignas(SYMBOL_INFOW) char room[sizeof(SYMBOL_INFOW) + sizeof(wchar_t[LONGEST_NAME])] = {0};
  SYMBOL_INFOW *symbol = (SYMBOL_INFOW *)room;
  IMAGEHLP_LINEW64 line = {.SizeOfStruct = sizeof line};
  DWORD64 past_symbol;
  DWORD past_line;
  symbol->SizeOfStruct = sizeof *symbol;
  symbol->MaxNameLen = LONGEST_NAME;
  bool named = context ? SymFromInlineContextW(session, address, context, &past_symbol, symbol) : SymFromAddrW(session, address, &past_symbol, symbol);
  bool lined = context ? SymGetLineFromInlineContextW(session, address, context, 0, &past_line, &line) : SymGetLineFromAddrW64(session, address, &past_line, &line);
  // Without a line, the name is only that of the nearest export.
  print(named && lined ? symbol->Name : L"??");
  putchar('\n');
  print(lined ? line.FileName : L"??");
  printf(":%lu\n", lined ? line.LineNumber : 0);
}

int wmain(int count, wchar_t **words) {
  HANDLE session = GetCurrentProcess();
  wchar_t *file = words[count - 1], *folder = _wcsdup(file), *slash = wcsrchr(folder, '\\');
  if (count < 2 || !slash) return fputs("This is a part of pinlane. Use pinlane profile or report.\n", stderr), 2;
  *slash = 0;
  _setmode(_fileno(stdout), _O_BINARY);
  // Nothing is to be fetched from a server of symbols.
  SymSetOptions(SYMOPT_LOAD_LINES | SYMOPT_UNDNAME | SYMOPT_IGNORE_NT_SYMPATH | SYMOPT_FAIL_CRITICAL_ERRORS | SYMOPT_NO_PROMPTS);
  DWORD64 base = SymInitializeW(session, folder, false) ? SymLoadModuleExW(session, NULL, file, NULL, 0, 0, NULL, 0) : 0;
  for (char text[32]; base && fgets(text, sizeof text, stdin);) {
    DWORD offset = strtoul(text, NULL, 16), context = 0, index;
    DWORD64 address = base + offset;
    printf("0x%lx\n", offset);
    DWORD inlined = SymAddrIncludeInlineTrace(session, address);
    if (inlined && !SymQueryInlineTrace(session, address, 0, address, address, &context, &index)) inlined = 0;
    while (inlined--) print_place(session, address, context++);
    print_place(session, address, 0);
  }
  return 0;
}
