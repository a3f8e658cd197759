#include "watch.h"

enum memory memory_at(address start, int type, int *ordinal) {
  if (type == TYPE_ARRAY) return DEVICE;
  int asked[] = {POINTER_TYPE, POINTER_IS_MANAGED, POINTER_DEVICE}, found = 0, managed = 0;
  void *answers[] = {&found, &managed, ordinal};
  // This one succeeds for ordinary memory too, and leaves the answers 0.
  if (driver.cuPointerGetAttributes(COUNT(asked), asked, answers, start) != SUCCESS) return NO_MEMORY;
  if (managed) return MANAGED;
  if (found != TYPE_HOST) return found || type == TYPE_DEVICE ? DEVICE : ORDINARY;
  HOLD(&ledger_lock);
  struct block *block = block_holding(start, 1);
  return block && block->owner->record->memory == REGISTERED ? REGISTERED : PINNED;
}
