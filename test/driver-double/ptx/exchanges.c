// What the lanes of a warp tell each other, once they have met.
#include "machine.h"

void shuffle(struct warp *warp, const struct step *step, lanes active) {
  const uint32_t *values = row_of(warp, step->operands[2]), *choices = row_of(warp, step->operands[3]);
  const uint32_t *controls = row_of(warp, step->operands[4]), *members = row_of(warp, step->operands[MEMBERS]);
  uint32_t fetched[LANES], in_range[LANES];
  EACH_LANE {
    // The control holds the lane bits that name a segment of the warp, and the last lane within a segment.
    int choice = choices[lane] % LANES, segment_bits = (controls[lane] >> 8) % LANES;
    int segment = lane & segment_bits, bound = segment | (controls[lane] % LANES & ~segment_bits);
    int source = step->action == SHUFFLE_UP          ? lane - choice
                 : step->action == SHUFFLE_DOWN      ? lane + choice
                 : step->action == SHUFFLE_BUTTERFLY ? lane ^ choice
                                                     : segment | (choice & ~segment_bits);
    in_range[lane] = step->action == SHUFFLE_UP ? source >= bound : source <= bound;
    if (!in_range[lane]) source = lane;
    fetched[lane] = (active & members[lane]) >> source & 1 ? values[source] : POISON;
  }
  copy_lanes(row_of(warp, step->operands[0]), fetched, sizeof *fetched, active);
  copy_lanes(row_of(warp, step->operands[1]), in_range, sizeof *in_range, active);
}

void vote(struct warp *warp, const struct step *step, lanes active) {
  const uint32_t *members = row_of(warp, step->operands[MEMBERS]);
  uint32_t *results = row_of(warp, step->operands[0]);
  lanes all_ayes = lanes_where(row_of(warp, step->operands[1]));
  EACH_OF(active) {
    lanes voters = members[lane] & active, ayes = all_ayes & voters;
    results[lane] = step->action == VOTE_BALLOT ? ayes
                    : step->action == VOTE_ALL  ? ayes == voters
                    : step->action == VOTE_ANY  ? ayes != 0
                                                : ayes == voters || ayes == 0;
  }
}
