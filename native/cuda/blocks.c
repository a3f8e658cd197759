// The life of an allocation of any kind: its place in the budget, in the books and in the log.
#include "watch.h"

struct table blocks_by_address, blocks_by_handle;

void begin_change(struct card *card) {
  HOLD(&ledger_lock);
  card->changing++;
  card->generation++;
}

void end_change(struct card *card, int64_t bytes) {
  acquire(&ledger_lock);
  card->changing--;
  card->generation++;
  if (bytes < MiB) publish(card, false);
  release(&ledger_lock);
  if (bytes >= MiB) take_reading(card, UNEXPLAINED, IF_CHEAP);
}

struct block *open_block(struct block opened) {
  struct block *block = opened.owner ? malloc(sizeof *block) : NULL;
  if (!block) return NULL;
  *block = opened;
  struct block_record record = {.owner = block->owner->reference, .bytes = block->bytes, .made = now()};
  if (settings.tracing) block->record = append(BLOCK, &record, sizeof record, EVENT, NULL);
  book(block->card, block->owner, block->cost, 1);
  if (block->pool) count_in_pool(block, 1);
  return block;
}

void close_block(struct block *block, bool asked) {
  if (block->record) block->record->freed = asked ? now() : -now();
  book(block->card, block->owner, -block->cost, -1);
  if (block->pool) count_in_pool(block, -1);
  free(block);
}

struct block *block_holding(address start, size_t bytes) {
  struct entry *entry = table_floor(&blocks_by_address, start);
  struct block *block = entry ? entry->value : NULL;
  return block && bytes <= (size_t)block->bytes && start - entry->key <= block->bytes - bytes ? block : NULL;
}

static void close_all_in(struct table *table, void *context) {
  for (size_t index = table->count; index--;) {
    struct block *block = table->entries[index].value;
    if (block->context == context) close_block(table_take(table, table->entries[index].key), false);
  }
}

void close_blocks_of(void *context) {
  close_all_in(&blocks_by_address, context);
  close_all_in(&blocks_by_handle, context);
}

static bool promise(struct request *request, int64_t cost) {
  struct card *card = request->block.card;
  HOLD(&ledger_lock);
  if (cost > settings.budget - allocated(card)) return false;
  card->promised += request->promised = cost;
  return true;
}

bool begin_allocation(struct request *request, struct call *call, struct card *card, enum memory memory, int64_t bytes, int64_t cost) {
  *request = (struct request){.call = call, .memory = memory, .block = {.card = card, .context = current_context(), .bytes = bytes, .cost = cost}};
  if (!(call->card = card)) return true;
  trace_as(call, ALLOCATE, bytes);
  call->record.to = memory;
  ref line = python_site(false), stack = native_site(call->key, line != 0, &request->maker);
  call->record.site = line ? line : stack;
  begin_change(card);
  if (memory != DEVICE || !settings.budget || cost <= 0 || promise(request, cost)) return true;
  // The driver, too, takes back what its pools do not use before it refuses.
  trim_pools(card);
  return !(request->over_budget = !promise(request, cost));
}

status end_allocation(struct request *request, status result, struct table *table, uint64_t key) {
  struct block block = request->block;
  struct card *card = block.card;
  if (!card) return result;
  ref site = request->call->record.site;
  acquire(&ledger_lock);
  card->promised -= request->promised;
  bool new_owner = false;
  if (result == SUCCESS) {
    // One that was freed in a way that no hook sees, as by a graph.
    struct block *stale = table_take(table, key);
    if (stale) close_block(stale, true);
    block.owner = find_owner(card, request->memory, site, request->maker);
    if (block.owner && !block.owner->has_allocated) new_owner = block.owner->has_allocated = true;
    struct block *opened = open_block(block);
    if (opened && !table_put(table, key, opened)) close_block(opened, true);
  } else if (result == OUT_OF_MEMORY && request->memory == DEVICE) {
    keep_failure(card, block.bytes, site, request->over_budget ? BY_BUDGET : BY_DRIVER);
  }
  release(&ledger_lock);
  end_change(card, request->memory == DEVICE && !block.pool ? block.cost : 0);
  if (new_owner && card->welcomed && !ending) be_first_at_exit();
  if (request->maker.framework) wake_sampler();
  return result;
}

struct block *begin_free(struct call *call, struct table *table, uint64_t key) {
  acquire(&ledger_lock);
  struct block *block = table_take(table, key);
  release(&ledger_lock);
  trace_as(call, FREE, block ? block->bytes : 0);
  if (!block) return NULL;
  call->record.from = block->owner->record->memory;
  begin_change(call->card = block->card);
  return block;
}

status end_free(struct block *block, status result, struct table *table, uint64_t key) {
  if (!block) return result;
  struct card *card = block->card;
  int64_t bytes = block->owner->record->memory == DEVICE && !block->pool ? block->cost : 0;
  acquire(&ledger_lock);
  if (result == SUCCESS) close_block(block, true);
  else table_put(table, key, block);
  release(&ledger_lock);
  end_change(card, bytes);
  return result;
}
