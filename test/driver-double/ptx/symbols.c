// Names and their scopes: a stack, with a chain through those of one hash.
#include "decoder.h"

enum { CHAINS = 4096 };

static LIST(struct symbol) symbols;
/** Positions count from 1, so that 0 ends a chain. */
static int newest[CHAINS];
static int scope_start;

static int *chain_of(struct word name) { return &newest[hash_of(name) % CHAINS]; }

int open_scope(void) {
  int outer = scope_start;
  scope_start = symbols.count;
  return outer;
}

void close_scope(int outer) {
  while (symbols.count > scope_start) {
    const struct symbol *symbol = &symbols.items[--symbols.count];
    *chain_of(symbol->name) = symbol->hidden;
  }
  scope_start = outer;
}

void forget_symbols(void) {
  scope_start = symbols.count = 0;
  memset(newest, 0, sizeof newest);
}

struct symbol *look_up(struct word name, enum meaning meaning) {
  for (int position = *chain_of(name); position;) {
    struct symbol *symbol = &symbols.items[position - 1];
    bool same_name = symbol->name.length == name.length && !memcmp(symbol->name.start, name.start, name.length);
    if (same_name && symbol->meaning == meaning) return symbol;
    position = symbol->hidden;
  }
  return NULL;
}

struct symbol *declare(struct word name, enum meaning meaning) {
  const struct symbol *known = look_up(name, meaning);
  if (known && known >= symbols.items + scope_start) reject("%.*s is declared twice", SPELL(name));
  struct symbol *symbol = PUSH(symbols);
  *symbol = (struct symbol){.name = name, .meaning = meaning, .hidden = *chain_of(name)};
  *chain_of(name) = symbols.count;
  return symbol;
}
