// The driver's own pools, behind cudaMallocAsync. What a pool has reserved and no block uses is cached.
#include "watch.h"

/** A pool takes memory from the card, and gives it back, in chunks of this size. */
enum { CHUNK_BITS = 25 };

/** Reserved memory that no block uses, by the line that last had it. */
struct idle {
  struct owner *owner;
  int64_t bytes;
  struct idle *next;
};

/** Never freed, as blocks can outlive their pool. The figures are under `ledger_lock`. */
struct pool {
  /** Null once it is destroyed. */
  void *handle;
  struct card *card;
  int64_t reserved, used, releasable;
  /** The latest first. */
  struct idle *idle;
  int64_t idle_bytes;
  /** Chunks that one block fills, and for each other chunk in use, how many blocks start or end in it. */
  int64_t filled_chunks;
  struct table shared_chunks;
  struct pool *next;
};

/** Keeps a pool from being destroyed while it is asked. It comes before `ledger_lock`. */
static struct lock lock;
static struct pool *_Atomic pools;
static _Atomic bool graphs_allocate;

static void move_idle(struct pool *pool, struct idle *idle, int64_t bytes) {
  idle->bytes += bytes;
  pool->idle_bytes += bytes;
  book(pool->card, idle->owner, bytes, 0);
}

static void put_first(struct pool *pool, struct owner *user) {
  const struct owner_record *record = user->record;
  if (!user->when_idle) user->when_idle = find_owner(pool->card, DEVICE, record->site, (struct maker){record->library, CACHED, NO_FRAMEWORK});
  struct idle **link = &pool->idle, *idle;
  while (*link && (*link)->owner != user->when_idle) link = &(*link)->next;
  if ((idle = *link)) *link = idle->next;
  else if (!user->when_idle || !(idle = calloc(1, sizeof *idle))) return;
  idle->owner = user->when_idle;
  idle->next = pool->idle;
  pool->idle = idle;
}

/** Makes the books follow the pool's figures. */
static void settle(struct pool *pool) {
  int64_t wanted = MAX(pool->reserved - pool->used, 0);
  for (struct idle *idle = pool->idle; idle && pool->idle_bytes != wanted; idle = idle->next) {
    move_idle(pool, idle, MAX(wanted - pool->idle_bytes, -idle->bytes));
  }
  int64_t releasable = MIN(MAX(pool->reserved - ((pool->filled_chunks + (int64_t)pool->shared_chunks.count) << CHUNK_BITS), 0), wanted);
  pool->card->pools_releasable += releasable - pool->releasable;
  pool->releasable = releasable;
}

static void share_chunk(struct pool *pool, uint64_t chunk, int sign) {
  intptr_t blocks = (intptr_t)table_get(&pool->shared_chunks, chunk) + sign;
  if (blocks > 0) table_put(&pool->shared_chunks, chunk, (void *)blocks);
  else table_take(&pool->shared_chunks, chunk);
}

void count_in_pool(const struct block *block, int sign) {
  struct pool *pool = block->pool;
  uint64_t first = block->start >> CHUNK_BITS, last = (block->start + block->cost - 1) >> CHUNK_BITS;
  share_chunk(pool, first, sign);
  share_chunk(pool, last, sign);
  if (last > first) pool->filled_chunks += sign * (int64_t)(last - first - 1);
  pool->used += sign * block->cost;
  put_first(pool, block->owner);
  settle(pool);
}

enum asking { TO_SETTLE, TO_TRIM, FOR_A_NEW_BLOCK };

/** True when any has grown or shrunk. What a new block made it grow by is booked with that block. */
static bool ask_pools(struct card *card, enum asking asking) {
  bool changed = false;
  HOLD(&lock);
  SPARE_CAPTURES;
  for (struct pool *pool = pools; pool; pool = pool->next) {
    int64_t reserved;
    if (pool->card != card || !pool->handle) continue;
    if (asking == TO_TRIM) driver.cuMemPoolTrimTo(pool->handle, 0);
    if (driver.cuMemPoolGetAttribute(pool->handle, POOL_RESERVED, &reserved) != SUCCESS) continue;
    acquire(&ledger_lock);
    if (reserved != pool->reserved) changed = ++card->generation;
    pool->reserved = reserved;
    if (asking != FOR_A_NEW_BLOCK) settle(pool);
    release(&ledger_lock);
  }
  return changed;
}

void review_pools(struct card *card) {
  if (card && card->has_pools && !ending && ask_pools(card, TO_SETTLE)) take_reading(card, UNEXPLAINED, IF_CHEAP);
}

void trim_pools(struct card *card) {
  if (card->has_pools) ask_pools(card, TO_TRIM);
}

/** Null for a pool of host memory. */
static struct pool *pool_of(address start) {
  int asked[] = {POINTER_POOL, POINTER_DEVICE, POINTER_TYPE}, ordinal = -1, type = 0;
  void *handle = NULL, *answers[] = {&handle, &ordinal, &type};
  driver.cuPointerGetAttributes(COUNT(asked), asked, answers, start);
  struct card *card = handle && type == TYPE_DEVICE ? card_at(ordinal) : NULL;
  if (!card) return NULL;
  HOLD(&lock);
  struct pool *pool = pools;
  while (pool && pool->handle != handle) pool = pool->next;
  if (pool || !(pool = malloc(sizeof *pool))) return pool;
  *pool = (struct pool){.handle = handle, .card = card, .next = pools};
  card->has_pools = true;
  return pools = pool;
}

