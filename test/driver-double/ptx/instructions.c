// Instructions that work on registers alone, by the table of opcodes.
#include <pmmintrin.h>

#include "decoder.h"
#include "opcodes.h"

enum { PLACES = 4096 };

extern const struct opcode *__start_opcodes[], *__stop_opcodes[];
static const struct opcode *by_hash[PLACES];
static const struct operand NOTHING;

static const struct opcode **place_of(const char *name) {
  uint32_t place = hash_of((struct word){name, strlen(name)}) * 2654435761u / (UINT32_MAX / PLACES + 1);
  while (by_hash[place] && strcmp(by_hash[place]->name, name)) place = (place + 1) % PLACES;
  return &by_hash[place];
}

__attribute__((constructor)) static void index_opcodes(void) {
  for (const struct opcode **opcode = __start_opcodes; opcode < __stop_opcodes; opcode++) *place_of((*opcode)->name) = *opcode;
}

const struct opcode *opcode_named(const char *name) { return *place_of(name); }

void reject_instruction(void) { reject("unknown instruction"); }

bool is_opcode(const struct mnemonic *mnemonic, const char *opcode) {
  size_t length = strlen(opcode);
  return *mnemonic->text == *opcode && !strncmp(mnemonic->text, opcode, length) && mnemonic->text[length] == '.';
}

bool strip(struct mnemonic *mnemonic, const char *modifier) {
  for (char *at = mnemonic->text; (at = strstr(at, modifier)); at++) {
    const char *rest = at + strlen(modifier);
    if (*rest && *rest != '.') continue;
    memmove(at, rest, strlen(rest) + 1);
    return true;
  }
  return false;
}

void emit_opcode(const char *name, struct operand result, struct operand a, struct operand b) {
  emit((struct step){COMPUTE, .compute = opcode_named(name)->compute, .operands = {as_result(result), a, b}});
}

/** Leaves the name of the instruction that rounds to nearest and keeps subnormal values. */
static uint16_t strip_float_mode(struct mnemonic *mnemonic) {
  static const struct {
    const char *modifier;
    uint16_t mode;
  } ROUNDINGS[] = {{".rz", _MM_ROUND_TOWARD_ZERO}, {".rm", _MM_ROUND_DOWN}, {".rp", _MM_ROUND_UP}};
  bool may_flush = strstr(mnemonic->text, ".f32") || strstr(mnemonic->text, ".approx");
  uint16_t mode = may_flush && strip(mnemonic, ".ftz") ? _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON : 0;
  for (size_t i = 0; i < COUNT(ROUNDINGS); i++) {
    char *found = strstr(mnemonic->text, ROUNDINGS[i].modifier);
    if (!found) continue;
    found[2] = 'n';
    return mode | ROUNDINGS[i].mode;
  }
  return mode;
}

static void decode_packing(struct type whole, struct operand result) {
  struct type half = {'b', whole.bytes / 2};
  struct operand low = take_source(half, EXACT), high = next_source(half);
  expect("}");
  emit_opcode(whole.bytes == 8 ? "(pack).b64" : "(pack).b32", result, low, high);
}

static void decode_unpacking(struct type whole) {
  struct type half = {'b', whole.bytes / 2};
  struct operand low = take_result(half, EXACT);
  expect(",");
  struct operand high = take_result(half, EXACT);
  expect("}");
  struct operand source = next_source(whole);
  emit_opcode(whole.bytes == 8 ? "(low).b64" : "(low).b32", low, source, NOTHING);
  emit_opcode(whole.bytes == 8 ? "(high).b64" : "(high).b32", high, source, NOTHING);
}

/** Either register may have wider cells than its type. */
static void emit_conversion(struct step step, struct type to, struct type from) {
  struct operand result = step.operands[0], source = step.operands[1];
  if (source.cell_bytes > cell_bytes(from)) {
    step.operands[1] = new_register(from);
    emit_opcode("cvt.u32.u64", step.operands[1], source, NOTHING);
  }
  if (result.cell_bytes == cell_bytes(to)) return emit(step);
  struct operand narrow = new_register(to);
  step.operands[0] = as_result(narrow);
  emit(step);
  emit_opcode(to.kind == 's' ? "cvt.s64.s32" : "cvt.u64.u32", result, narrow, NOTHING);
}

void decode_arithmetic(struct mnemonic *mnemonic) {
  struct step step = {COMPUTE};
  if (!opcode_named(mnemonic->text)) step.float_mode = strip_float_mode(mnemonic);
  bool saturates = !opcode_named(mnemonic->text) && strstr(mnemonic->text, ".f") && strip(mnemonic, ".sat");
  const struct opcode *opcode = opcode_named(mnemonic->text);
  if (!opcode) reject_instruction();
  const struct type *types = opcode->types;
  bool packs = is_opcode(mnemonic, "mov") && types[0].kind == 'b' && types[0].bytes >= 4;
  enum fit fit = is_opcode(mnemonic, "cvt") ? OR_WIDER : EXACT;

  if (packs && accept("{")) return decode_unpacking(types[0]);
  struct operand result = step.operands[0] = take_result(types[0], fit);
  for (size_t i = 1; i < COUNT(opcode->types) && types[i].bytes; i++) {
    expect(",");
    if (packs && accept("{")) return decode_packing(types[0], result);
    step.operands[i] = take_source(types[i], fit);
  }

  bool divides = types[0].kind != 'f' && (is_opcode(mnemonic, "div") || is_opcode(mnemonic, "rem"));
  if (divides) emit((struct step){CHECK_DIVISOR, .type = types[2], .operands = {step.operands[2]}});
  step.compute = opcode->compute;
  if (fit == OR_WIDER) emit_conversion(step, types[0], types[1]);
  else emit(step);
  if (saturates && types[0].kind == 'f') {
    struct operand unsaturated = {result.at, result.bank, result.cell_bytes};
    emit_opcode(types[0].bytes == 8 ? "(saturate).f64" : "(saturate).f32", result, unsaturated, NOTHING);
  }
}
