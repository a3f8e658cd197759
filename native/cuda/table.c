#include "table.h"

static size_t count_up_to(const struct table *table, uint64_t key) {
  size_t low = 0, high = table->count;
  while (low < high) {
    size_t middle = (low + high) / 2;
    if (table->entries[middle].key <= key) low = middle + 1;
    else high = middle;
  }
  return low;
}

struct entry *table_floor(const struct table *table, uint64_t key) {
  size_t count = count_up_to(table, key);
  return count ? &table->entries[count - 1] : NULL;
}

static struct entry *find(const struct table *table, uint64_t key) {
  struct entry *entry = table_floor(table, key);
  return entry && entry->key == key ? entry : NULL;
}

void *table_get(const struct table *table, uint64_t key) {
  struct entry *entry = find(table, key);
  return entry ? entry->value : NULL;
}

bool table_put(struct table *table, uint64_t key, void *value) {
  struct entry *known = find(table, key);
  if (known) return known->value = value, true;
  if (table->count == table->capacity) {
    size_t capacity = 2 * table->capacity + 64;
    struct entry *grown = realloc(table->entries, capacity * sizeof *grown);
    if (!grown) return false;
    table->entries = grown;
    table->capacity = capacity;
  }
  size_t index = count_up_to(table, key);
  memmove(table->entries + index + 1, table->entries + index, (table->count++ - index) * sizeof *known);
  table->entries[index] = (struct entry){key, value};
  return true;
}

void *table_take(struct table *table, uint64_t key) {
  struct entry *entry = find(table, key);
  if (!entry) return NULL;
  void *value = entry->value;
  memmove(entry, entry + 1, (table->entries + --table->count - entry) * sizeof *entry);
  return value;
}

// FNV-1a.
uint64_t hash_bytes(const void *bytes, size_t length) {
  uint64_t hash = 0xcbf29ce484222325;
  for (size_t index = 0; index < length; index++) hash = (hash ^ ((const uint8_t *)bytes)[index]) * 0x100000001b3;
  return hash;
}
