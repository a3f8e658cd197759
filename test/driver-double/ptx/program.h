// A kernel as the decoder leaves it for the interpreter. A register is a row with a cell for each lane of a warp.
#pragma once
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ptx.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define ROUND_UP(value, unit) (((value) + (unit) - 1) / (unit) * (unit))
#define EACH_LANE for (int lane = 0; lane < LANES; lane++)

enum { LANES = 32, MAX_OPERANDS = 6 };

/** The letter of its name, or `p` for a predicate, which is the lowest bit of its cell. */
struct type {
  char kind;
  uint8_t bytes;
};
static inline int cell_bytes(struct type type) { return type.bytes == 8 ? 8 : 4; }

enum space { GENERIC, GLOBAL, SHARED, LOCAL, CONSTANT, PARAMETER };

/** Each variable has addresses of its own, far from the others'. The tag tells them from those of allocations. */
enum { VARIABLE_SHIFT = 20, MAX_VARIABLES = 4000 };
#define VARIABLE_TAG (1ull << 62)

struct variable {
  enum space space;
  uint32_t address, bytes;
  /** Within the block's shared memory, a thread's local memory, or the parameters. */
  uint32_t offset;
  /** Of a variable that belongs to the module. */
  char *data;
  /** Whether it is the shared memory that the launch asks for. */
  bool dynamic;
};

enum bank { ABSENT, REGISTERS, CONSTANTS, BANKS };

struct operand {
  /** The row's offset in its bank. Until `place_registers`, a register's number. */
  uint32_t at;
  uint8_t bank, cell_bytes;
  bool written;
};

/** Works out every lane, active or not. */
typedef void compute(void *result, const void *a, const void *b, const void *c, const void *d);

enum action {
  COMPUTE, CHECK_DIVISOR, LOAD, STORE, ATOMIC, BRANCH, EXIT, TRAP,
  // These wait for other threads.
  BARRIER, BARRIER_COUNT, BARRIER_ALL, BARRIER_ANY,
  WARP_BARRIER, SHUFFLE_UP, SHUFFLE_DOWN, SHUFFLE_BUTTERFLY, SHUFFLE_INDEX, VOTE_ALL, VOTE_ANY, VOTE_SAME, VOTE_BALLOT,
};

/** Operands are in the order of the text, except that an address or a mask of lanes is always the last. */
enum { ADDRESS = MAX_OPERANDS - 1, MEMBERS = MAX_OPERANDS - 1 };

struct step {
  uint8_t action, space, elements;
  bool negated;
  /** Whether a branch can land here. */
  bool labelled;
  struct type type;
  /** Bits for the host's floating-point control register: the rounding, and the flushing of subnormal values. */
  uint16_t float_mode;
  /** Where a branch goes, or what is added to an address. */
  int32_t offset;
  struct operand guard, operands[MAX_OPERANDS];
  compute *compute;
  const char *source;
};

/** Those with three axes come first, each as x, y and z. */
enum special { THREAD = 0, BLOCK_SHAPE = 3, BLOCK = 6, GRID_SHAPE = 9, LANE = 12, WARP, DYNAMIC_SHARED_BYTES, SPECIALS };

struct program {
  const char *text;
  const struct step *steps;
  const char *constants;
  const struct variable *variables;
  int variable_count, local_bytes;
  /** The size of the narrowest access that can reach shared memory. */
  int shared_grain;
  /** A warp's rows. Those that could be read before they are written come first. */
  int register_bytes, poisoned_bytes;
  struct operand specials[SPECIALS];
};

/** Ends `message` with the line of `text` that `place` is in. */
void quote_line(char message[MESSAGE_BYTES], const char *text, const char *place);
