// Instructions that reach memory.
#include "decoder.h"
#include "opcodes.h"

/** One block runs at a time and nothing is cached, so these change nothing. */
static const char *const HINTS[] = {
    ".nc", ".ca", ".cg", ".cs", ".lu", ".cv", ".wb", ".wt", ".volatile", ".weak", ".relaxed", ".acquire", ".release",
    ".acq_rel", ".cta", ".gpu", ".sys",
};
static const char *const FENCES[] = {"membar.cta", "membar.gl", "membar.sys"};

static bool is_among(struct word word, const char *const *names, size_t count) {
  for (size_t i = 0; i < count; i++) {
    if (spells(word, names[i])) return true;
  }
  return false;
}

/** Reads the state space, the length of a vector and the type, and returns the one modifier that is none of them. */
static struct word read_modifiers(const struct mnemonic *mnemonic, struct step *step) {
  struct word other = {"", 0};
  step->elements = 1;
  for (const char *at = strchr(mnemonic->text, '.'); *at;) {
    struct word modifier = {at, 1 + strcspn(at + 1, ".")};
    at += modifier.length;
    if (!*at) step->type = type_named(modifier);
    else if (space_named(modifier) && !step->space) step->space = space_named(modifier);
    else if (spells(modifier, ".v2") || spells(modifier, ".v4")) step->elements = modifier.start[2] - '0';
    else if (is_among(modifier, HINTS, COUNT(HINTS))) continue;
    else if (other.length) reject_instruction();
    else other = modifier;
  }
  if (!step->type.bytes || step->type.kind == 'p' || step->elements * step->type.bytes > 16) reject_instruction();
  return other;
}

static void take_elements(struct step *step, struct operand (*take_one)(struct type, enum fit)) {
  if (step->elements > 1) expect("{");
  for (int i = 0; i < step->elements; i++) {
    if (i) expect(",");
    step->operands[i] = take_one(step->type, OR_WIDER);
  }
  if (step->elements > 1) expect("}");
}

static void decode_load(const struct mnemonic *mnemonic) {
  struct step step = {LOAD};
  if (read_modifiers(mnemonic, &step).length) reject_instruction();
  take_elements(&step, take_result);
  expect(",");
  take_address(&step);
  emit(step);
}

static void decode_store(const struct mnemonic *mnemonic) {
  struct step step = {STORE};
  if (read_modifiers(mnemonic, &step).length) reject_instruction();
  take_address(&step);
  expect(",");
  take_elements(&step, take_source);
  emit(step);
}

static const struct opcode *atomic_opcode(struct word operation, struct type type) {
  static const char *const ORDINARY[] = {".add", ".min", ".max", ".and", ".or", ".xor"};
  static const char *const ONLY_ATOMIC[] = {".exch", ".cas", ".inc", ".dec"};
  bool ordinary = is_among(operation, ORDINARY, COUNT(ORDINARY));
  if (!ordinary && !is_among(operation, ONLY_ATOMIC, COUNT(ONLY_ATOMIC))) return NULL;
  char name[32];
  snprintf(name, sizeof name, ordinary ? "%.*s.%c%d" : "(%.*s).%c%d", operation.length - 1, operation.start + 1, type.kind,
           8 * type.bytes);
  return opcode_named(name);
}

static void decode_atomic(const struct mnemonic *mnemonic, bool returns) {
  struct step step = {ATOMIC};
  struct word operation = read_modifiers(mnemonic, &step);
  const struct opcode *opcode = atomic_opcode(operation, step.type);
  if (!opcode || step.elements > 1 || step.type.bytes < 4) reject_instruction();
  step.compute = opcode->compute;
  step.operands[0] = returns ? take_result(step.type, EXACT) : as_result(new_register(step.type));
  if (returns) expect(",");
  take_address(&step);
  for (int i = 1; opcode->types[i + 1].bytes; i++) step.operands[i] = next_source(step.type);
  emit(step);
}

static void decode_address_conversion(struct mnemonic *mnemonic) {
  const struct type wide = {'u', 8};
  bool from_generic = strip(mnemonic, ".to");
  struct step step = {0};
  if (read_modifiers(mnemonic, &step).length || !step.space || step.type.bytes != wide.bytes) reject_instruction();
  struct operand result = take_result(wide, EXACT), source = next_source(wide);
  emit_opcode(from_generic ? "sub.u64" : "add.u64", result, source, constant(step.space == GLOBAL ? 0 : VARIABLE_TAG, wide));
}

bool decode_memory(struct mnemonic *mnemonic) {
  struct word name = {mnemonic->text, strlen(mnemonic->text)};
  if (is_opcode(mnemonic, "ld")) decode_load(mnemonic);
  else if (is_opcode(mnemonic, "st")) decode_store(mnemonic);
  else if (is_opcode(mnemonic, "atom")) decode_atomic(mnemonic, true);
  else if (is_opcode(mnemonic, "red")) decode_atomic(mnemonic, false);
  else if (is_opcode(mnemonic, "cvta")) decode_address_conversion(mnemonic);
  // A prefetch cannot fault.
  else if (spells(name, "prefetch.global.L2")) take_address(&(struct step){.space = GLOBAL});
  else return is_among(name, FENCES, COUNT(FENCES));
  return true;
}
