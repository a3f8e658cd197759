// Variables in memory: their declarations, and where each lies for the entry that uses it.
#include "decoder.h"

static LIST(struct variable) variables;
static uint32_t used_bytes[PARAMETER + 1];
/** Counts entries, since a variable of the module has another address in each. */
static int entry_number;

void start_variables(void) {
  entry_number++;
  variables.count = 0;
  memset(used_bytes, 0, sizeof used_bytes);
}

static void skip_pointer_hints(void) {
  if (!accept(".ptr")) return;
  if (space_named(token)) take();
  if (accept(".align")) take_integer();
}

static void take_values(struct variable *variable, struct type type) {
  bool braced = accept("{");
  uint32_t offset = 0;
  do {
    if (offset == variable->bytes) reject("there are more values than elements");
    uint64_t bits = take_literal(type);
    memcpy(variable->data + offset, &bits, type.bytes);
    offset += type.bytes;
  } while (braced && accept(","));
  if (braced) expect("}");
}

struct symbol *declare_variable(enum space space) {
  int64_t alignment = accept(".align") ? take_integer() : 0;
  struct type type = type_named(take());
  if (!type.bytes || type.kind == 'p') reject("a variable cannot have this type");
  if (alignment < 0 || alignment > 1024 || alignment & (alignment - 1)) reject("the alignment is not a small power of two");
  skip_pointer_hints();
  struct symbol *symbol = declare(take_name(), VARIABLE);
  // Its address is aligned as it asks, and no better.
  struct variable variable = {.space = space, .address = alignment > type.bytes ? alignment : type.bytes, .bytes = type.bytes};
  while (accept("[")) {
    variable.dynamic = space == SHARED && spells(token, "]");
    int64_t length = variable.dynamic ? 0 : take_integer();
    if (length < 0 || (double)length * variable.bytes > 1 << (VARIABLE_SHIFT - 1)) reject("the variable is too large");
    variable.bytes *= length;
    expect("]");
  }
  if (space == GLOBAL || space == CONSTANT) {
    variable.data = keep(NULL, variable.bytes);
    if (accept("=")) take_values(&variable, type);
  }
  symbol->variable = variable;
  return symbol;
}

struct variable placed(struct symbol *symbol) {
  struct variable *variable = &symbol->variable;
  if (symbol->number == entry_number) return *variable;
  if (variables.count == MAX_VARIABLES) reject("there are too many variables");
  symbol->number = entry_number;
  uint32_t alignment = variable->address % (1 << VARIABLE_SHIFT);
  variable->address = (variables.count + 1) << VARIABLE_SHIFT | alignment;
  if (!variable->dynamic) {
    variable->offset = ROUND_UP(used_bytes[variable->space], alignment);
    used_bytes[variable->space] = variable->offset + variable->bytes;
  }
  return *PUSH(variables) = *variable;
}

void finish_variables(struct entry *entry, struct program *program) {
  entry->parameter_bytes = used_bytes[PARAMETER];
  entry->shared_bytes = used_bytes[SHARED];
  for (int i = 0; i < variables.count; i++) {
    if (variables.items[i].dynamic) variables.items[i].offset = ROUND_UP(used_bytes[SHARED], 16);
  }
  program->local_bytes = ROUND_UP(used_bytes[LOCAL], 16);
  program->variables = KEEP(variables);
  program->variable_count = variables.count;
}