/** With `wanted` more in use, and nothing idle; or without, as the pools now stand, though the books may lag. */
static bool is_over_budget(struct card *card, int64_t wanted) {
  if (!settings.budget) return false;
  HOLD(&ledger_lock);
  int64_t taken = allocated(card);
  for (struct pool *pool = pools; pool; pool = pool->next) {
    if (pool->card == card) taken += wanted ? -pool->idle_bytes : MAX(pool->reserved - pool->used, 0) - pool->idle_bytes;
  }
  return taken + wanted > settings.budget;
}

/** How much a pool grows is known only afterwards, so the budget is held both before and after. */
static bool begin_in_pool(struct request *request, struct call *call, size_t bytes) {
  struct card *card = current_card();
  begin_allocation(request, call, card, DEVICE, bytes, 0);
  request->block.cost = ROUND_UP(MIN(bytes, INT64_MAX / 2), 512);
  request->block.context = NULL;
  // The framework has no pool of its own here.
  request->maker.framework = NO_FRAMEWORK;
  return !(request->over_budget = card && is_over_budget(card, request->block.cost));
}

static status end_in_pool(struct request *request, status result, const address *start, void *stream) {
  struct card *asked = request->block.card;
  struct pool *pool = result == SUCCESS && asked ? pool_of(*start) : NULL;
  if (result == SUCCESS && !pool) request->memory = PINNED;
  if (!(request->block.pool = pool)) return end_allocation(request, result, &blocks_by_address, result == SUCCESS ? *start : 0);
  struct card *card = request->call->card = request->block.card = pool->card;
  request->block.start = *start;
  if (card != asked) {
    begin_change(card);
    end_change(asked, 0);
  }
  bool grown = ask_pools(card, FOR_A_NEW_BLOCK);
  if (grown && is_over_budget(card, 0)) {
    // A pool gives back only what the host has seen freed.
    driver.cuStreamSynchronize(stream);
    trim_pools(card);
    if ((request->over_budget = is_over_budget(card, 0))) {
      driver.cuMemFreeAsync(*start, stream);
      driver.cuStreamSynchronize(stream);
      trim_pools(card);
      result = OUT_OF_MEMORY;
    }
  }
  end_allocation(request, result, &blocks_by_address, *start);
  if (grown) take_reading(card, UNEXPLAINED, IF_CHEAP);
  return result;
}

/** In a capture, a call only adds a node to the graph. */
static bool goes_to_a_graph(struct call *call, void *stream) {
  return is_capturing(stream_of(call, stream)) && (graphs_allocate = true);
}

STREAM_HOOK(cuMemAllocAsync, , 11020, (address *start, size_t bytes, void *stream), (start, bytes, stream)) {
  if (!bytes || goes_to_a_graph(call, stream)) return forward(start, bytes, stream);
  struct request request;
  status result = begin_in_pool(&request, call, bytes) ? FORWARD(start, bytes, stream) : OUT_OF_MEMORY;
  return end_in_pool(&request, result, start, stream_of(call, stream));
}

STREAM_HOOK(cuMemAllocFromPoolAsync, , 11020, (address *start, size_t bytes, void *pool, void *stream), (start, bytes, pool, stream)) {
  if (!bytes || goes_to_a_graph(call, stream)) return forward(start, bytes, pool, stream);
  struct request request;
  status result = begin_in_pool(&request, call, bytes) ? FORWARD(start, bytes, pool, stream) : OUT_OF_MEMORY;
  return end_in_pool(&request, result, start, stream_of(call, stream));
}

STREAM_HOOK(cuMemFreeAsync, , 11020, (address start, void *stream), (start, stream)) {
  struct block *block = begin_free(call, &blocks_by_address, start);
  return end_free(block, FORWARD(start, stream), &blocks_by_address, start);
}

HOOK(cuMemPoolTrimTo, , 11020, (void *pool, size_t kept), (pool, kept)) {
  trace_as(call, UPKEEP, 0);
  status result = FORWARD(pool, kept);
  EACH_CARD(card) review_pools(card);
  return result;
}

HOOK(cuMemPoolDestroy, , 11020, (void *handle), (handle)) {
  acquire(&lock);
  status result = FORWARD(handle);
  struct pool *pool = pools;
  while (pool && pool->handle != handle) pool = pool->next;
  if (pool && result == SUCCESS) {
    HOLD(&ledger_lock);
    pool->handle = NULL;
    pool->card->generation++;
    pool->reserved = 0;
    settle(pool);
  }
  release(&lock);
  if (pool) take_reading(pool->card, UNEXPLAINED, IF_CHEAP);
  return result;
}

/** What graphs allocate is in a pool that has no handle, and shows as a library of its own. */
void review_graph_memory(struct card *card) {
  static struct block *kept[MOST_CARDS];
  int64_t bytes;
  if (!graphs_allocate || !card || driver.cuDeviceGetGraphMemAttribute(card->ordinal, GRAPHS_RESERVED, &bytes) != SUCCESS) return;
  struct maker maker;
  ref site = python_site(false);
  if (!site) site = native_site(0, false, &maker);
  HOLD(&ledger_lock);
  struct block **block = &kept[card->ordinal];
  if (bytes == (*block ? (*block)->cost : 0)) return;
  if (*block) close_block(*block, true);
  struct owner *owner = find_owner(card, DEVICE, site, (struct maker){text("CUDA graphs"), LIBRARIES, NO_FRAMEWORK});
  *block = bytes ? open_block((struct block){.card = card, .owner = owner, .bytes = bytes, .cost = bytes}) : NULL;
  card->generation++;
}
