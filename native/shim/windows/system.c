// Time, locks, named pipes and shared memory.
#include "wgl.h"

#include <winternl.h>

enum { BUSY_PIPE_MS = 10000 };

double now(void) {
  LARGE_INTEGER count, frequency;
  QueryPerformanceCounter(&count);
  QueryPerformanceFrequency(&frequency);
  return (double)count.QuadPart / frequency.QuadPart;
}

static SRWLOCK locks[LOCK_COUNT];

void lock(enum lock which) { AcquireSRWLockExclusive(&locks[which]); }

void unlock(enum lock which) { ReleaseSRWLockExclusive(&locks[which]); }

channel open_channel(const char *suffix) {
  char address[MAX_PATH];
  DWORD length = GetEnvironmentVariableA("PINLANE_CAPTURE_SOCKET", address, sizeof address);
  if (!length || length + strlen(suffix) >= sizeof address) return NO_CHANNEL;
  strcat(address, suffix);
  for (;;) {
    HANDLE pipe = CreateFileA(address, GENERIC_READ | GENERIC_WRITE, 0, NULL, OPEN_EXISTING, SECURITY_SQOS_PRESENT | SECURITY_ANONYMOUS, NULL);
    if (pipe != INVALID_HANDLE_VALUE) return (channel)pipe;
    if (GetLastError() != ERROR_PIPE_BUSY || !WaitNamedPipeA(address, BUSY_PIPE_MS)) return NO_CHANNEL;
  }
}

void close_channel(channel *open) {
  if (*open != NO_CHANNEL) CloseHandle((HANDLE)*open);
  *open = NO_CHANNEL;
}

bool send_all(channel to, const void *bytes, size_t count) {
  DWORD sent;
  return !count || WriteFile((HANDLE)to, bytes, count, &sent, NULL);
}

enum arrival receive_all(channel from, void *bytes, size_t count, bool wait) {
  DWORD more;
  if (!wait && PeekNamedPipe((HANDLE)from, NULL, 0, NULL, &more, NULL) && !more) return NOTHING_YET;
  for (size_t filled = 0; filled < count; filled += more) {
    if (!ReadFile((HANDLE)from, (char *)bytes + filled, count - filled, &more, NULL)) return HUNG_UP;
  }
  return ARRIVED;
}

// With no name and no security descriptor of its own, the memory is reached only through a handle of this process.
void *sharing_attributes(void) {
  static OBJECT_ATTRIBUTES unnamed = {.Length = sizeof unnamed};
  return &unnamed;
}

// The recorder copies the handle out of this process.
bool hand_over(shareable memory, struct message *offer) {
  snprintf(offer->text, sizeof offer->text, "%lu %lu", GetCurrentProcessId(), HandleToULong(memory));
  return true;
}

void close_shareable(shareable memory) { CloseHandle(memory); }

void import_memory(const struct gl *gl, unsigned object, size_t bytes, shareable memory) {
  gl->ImportMemoryWin32HandleEXT(object, bytes, GL_HANDLE_TYPE_OPAQUE_WIN32_EXT, memory);
  CloseHandle(memory);
}

void *map_shared(const char *path, size_t bytes) {
  HANDLE section = OpenFileMappingA(FILE_MAP_WRITE, false, path);
  if (!section) return NULL;
  void *pages = MapViewOfFile(section, FILE_MAP_WRITE, 0, 0, bytes);
  CloseHandle(section);
  return pages;
}

void unmap_shared(void *pages, size_t bytes) {
  (void)bytes;
  UnmapViewOfFile(pages);
}
