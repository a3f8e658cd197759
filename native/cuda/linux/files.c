#include "../system.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

unsigned process_id(void) { return getpid(); }

void name_host(char *name, size_t room) {
  if (gethostname(name, room) != 0) *name = 0;
}

void use_slashes(char *path) { (void)path; }

size_t read_file(const char *path, char *text, size_t room) {
  int file = open(path, O_RDONLY | O_CLOEXEC);
  ssize_t length = file < 0 ? 0 : read(file, text, room - 1);
  if (file >= 0) close(file);
  if (length < 0) length = 0;
  text[length] = 0;
  return length;
}

size_t read_command(char *words, size_t room) { return read_file("/proc/self/cmdline", words, room); }

bool create_file(const char *path) {
  int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  return file >= 0 && close(file) == 0;
}

// No descriptor is kept, since programs close those that they do not know.
void *map_file(const char *path, size_t offset, size_t bytes) {
  struct rlimit limit;
  // Passing that limit would kill the program, and so would a full disk under a page that has no room on it yet.
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && offset + bytes > limit.rlim_cur) return NULL;
  int file = open(path, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
  if (file < 0) return NULL;
  bool has_room = posix_fallocate(file, offset, bytes) == 0;
  void *part = has_room ? mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, offset) : MAP_FAILED;
  close(file);
  if (part == MAP_FAILED) return NULL;
  madvise(part, bytes, MADV_DONTFORK);
  return part;
}
