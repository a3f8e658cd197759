// Memory from cuMemCreate, which stays on the card until its handles are released and its mappings are gone.
#include "watch.h"

struct mapping {
  size_t bytes;
  /** Null for memory that is not this process's to count, such as an import. */
  struct block *block;
};

static struct table mappings;

static struct entry *mapping_at(address start) {
  struct entry *entry = table_floor(&mappings, start);
  return entry && start - entry->key < ((struct mapping *)entry->value)->bytes ? entry : NULL;
}

bool is_mapped(address start, size_t bytes) {
  for (address reached = start; reached - start < bytes;) {
    struct entry *entry = mapping_at(reached);
    if (!entry) return false;
    reached = entry->key + ((struct mapping *)entry->value)->bytes;
  }
  return true;
}

/** Returns the bytes that went back. */
static int64_t close_if_unused(struct block *block) {
  if (!block || block->handles || block->mappings) return 0;
  int64_t bytes = block->cost;
  close_block(block, true);
  return bytes;
}

HOOK(cuMemCreate, , 10020, (uint64_t *handle, size_t bytes, const struct memory_properties *properties, uint64_t flags), (handle, bytes, properties, flags)) {
  struct request request;
  bool on_card = properties && properties->location_type == LOCATION_DEVICE;
  struct card *card = on_card ? card_at(properties->location_id) : current_card();
  bool allowed = begin_allocation(&request, call, card, on_card ? DEVICE : PINNED, bytes, MIN(bytes, INT64_MAX / 2));
  request.block.context = NULL;
  request.block.handles = 1;
  status result = allowed ? FORWARD(handle, bytes, properties, flags) : OUT_OF_MEMORY;
  return end_allocation(&request, result, &blocks_by_handle, result == SUCCESS ? *handle : 0);
}

HOOK(cuMemMap, , 10020, (address start, size_t bytes, size_t offset, uint64_t handle, uint64_t flags), (start, bytes, offset, handle, flags)) {
  status result = FORWARD(start, bytes, offset, handle, flags);
  struct mapping *mapping = result == SUCCESS ? malloc(sizeof *mapping) : NULL;
  if (!mapping) return result;
  HOLD(&ledger_lock);
  *mapping = (struct mapping){bytes, table_get(&blocks_by_handle, handle)};
  if (!table_put(&mappings, start, mapping)) free(mapping);
  else if (mapping->block) mapping->block->mappings++;
  return result;
}

HOOK(cuMemRetainAllocationHandle, , 11000, (uint64_t *handle, void *start), (handle, start)) {
  status result = FORWARD(handle, start);
  HOLD(&ledger_lock);
  struct entry *entry = result == SUCCESS ? mapping_at((address)start) : NULL;
  struct block *block = entry ? ((struct mapping *)entry->value)->block : NULL;
  if (block && table_put(&blocks_by_handle, *handle, block)) block->handles++;
  return result;
}

HOOK(cuMemRelease, , 10020, (uint64_t handle), (handle)) {
  struct block *block = begin_free(call, &blocks_by_handle, handle);
  status result = FORWARD(handle);
  if (!block) return result;
  acquire(&ledger_lock);
  if ((block->handles -= result == SUCCESS)) table_put(&blocks_by_handle, handle, block);
  call->record.bytes = close_if_unused(block);
  release(&ledger_lock);
  end_change(call->card, call->record.bytes);
  return result;
}

HOOK(cuMemUnmap, , 10020, (address start, size_t bytes), (start, bytes)) {
  acquire(&ledger_lock);
  struct entry *first = mapping_at(start);
  struct block *block = first ? ((struct mapping *)first->value)->block : NULL;
  struct card *card = call->card = block ? block->card : NULL;
  release(&ledger_lock);
  if (card) begin_change(card);
  status result = FORWARD(start, bytes);
  int64_t freed = 0;
  acquire(&ledger_lock);
  for (struct entry *last; result == SUCCESS && (last = table_floor(&mappings, start + bytes - 1)) && last->key >= start;) {
    struct mapping *mapping = table_take(&mappings, last->key);
    if (mapping->block) mapping->block->mappings--;
    freed += close_if_unused(mapping->block);
    free(mapping);
  }
  release(&ledger_lock);
  trace_as(call, FREE, freed);
  if (card) end_change(card, freed);
  return result;
}
