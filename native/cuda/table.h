// Values in the order of their keys, so that the one at or before an address can be found too.
#pragma once
#include "system.h"

struct entry {
  uint64_t key;
  void *value;
};

/** Zeroed, it is empty. Its user does the locking. */
struct table {
  struct entry *entries;
  size_t count, capacity;
};

/** The last entry whose key is `key` or less, or null. It stays valid until the table changes. */
struct entry *table_floor(const struct table *table, uint64_t key);
void *table_get(const struct table *table, uint64_t key);
/** False when there is no memory for it. */
bool table_put(struct table *table, uint64_t key, void *value);
void *table_take(struct table *table, uint64_t key);

uint64_t hash_bytes(const void *bytes, size_t length);

/** A place in an array of 2^`bits`. */
static inline unsigned slot_of(uint64_t key, unsigned bits) { return key * 0x9e3779b97f4a7c15 >> (64 - bits); }
