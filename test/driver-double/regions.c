// The address map: what lies where, and which card may reach it.
#include "double.h"

static struct region **sorted;
static size_t count, capacity;

static size_t first_ending_after(uintptr_t address) {
  size_t low = 0, high = count;
  while (low < high) {
    size_t middle = (low + high) / 2;
    if (sorted[middle]->end > address) high = middle;
    else low = middle + 1;
  }
  return low;
}

struct region *create_region(enum kind kind, struct context *context, uintptr_t start, size_t bytes, void (*finish)(void *)) {
  // The OS hands out a registered address again only if its owner freed it.
  for (struct region *stale; (stale = first_region_in(start, bytes));) {
    violation("the host memory at %#zx was freed while it was registered", stale->start);
    destroy_object(stale);
  }
  struct region *region = create_object(kind, sizeof *region, context, finish);
  region->start = start;
  region->end = start + bytes;
  if (count == capacity) sorted = realloc(sorted, (capacity = 2 * count + 16) * sizeof *sorted);
  size_t index = first_ending_after(start);
  memmove(sorted + index + 1, sorted + index, (count++ - index) * sizeof *sorted);
  return sorted[index] = region;
}

void forget_region(void *region) {
  size_t index = first_ending_after(((struct region *)region)->start);
  memmove(sorted + index, sorted + index + 1, (--count - index) * sizeof *sorted);
}

struct region *first_region_in(uintptr_t start, size_t bytes) {
  size_t index = first_ending_after(start);
  return index < count && sorted[index]->start < start + bytes ? sorted[index] : NULL;
}

struct region *region_at(uintptr_t address) { return first_region_in(address, 1); }

static bool may_access(const struct context *context, const struct region *region, bool writing) {
  const struct context *owner = region->object.context;
  if (region->object.kind == MAPPING) return (writing ? region->writers : region->readers) >> device_of(context) & 1;
  if (owner == context) return true;
  return is_host(region) ? region->flags & CU_MEMHOSTALLOC_PORTABLE : context->peers >> device_of(owner) & 1;
}

const char *unreachable(const struct context *context, struct range range, int newest) {
  uintptr_t end = range.start + range.bytes;
  if (end < range.start) return "wraps round the address space";
  for (uintptr_t address = range.start; address < end;) {
    const struct region *region = region_at(address);
    if (!region) return "is not mapped or pinned";
    if (region->object.id > newest) return "was mapped or pinned after the work was queued";
    if (!may_access(context, region, range.written)) {
      return is_host(region) ? "was pinned for another device without PORTABLE" : "is not accessible to this device";
    }
    // Only mappings join up.
    if (region->object.kind != MAPPING && (address != range.start || end > region->end)) return "runs past its block";
    if (region->object.kind == REGISTRATION && !host_has(range.start, range.bytes)) return "was freed while registered";
    address = region->end;
  }
  return NULL;
}

void fill_with_junk(uintptr_t start, size_t bytes) {
  // Not a number in either precision.
  const uint32_t junk = 0x7ff5a5c3;
  for (size_t offset = 0; offset + sizeof junk <= bytes; offset += sizeof junk) memcpy((char *)start + offset, &junk, sizeof junk);
  memcpy((char *)start + bytes - bytes % sizeof junk, &junk, bytes % sizeof junk);
}

void junk_if_fresh(struct range range) {
  for (uintptr_t address = range.start; address < range.start + range.bytes;) {
    struct region *region = region_at(address);
    if (!region || is_host(region)) return;
    size_t piece = (address - region->start) / JUNK_PIECE;
    uintptr_t start = region->start + piece * JUNK_PIECE;
    address = MIN(start + JUNK_PIECE, region->end);
    if (!region->junked[piece]) fill_with_junk(start, address - start);
    region->junked[piece] = true;
  }
}
