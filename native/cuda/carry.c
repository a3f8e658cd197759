// Which copies of ordinary memory go through our threads, and what that gains. Whatever is in doubt is left to the
// driver, and a copy that fails here is made again there, so every error that the program sees is the driver's own.
#include "watch.h"

/** A program that copies less than this would lose more to setting up than it gains. */
enum { WORTH_SETTING_UP = 64 * MiB };
/** The driver's speed is sampled on a slice of the first copy, after one that warms it up. */
enum { WARMING_SLICE = MiB, SAMPLED_SLICE = 7 * MiB };
/** After so many copies in a row that were slower than the driver's, it gets the next so many. */
enum { MOST_LOSSES = 3, COPIES_TO_REST = 100 };
_Static_assert(WARMING_SLICE + SAMPLED_SLICE <= (int)CARRIED_FROM, "every carried copy can be sampled");

/** Page faults make a download into new memory several times slower. */
enum way { UPLOAD, DOWNLOAD, FRESH_DOWNLOAD, WAYS };

static struct lock lock;
static int64_t offered;
static struct record_of_way {
  double time_per_byte;
  int losses, resting;
} ways[WAYS];

static bool is_plain(struct copy copy) {
  int ordinal = -1, unused;
  address host = (address)copy.host;
  if (!host || host + copy.bytes < host || memory_at(host, TYPE_HOST, &unused) != ORDINARY) return false;
  struct card *card = current_card();
  if (!card || memory_at(copy.device, TYPE_UNIFIED, &ordinal) != DEVICE || ordinal != card->ordinal) return false;
  HOLD(&ledger_lock);
  struct entry *last = table_floor(&blocks_by_address, host + copy.bytes - 1);
  bool partly_pinned = last && last->key >= host;
  return !partly_pinned && (block_holding(copy.device, copy.bytes) || is_mapped(copy.device, copy.bytes));
}

static bool pass_to_driver(struct copy *copy, size_t bytes) {
  status result = copy->upload ? driver.cuMemcpyHtoDAsync(copy->device, copy->host, bytes, copy->stream)
                               : driver.cuMemcpyDtoHAsync(copy->host, copy->device, bytes, copy->stream);
  *copy = (struct copy){copy->upload, copy->host + bytes, copy->device + bytes, copy->bytes - bytes, copy->stream};
  return result == SUCCESS && driver.cuStreamSynchronize(copy->stream) == SUCCESS;
}

static bool sample_driver(struct copy *copy, struct record_of_way *way) {
  if (!pass_to_driver(copy, WARMING_SLICE)) return false;
  int64_t start = now();
  if (!pass_to_driver(copy, SAMPLED_SLICE)) return false;
  way->time_per_byte = (double)(now() - start) / SAMPLED_SLICE;
  return true;
}

static bool carry_alone(struct copy copy) {
  if ((offered += copy.bytes) < WORTH_SETTING_UP) return false;
  bool fresh = !copy.upload && !is_resident(copy.host + copy.bytes / 2);
  struct record_of_way *way = &ways[copy.upload ? UPLOAD : fresh ? FRESH_DOWNLOAD : DOWNLOAD];
  if (way->resting) return way->resting--, false;
  int64_t start = now();
  size_t bytes = copy.bytes;
  struct ring *ring = start_crew() ? ring_of_current_context() : NULL;
  if (!ring || (!way->time_per_byte && !sample_driver(&copy, way))) return false;
  if (fresh) prefer_huge_pages(copy.host, copy.bytes);
  int64_t ready = now();
  if (!copy_through(ring, copy, fresh)) return false;
  int64_t end = now();
  // Whoever names a number of threads wants them used.
  bool lost = settings.copy_threads < 0 && end - ready > copy.bytes * way->time_per_byte;
  way->losses = lost ? way->losses + 1 : 0;
  if (way->losses == MOST_LOSSES) {
    *way = (struct record_of_way){.time_per_byte = way->time_per_byte, .resting = COPIES_TO_REST};
    note("Some copies were left to the driver, which was faster at the time.");
  }
  header->carried.copies++;
  header->carried.bytes += bytes;
  header->carried.time += end - start;
  header->carried.time_alone += bytes * way->time_per_byte;
  return true;
}

bool carry(struct copy copy) {
  if (ending || !is_plain(copy) || is_capturing(copy.stream)) return false;
  SPARE_CAPTURES;
  // The driver's copy waits for earlier work too. Doing so first keeps threads from spinning, and the ring from others.
  if (driver.cuStreamSynchronize(copy.stream) != SUCCESS || !try_acquire(&lock)) return false;
  bool carried = carry_alone(copy);
  release(&lock);
  review_pools(current_card());
  return carried;
}
