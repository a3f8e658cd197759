// Operands, and whether their types fit the instruction.
#include "decoder.h"

static bool fits(struct type held, struct type wanted, enum fit fit) {
  if (held.kind == 'p' || wanted.kind == 'p') return held.kind == wanted.kind;
  bool any_bits = held.kind == 'b' || wanted.kind == 'b';
  if (!any_bits && (held.kind == 'f') != (wanted.kind == 'f')) return false;
  return held.bytes == wanted.bytes || (fit == OR_WIDER && held.bytes > wanted.bytes && wanted.kind != 'f');
}

static struct operand register_named(struct word name, struct type wanted, enum fit fit) {
  struct operand operand;
  struct type held;
  if (!find_register(name, &operand, &held)) reject("%.*s is not declared", SPELL(name));
  if (!fits(held, wanted, fit)) reject("the type of %.*s does not fit", SPELL(name));
  return operand;
}

static uint64_t address_of(struct variable variable) {
  return variable.space == GLOBAL ? VARIABLE_TAG + variable.address : variable.address;
}

static int32_t take_offset(void) {
  int64_t offset = accept("+") || spells(token, "-") ? take_integer() : 0;
  if (offset != (int32_t)offset) reject("the offset does not fit 32 bits");
  return offset;
}

struct operand take_source(struct type type, enum fit fit) {
  if (at_literal()) return constant(take_literal(type), type);
  struct word name = take_name();
  struct symbol *symbol = look_up(name, VARIABLE);
  if (!symbol) return register_named(name, type, fit);
  if (type.kind == 'f' || type.bytes < 4) reject("the address of %.*s does not fit", SPELL(name));
  return constant(address_of(placed(symbol)) + take_offset(), type);
}

struct operand next_source(struct type type) {
  expect(",");
  return take_source(type, EXACT);
}

struct operand as_result(struct operand operand) {
  operand.written = true;
  return operand;
}

struct operand take_result(struct type type, enum fit fit) {
  if (accept("_")) return as_result(new_register(type));
  struct operand operand = register_named(take_name(), type, fit);
  if (operand.at < SPECIALS) reject("a special register cannot be written");
  return as_result(operand);
}

void take_address(struct step *step) {
  const struct type wide = {'u', 8}, narrow = {'u', 4};
  expect("[");
  struct word name = take_name();
  struct symbol *symbol = look_up(name, VARIABLE);
  if (symbol) {
    struct variable variable = placed(symbol);
    // What a call passes lies in local memory.
    bool is_passed = step->space == PARAMETER && variable.space == LOCAL;
    if (step->space == GENERIC || is_passed) step->space = variable.space;
    if (step->space != variable.space) reject("%.*s is in another state space", SPELL(name));
    step->operands[ADDRESS] = constant(address_of(variable), wide);
  } else {
    bool reaches_far = step->space == GENERIC || step->space == GLOBAL;
    step->operands[ADDRESS] = register_named(name, reaches_far ? wide : narrow, OR_WIDER);
  }
  step->offset = take_offset();
  expect("]");
}
