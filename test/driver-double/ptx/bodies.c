// The statements of a body: scopes, labels, guards, branches and calls.
#include "decoder.h"

enum { UNSET = -1, MAX_CALL_DEPTH = 16, MAX_PASSED = 32 };

struct guard {
  struct operand predicate;
  bool negated;
};

static LIST(struct step) steps;
/** The step that each label stands before. */
static LIST(int) labels;
static struct guard guard;
/** The label at the end of the function that is being read. */
static int return_label;
static int call_depth;

static void decode_block(void);

void emit(struct step step) {
  step.guard = guard.predicate;
  step.negated = guard.negated;
  step.source = statement;
  *PUSH(steps) = step;
}

static int new_label(void) {
  *PUSH(labels) = UNSET;
  return labels.count - 1;
}

/** A branch may come before its label, so a block's own labels are found first. */
static void declare_labels(void) {
  const char *start = token.start;
  struct word previous = token;
  for (int depth = 0; depth >= 0;) {
    struct word word = take();
    depth += (*word.start == '{') - (*word.start == '}');
    if (depth == 0 && *word.start == ':') declare(previous, LABEL)->number = new_label();
    previous = word;
  }
  read_from(start);
}

static int label_named(struct word name) {
  const struct symbol *symbol = look_up(name, LABEL);
  if (!symbol) reject("there is no label %.*s", SPELL(name));
  return symbol->number;
}

/** Turns the guard into a branch, for what takes more than a mask. The caller sets the label. */
static int branch_around(void) {
  int label = new_label();
  guard.negated = !guard.negated;
  if (guard.predicate.bank) emit((struct step){BRANCH, .offset = label});
  guard = (struct guard){0};
  return label;
}

static int take_passed(struct symbol passed[MAX_PASSED], int count) {
  if (!accept("(") || accept(")")) return count;
  do {
    struct symbol *symbol = look_up(take_name(), VARIABLE);
    if (!symbol || count == MAX_PASSED) reject("a call passes up to %d .param variables", MAX_PASSED);
    placed(symbol);
    passed[count++] = *symbol;
  } while (accept(","));
  expect(")");
  return count;
}

/** Makes a list of the function's parameters into other names for the caller's variables. */
static int bind_passed(const struct symbol *passed, int count, int bound) {
  if (!accept("(") || accept(")")) return bound;
  do {
    expect(".param");
    struct symbol *own = declare_variable(LOCAL);
    if (bound == count || own->variable.bytes != passed[bound].variable.bytes) reject("the call does not fit the function");
    own->variable = passed[bound].variable;
    own->number = passed[bound++].number;
  } while (accept(","));
  expect(")");
  return bound;
}

static void decode_call(void) {
  struct symbol passed[MAX_PASSED];
  int count = take_passed(passed, 0);
  accept(",");
  const struct symbol *function = look_up(take_name(), FUNCTION);
  if (!function || !function->definition) reject("the function is not defined before its call");
  if (accept(",")) count = take_passed(passed, count);
  if (++call_depth > MAX_CALL_DEPTH) reject("calls go too deep");

  const char *after_call = token.start;
  read_from(function->definition);
  int outer = open_scope(), outer_return = return_label;
  int bound = bind_passed(passed, count, 0);
  take_name();
  if (bind_passed(passed, count, bound) != count) reject("the call does not fit the function");
  return_label = branch_around();
  decode_block();
  labels.items[return_label] = steps.count;
  return_label = outer_return;
  close_scope(outer);
  call_depth--;
  read_from(after_call);
}

static bool decode_jump(struct mnemonic mnemonic) {
  strip(&mnemonic, ".uni");
  const char *name = mnemonic.text;
  if (!strcmp(name, "bra")) emit((struct step){BRANCH, .offset = label_named(take_name())});
  else if (!strcmp(name, "ret") && call_depth) emit((struct step){BRANCH, .offset = return_label});
  else if (!strcmp(name, "ret") || !strcmp(name, "exit")) emit((struct step){EXIT});
  else if (!strcmp(name, "trap")) emit((struct step){TRAP});
  else if (!strcmp(name, "call")) decode_call();
  else return false;
  return true;
}

static void decode_instruction(struct word name) {
  struct mnemonic mnemonic = {0};
  if ((size_t)name.length >= sizeof mnemonic.text) reject_instruction();
  memcpy(mnemonic.text, name.start, name.length);
  if (is_meeting(&mnemonic)) {
    int after = branch_around();
    decode_meeting(&mnemonic);
    labels.items[after] = steps.count;
  } else if (!decode_jump(mnemonic) && !decode_memory(&mnemonic)) {
    decode_arithmetic(&mnemonic);
  }
}

static void decode_directive(struct word directive) {
  enum space space = space_named(directive);
  if (spells(directive, ".reg")) declare_registers();
  else if (spells(directive, ".pragma")) take();
  else if (space) declare_variable(space == PARAMETER ? LOCAL : space);
  else reject("unknown directive '%.*s'", SPELL(directive));
}

static void decode_statement(void) {
  statement = token.start;
  guard = (struct guard){0};
  if (spells(token, "{")) return decode_block();
  if (accept("@")) {
    guard.negated = accept("!");
    guard.predicate = take_source((struct type){'p', 1}, EXACT);
  }
  struct word first = take();
  if (accept(":")) {
    labels.items[label_named(first)] = steps.count;
    return;
  }
  if (*first.start == '.') decode_directive(first);
  else decode_instruction(first);
  expect(";");
}

static void decode_block(void) {
  expect("{");
  int outer = open_scope();
  declare_labels();
  while (!accept("}")) decode_statement();
  close_scope(outer);
  guard = (struct guard){0};
}

int decode_entry_body(struct program *program) {
  steps.count = labels.count = call_depth = 0;
  decode_block();
  emit((struct step){EXIT});
  program->shared_grain = 16;
  for (struct step *step = steps.items; step < steps.items + steps.count; step++) {
    if (step->action == BRANCH) {
      step->offset = labels.items[step->offset];
      if (step->offset == UNSET) reject("a label is not at the start of a statement");
      steps.items[step->offset].labelled = true;
    }
    int bytes = step->elements * step->type.bytes;
    bool may_be_shared = bytes && (step->space == SHARED || step->space == GENERIC);
    if (may_be_shared && bytes < program->shared_grain) program->shared_grain = bytes;
  }
  place_registers(program, steps.items, steps.count);
  program->steps = KEEP(steps);
  return steps.count;
}
