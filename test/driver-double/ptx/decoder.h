// What the parts of the decoder share.
#pragma once
#include "program.h"

#define LIST(type) struct { type *items; int count, capacity; }
/** Adds a zeroed item, and gives its address. Older addresses into the list may go stale. */
#define PUSH(list) ((__typeof__((list).items))push((void **)&(list).items, &(list).count, &(list).capacity, sizeof *(list).items))
#define KEEP(list) keep((list).items, (list).count * sizeof *(list).items)
/** For `%.*s`. */
#define SPELL(word) (word).length, (word).start

struct word {
  const char *start;
  int length;
};

// load.c
void reject(const char *format, ...) __attribute__((noreturn, format(printf, 1, 2)));
/** A copy that lasts as long as the module; zeros where `data` is null. */
void *keep(const void *data, size_t bytes);
void *push(void **items, int *count, int *capacity, size_t item_bytes);

// tokens.c
/** The next token, which is empty at the end of the text. */
extern struct word token;
/** The start of what is being read. */
extern const char *statement;
void read_from(const char *place);
struct word take(void);
bool spells(struct word word, const char *text);
bool accept(const char *text);
void expect(const char *text);
struct word take_name(void);
int64_t take_integer(void);
bool at_literal(void);
uint64_t take_literal(struct type type);
uint32_t hash_of(struct word word);
/** From a name such as `.u32`. Its size is 0 if that is no type. */
struct type type_named(struct word word);
enum space space_named(struct word word);

// symbols.c
enum meaning { REGISTER, REGISTER_RANGE, VARIABLE, FUNCTION, LABEL };
struct symbol {
  struct word name;
  enum meaning meaning;
  /** Of the register, the first in a range, or the label; for a variable, of the entry that last placed it. */
  int number, count;
  struct type type;
  struct variable variable;
  /** Where the text of a function starts. */
  const char *definition;
  int hidden;
};
void forget_symbols(void);
/** Returns what `close_scope` needs. */
int open_scope(void);
void close_scope(int outer);
/** These addresses last until the next declaration. */
struct symbol *declare(struct word name, enum meaning meaning);
struct symbol *look_up(struct word name, enum meaning meaning);

// variables.c
void start_variables(void);
/** Reads what follows the name of a state space, and leaves the variable without memory. */
struct symbol *declare_variable(enum space space);
/** Gives the variable its memory and its address in this entry, unless it has them. */
struct variable placed(struct symbol *symbol);
void finish_variables(struct entry *entry, struct program *program);

// registers.c
void start_registers(void);
void declare_registers(void);
struct operand new_register(struct type type);
/** False if `name` is no register. */
bool find_register(struct word name, struct operand *operand, struct type *type);
struct operand constant(uint64_t bits, struct type type);
void place_registers(struct program *program, struct step *steps, int count);

// operands.c
/** `ld`, `st` and `cvt` take a register that is wider than their integer type. */
enum fit { EXACT, OR_WIDER };
struct operand take_source(struct type type, enum fit fit);
struct operand take_result(struct type type, enum fit fit);
/** A further source, after its comma. */
struct operand next_source(struct type type);
struct operand as_result(struct operand operand);
void take_address(struct step *step);

// bodies.c
/** Reads from an opening brace to its closing one, and gives the number of steps. */
int decode_entry_body(struct program *program);
/** Appends a step under the guard of the instruction that is being read. */
void emit(struct step step);

// instructions.c
/** An instruction's name, from which modifiers are taken as they are understood. */
struct mnemonic {
  char text[96];
};
bool strip(struct mnemonic *mnemonic, const char *modifier);
/** Whether the name starts with this opcode. */
bool is_opcode(const struct mnemonic *mnemonic, const char *opcode);
void reject_instruction(void) __attribute__((noreturn));
const struct opcode *opcode_named(const char *name);
void emit_opcode(const char *name, struct operand result, struct operand a, struct operand b);
void decode_arithmetic(struct mnemonic *mnemonic);

// memory-instructions.c
/** False for an instruction of another kind. */
bool decode_memory(struct mnemonic *mnemonic);

// meeting-instructions.c
/** Whether it waits for other threads. */
bool is_meeting(const struct mnemonic *mnemonic);
void decode_meeting(struct mnemonic *mnemonic);

// declarations.c
void decode_module(struct ptx *ptx, const char *text);
