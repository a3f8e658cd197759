#include "../system.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

bool locate_code(void *code, struct code_place *place) {
  Dl_info found, ours;
  struct link_map *module;
  if (!dladdr1(code, &found, (void **)&module, RTLD_DL_LINKMAP)) return false;
  dladdr((void *)locate_code, &ours);
  *place = (struct code_place){.symbol = found.dli_sname, .bias = module->l_addr, .ours = found.dli_fbase == ours.dli_fbase};
  // The program itself has no name here, and a library's may be relative.
  char path[PATH_MAX];
  const char *name = *module->l_name ? module->l_name : "/proc/self/exe";
  snprintf(place->path, sizeof place->path, "%.1023s", *module->l_name != '/' && realpath(name, path) ? path : name);
  // glibc has no stat of its own before 2.33.
  struct stat file = {0};
  syscall(SYS_newfstatat, AT_FDCWD, place->path, &file, 0);
  place->bytes = file.st_size;
  place->modified = file.st_mtime;
  return true;
}

static struct {
  int (*_Atomic walk)(int (*visit)(void *frame, void *walk), void *walk);
  void *(*return_of)(void *frame);
  void **(*stack_of)(void *frame);
} unwinder;

struct walk {
  void **returns, ***slots;
  unsigned count, most;
};

static int visit(void *frame, void *state) {
  struct walk *walk = state;
  if (!(walk->returns[walk->count] = unwinder.return_of(frame))) return 1;
  walk->slots[walk->count] = unwinder.stack_of(frame) - 1;
  return ++walk->count == walk->most;
}

// The unwinder that glibc's own backtrace loads. That one does not say where a return address lies.
unsigned walk_stack(void **returns, void ***slots, unsigned most) {
  static _Atomic bool missing;
  if (!unwinder.walk && !missing) {
    void *library = open_library("libgcc_s.so.1");
    if (!(missing = !library)) {
      unwinder.return_of = find_symbol(library, "_Unwind_GetIP");
      unwinder.stack_of = find_symbol(library, "_Unwind_GetCFA");
      unwinder.walk = find_symbol(library, "_Unwind_Backtrace");
    }
  }
  struct walk walk = {returns, slots, 0, most};
  if (unwinder.walk) unwinder.walk(visit, &walk);
  return walk.count;
}
