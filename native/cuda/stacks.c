// Where in compiled code a call comes from. Unwinding takes longer than a launch, so a stack is known again by its
// return addresses, which still lie where they lay.
#include "watch.h"

enum { MOST_FRAMES = 40, FRAMES_TO_A_MAKER = 14, SET_BITS = 8, WAYS = 8, DEEPEST_SLOT = MiB };

struct frame {
  ref reference;
  bool passes_on;
  struct maker maker;
};

struct stack {
  void **base;
  uintptr_t key;
  bool maker_only;
  unsigned count;
  void *returns[MOST_FRAMES], **slots[MOST_FRAMES];
  ref site;
  struct maker maker;
};

static struct lock lock;
static struct table frames;
static struct {
  struct stack *ways[WAYS];
  unsigned next;
} known[1 << SET_BITS];

static struct frame describe(void *code) {
  struct frame frame = {.passes_on = true};
  struct code_place place;
  // A call can be the last instruction of its function.
  if (!locate_code((char *)code - 1, &place) || place.ours) return frame;
  struct module_record module = {.path = text(place.path), .bytes = place.bytes, .modified = place.modified};
  struct frame_record record;
  memset(&record, 0, sizeof record);
  record.module = intern(MODULE, &module, sizeof module);
  record.symbol = text(place.symbol);
  record.address = (uintptr_t)code - place.bias;
  frame.reference = intern(FRAME, &record, sizeof record);
  frame.passes_on = !identify_maker(place.path, &frame.maker);
  return frame;
}

static struct frame frame_at(void *code) {
  acquire(&lock);
  struct frame *kept = table_get(&frames, (uintptr_t)code);
  release(&lock);
  if (kept) return *kept;
  struct frame frame = describe(code);
  HOLD(&lock);
  if ((kept = malloc(sizeof frame))) table_put(&frames, (uintptr_t)code, memcpy(kept, &frame, sizeof frame));
  return frame;
}

static void resolve(struct stack *stack) {
  _Alignas(struct stack_record) char room[sizeof(struct stack_record) + sizeof(ref[MOST_FRAMES])] = {0};
  struct stack_record *record = (struct stack_record *)room;
  for (unsigned index = 0; index < stack->count; index++) {
    struct frame frame = frame_at(stack->returns[index]);
    if (frame.passes_on) continue;
    if (!record->count) stack->maker = frame.maker;
    if (stack->maker_only) return;
    record->frames[record->count++] = frame.reference;
  }
  if (record->count) stack->site = intern(STACK, record, sizeof *record + record->count * sizeof(ref));
}

static bool still_stands(const struct stack *stack) {
  for (unsigned index = 0; index < stack->count; index++) {
    void **slot = stack->slots[index];
    // Those below the base were the unwinder's own.
    if (slot >= stack->base && ((char *)slot - (char *)stack->base > DEEPEST_SLOT || *slot != stack->returns[index])) return false;
  }
  return true;
}

__attribute__((noinline)) ref native_site(uintptr_t key, bool maker_only, struct maker *maker) {
  // Not __builtin_frame_address, with which gcc writes wrong tables for Windows to unwind this function by.
  void *in_this_frame, **base = &in_this_frame;
  __typeof__(&known[0]) set = &known[slot_of((uintptr_t)base ^ key << 8, SET_BITS)];
  {
    HOLD(&lock);
    for (unsigned way = 0; way < WAYS && set->ways[way]; way++) {
      const struct stack *stack = set->ways[way];
      if (stack->base != base || stack->key != key || stack->maker_only != maker_only || !still_stands(stack)) continue;
      *maker = stack->maker;
      return stack->site;
    }
  }
  struct stack stack = {.base = base, .key = key, .maker_only = maker_only};
  stack.count = walk_stack(stack.returns, stack.slots, maker_only ? FRAMES_TO_A_MAKER : MOST_FRAMES);
  resolve(&stack);
  *maker = stack.maker;
  // Some processors keep a return address elsewhere in the frame.
  if (!still_stands(&stack)) return stack.site;
  HOLD(&lock);
  struct stack **way = &set->ways[set->next++ % WAYS];
  if (*way || (*way = malloc(sizeof stack))) **way = stack;
  return stack.site;
}
