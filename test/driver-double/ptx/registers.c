// Registers and constants, and the rows that they get.
#include <ctype.h>

#include "decoder.h"

enum { MAX_REGISTERS = 1 << 20 };

struct usage {
  uint8_t cell_bytes;
  bool mentioned, has_row;
  /** Whether it is written before it is read, on every path. Then it needs no poison, and its row can be shared. */
  bool temporary;
  int stretch, last_step;
  uint32_t row;
};

struct literal {
  uint64_t bits;
  struct operand operand;
};

static LIST(struct usage) registers;
static LIST(struct literal) literals;
static uint32_t constant_bytes;

static const char *const SPECIAL_NAMES[SPECIALS] = {
    "%tid.x",   "%tid.y",    "%tid.z",    "%ntid.x",   "%ntid.y", "%ntid.z", "%ctaid.x",           "%ctaid.y",
    "%ctaid.z", "%nctaid.x", "%nctaid.y", "%nctaid.z", "%laneid", "%warpid", "%dynamic_smem_size",
};

struct operand new_register(struct type type) {
  PUSH(registers)->cell_bytes = cell_bytes(type);
  return (struct operand){registers.count - 1, REGISTERS, cell_bytes(type)};
}

void start_registers(void) {
  registers.count = literals.count = constant_bytes = 0;
  for (enum special special = 0; special < SPECIALS; special++) {
    struct symbol *symbol = declare((struct word){SPECIAL_NAMES[special], strlen(SPECIAL_NAMES[special])}, REGISTER);
    symbol->type = (struct type){'u', 4};
    symbol->number = new_register(symbol->type).at;
  }
}

void declare_registers(void) {
  struct type type = type_named(take());
  if (!type.bytes) reject("a register cannot have this type");
  do {
    struct word name = take_name();
    bool is_range = accept("<");
    int64_t count = is_range ? take_integer() : 1;
    if (is_range) expect(">");
    if (count < 0 || count > MAX_REGISTERS - registers.count) reject("there are too many registers");
    struct symbol *symbol = declare(name, is_range ? REGISTER_RANGE : REGISTER);
    symbol->type = type;
    symbol->number = registers.count;
    symbol->count = count;
    while (count--) new_register(type);
  } while (accept(","));
}

bool find_register(struct word name, struct operand *operand, struct type *type) {
  struct word prefix = name;
  while (isdigit(prefix.start[prefix.length - 1])) prefix.length--;
  const struct symbol *symbol = look_up(name, REGISTER);
  uint64_t index = 0;
  if (!symbol && prefix.length < name.length) {
    symbol = look_up(prefix, REGISTER_RANGE);
    index = strtoull(name.start + prefix.length, NULL, 10);
  }
  if (!symbol || (symbol->meaning == REGISTER_RANGE && index >= (uint64_t)symbol->count)) return false;
  *type = symbol->type;
  *operand = (struct operand){symbol->number + index, REGISTERS, cell_bytes(*type)};
  return true;
}

struct operand constant(uint64_t bits, struct type type) {
  for (const struct literal *known = literals.items; known < literals.items + literals.count; known++) {
    if (known->bits == bits && known->operand.cell_bytes == cell_bytes(type)) return known->operand;
  }
  struct operand operand = {constant_bytes, CONSTANTS, cell_bytes(type)};
  constant_bytes += LANES * operand.cell_bytes;
  *PUSH(literals) = (struct literal){bits, operand};
  return operand;
}

static const char *constant_rows(void) {
  char *rows = keep(NULL, constant_bytes);
  for (const struct literal *literal = literals.items; literal < literals.items + literals.count; literal++) {
    void *row = rows + literal->operand.at;
    if (literal->operand.cell_bytes == 8) EACH_LANE ((uint64_t *)row)[lane] = literal->bits;
    else EACH_LANE ((uint32_t *)row)[lane] = literal->bits;
  }
  return rows;
}

/** Lists the registers of a step, those that it reads first. */
static int registers_of(struct step *step, struct operand *found[MAX_OPERANDS + 1]) {
  int count = 0;
  if (step->guard.bank == REGISTERS) found[count++] = &step->guard;
  for (int written = 0; written < 2; written++) {
    for (struct operand *operand = step->operands; operand < step->operands + MAX_OPERANDS; operand++) {
      if (operand->bank == REGISTERS && operand->written == written) found[count++] = operand;
    }
  }
  return count;
}

/** A stretch runs from one label to the next, so that a thread can only enter it at the top. */
static void find_temporaries(struct step *steps, int count) {
  for (int index = 0, stretch = 0; index < count; index++) {
    struct operand *found[MAX_OPERANDS + 1];
    stretch += steps[index].labelled;
    for (int i = 0, mentions = registers_of(&steps[index], found); i < mentions; i++) {
      struct usage *usage = &registers.items[found[i]->at];
      if (!usage->mentioned) usage->temporary = found[i]->written && !steps[index].guard.bank;
      else if (usage->stretch != stretch) usage->temporary = false;
      usage->mentioned = true;
      usage->stretch = stretch;
      usage->last_step = index;
    }
  }
}

static void give_row(struct usage *usage, uint32_t row) {
  usage->row = row;
  usage->has_row = true;
}

static void give_new_row(struct usage *usage, struct program *program) {
  give_row(usage, program->register_bytes);
  program->register_bytes += LANES * usage->cell_bytes;
}

/** A compiler names thousands of registers. With a row for each, a block would not fit the host's cache. */
static void share_rows(struct program *program, struct step *steps, int count) {
  static LIST(uint32_t) spare[2];
  spare[0].count = spare[1].count = 0;
  for (int index = 0; index < count; index++) {
    struct operand *found[MAX_OPERANDS + 1];
    int mentions = registers_of(&steps[index], found);
    for (int i = 0; i < mentions; i++) {
      struct usage *usage = &registers.items[found[i]->at];
      bool wide = usage->cell_bytes == 8;
      if (usage->has_row) continue;
      if (spare[wide].count) give_row(usage, spare[wide].items[--spare[wide].count]);
      else give_new_row(usage, program);
    }
    for (int i = 0; i < mentions; i++) {
      struct usage *usage = &registers.items[found[i]->at];
      found[i]->at = usage->row;
      if (!usage->temporary || usage->last_step != index) continue;
      *PUSH(spare[usage->cell_bytes == 8]) = usage->row;
      usage->temporary = false;
    }
  }
}

void place_registers(struct program *program, struct step *steps, int count) {
  find_temporaries(steps, count);
  for (int number = 0; number < registers.count; number++) {
    struct usage *usage = &registers.items[number];
    if (!usage->mentioned || usage->temporary) continue;
    give_new_row(usage, program);
    if (number < SPECIALS) program->specials[number] = (struct operand){usage->row, REGISTERS, usage->cell_bytes};
  }
  program->poisoned_bytes = program->register_bytes;
  share_rows(program, steps, count);
  program->constants = constant_rows();
}
