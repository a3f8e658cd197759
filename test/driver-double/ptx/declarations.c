// The top level of a module: its header, variables, functions and entries.
#include "decoder.h"

enum { MAX_PARAMETER_BYTES = 4096, MAX_STATIC_SHARED_BYTES = 48 << 10 };

static struct extent take_extent(void) {
  struct extent extent = {take_integer(), 1, 1};
  if (accept(",")) extent.y = take_integer();
  if (accept(",")) extent.z = take_integer();
  return extent;
}

static void take_parameters(struct entry *entry) {
  static LIST(struct parameter) parameters;
  parameters.count = 0;
  if (accept("(") && !accept(")")) {
    do {
      statement = token.start;
      expect(".param");
      struct variable variable = placed(declare_variable(PARAMETER));
      *PUSH(parameters) = (struct parameter){variable.offset, variable.bytes};
    } while (accept(","));
    expect(")");
  }
  entry->parameters = KEEP(parameters);
  entry->parameter_count = parameters.count;
}

static void take_limits(struct entry *entry) {
  for (;;) {
    statement = token.start;
    if (accept(".maxntid")) {
      struct extent most = take_extent();
      entry->max_threads = most.x * most.y * most.z;
    } else if (accept(".reqntid")) {
      entry->required_block = take_extent();
    } else if (accept(".minnctapersm") || accept(".maxnreg")) {
      take_integer();
    } else {
      return;
    }
  }
}

static void decode_entry(struct ptx *ptx, const char *text) {
  struct entry *entry = keep(NULL, sizeof *entry);
  struct program *program = keep(&(struct program){.text = text}, sizeof *program);
  struct word name = take_name();
  declare(name, FUNCTION);
  entry->name = memcpy(keep(NULL, name.length + 1), name.start, name.length);
  entry->program = program;

  int outer = open_scope();
  start_variables();
  start_registers();
  take_parameters(entry);
  take_limits(entry);
  ptx->steps += decode_entry_body(program);
  finish_variables(entry, program);
  close_scope(outer);
  for (int i = 0; i < program->variable_count; i++) ptx->has_state |= program->variables[i].space == GLOBAL;

  statement = name.start;
  if (entry->parameter_bytes > MAX_PARAMETER_BYTES) reject("the entry has more than 4 KiB of parameters");
  if (entry->shared_bytes > MAX_STATIC_SHARED_BYTES) reject("the entry has more than 48 KiB of static shared memory");
  entry->next = ptx->entries;
  ptx->entries = entry;
}

static void skip_group(const char *opening, const char *closing) {
  if (!accept(opening)) return;
  while (!accept(closing)) {
    if (spells(token, opening)) skip_group(opening, closing);
    else take();
  }
}

/** Its body is decoded at each call, as part of the caller. */
static void note_function(void) {
  const char *definition = token.start;
  skip_group("(", ")");
  struct word name = take_name();
  skip_group("(", ")");
  if (accept(";")) return;
  declare(name, FUNCTION)->definition = definition;
  skip_group("{", "}");
}

/** The driver's checks of the version and the target come before. */
static bool accept_header(void) {
  if (accept(".address_size")) {
    expect("64");
    return true;
  }
  if (!accept(".version") && !accept(".target")) return false;
  take();
  return true;
}

void decode_module(struct ptx *ptx, const char *text) {
  forget_symbols();
  for (read_from(text); token.length;) {
    statement = token.start;
    if (accept_header() || accept(".visible") || accept(".extern") || accept(".weak")) continue;
    struct word directive = take();
    enum space space = space_named(directive);
    if (spells(directive, ".entry")) {
      decode_entry(ptx, text);
    } else if (spells(directive, ".func")) {
      note_function();
    } else if (space == GLOBAL || space == SHARED || space == CONSTANT) {
      declare_variable(space);
      expect(";");
    } else {
      reject("unknown directive '%.*s'", SPELL(directive));
    }
  }
}
