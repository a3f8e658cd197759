#include "../system.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

void prefer_huge_pages(void *start, size_t bytes) {
  size_t lead = -(uintptr_t)start % HUGE_PAGE;
  if (bytes >= lead + HUGE_PAGE) madvise((char *)start + lead, (bytes - lead) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
}

void *allocate_huge_pages(size_t bytes) {
  char *pages = mmap(NULL, bytes + HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) return NULL;
  size_t lead = -(uintptr_t)pages % HUGE_PAGE;
  if (lead) munmap(pages, lead);
  munmap(pages + lead + bytes, HUGE_PAGE - lead);
  prefer_huge_pages(pages + lead, bytes);
  // A fork would otherwise move these pages from under the card.
  madvise(pages + lead, bytes, MADV_DONTFORK);
  return pages + lead;
}

void free_huge_pages(void *pages, size_t bytes) { munmap(pages, bytes); }

bool is_resident(const void *byte) {
  unsigned char state = 0;
  mincore((char *)byte - (uintptr_t)byte % getpagesize(), 1, &state);
  return state & 1;
}

bool copy_if_readable(void *to, const void *from, size_t bytes) {
  struct iovec target = {to, bytes}, source = {(void *)from, bytes};
  return syscall(SYS_process_vm_readv, (long)getpid(), &target, 1L, &source, 1L, 0L) == (long)bytes;
}
