// Instructions at which threads wait for each other: barriers, shuffles and votes.
#include "decoder.h"

static const struct type PREDICATE = {'p', 1}, WORD = {'b', 4};

static const struct {
  const char *name;
  enum action action;
} MEETINGS[] = {
    {"bar.sync", BARRIER},
    {"barrier.sync", BARRIER},
    {"barrier.sync.aligned", BARRIER},
    {"bar.red.popc.u32", BARRIER_COUNT},
    {"bar.red.and.pred", BARRIER_ALL},
    {"bar.red.or.pred", BARRIER_ANY},
    {"bar.warp.sync", WARP_BARRIER},
    {"shfl.sync.up.b32", SHUFFLE_UP},
    {"shfl.sync.down.b32", SHUFFLE_DOWN},
    {"shfl.sync.bfly.b32", SHUFFLE_BUTTERFLY},
    {"shfl.sync.idx.b32", SHUFFLE_INDEX},
    {"vote.sync.all.pred", VOTE_ALL},
    {"vote.sync.any.pred", VOTE_ANY},
    {"vote.sync.uni.pred", VOTE_SAME},
    {"vote.sync.ballot.b32", VOTE_BALLOT},
};

bool is_meeting(const struct mnemonic *mnemonic) {
  return is_opcode(mnemonic, "bar") || is_opcode(mnemonic, "barrier") || is_opcode(mnemonic, "shfl") || is_opcode(mnemonic, "vote");
}

static enum action action_of(const struct mnemonic *mnemonic) {
  for (size_t i = 0; i < COUNT(MEETINGS); i++) {
    if (!strcmp(mnemonic->text, MEETINGS[i].name)) return MEETINGS[i].action;
  }
  reject_instruction();
}

static void take_barrier_number(void) {
  if ((uint64_t)take_integer() > 15) reject("barriers are numbered from 0 to 15");
}

static struct operand next_vote(void) {
  expect(",");
  if (!accept("!")) return take_source(PREDICATE, EXACT);
  struct operand opposite = new_register(PREDICATE);
  emit_opcode("not.pred", opposite, take_source(PREDICATE, EXACT), (struct operand){0});
  return opposite;
}

void decode_meeting(struct mnemonic *mnemonic) {
  struct step step = {action_of(mnemonic)};
  struct operand *operands = step.operands;
  switch (step.action) {
    case BARRIER:
      take_barrier_number();
      break;
    case BARRIER_COUNT ... BARRIER_ANY:
      operands[0] = take_result(step.action == BARRIER_COUNT ? WORD : PREDICATE, EXACT);
      expect(",");
      take_barrier_number();
      operands[1] = next_vote();
      break;
    case WARP_BARRIER:
      operands[MEMBERS] = take_source(WORD, EXACT);
      break;
    case SHUFFLE_UP ... SHUFFLE_INDEX:
      operands[0] = take_result(WORD, EXACT);
      operands[1] = accept("|") ? take_result(PREDICATE, EXACT) : as_result(new_register(PREDICATE));
      for (int i = 2; i <= MEMBERS; i++) operands[i] = next_source(WORD);
      break;
    default:
      operands[0] = take_result(step.action == VOTE_BALLOT ? WORD : PREDICATE, EXACT);
      operands[1] = next_vote();
      operands[MEMBERS] = next_source(WORD);
  }
  emit(step);
}
