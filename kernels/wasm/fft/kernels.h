// Kernels keep no state: src/backend/cpu/fft/ lays out the memory, fills the tables and calls them. Several
// threads work in one memory, each with a stack of its own, and nothing here may be static data.
//
// Lines wait in slots that lie `pitch` bytes apart. A slot holds either a group, which is LANES short lines with one in
// each vector lane, or one long line as interleaved complex values. `lanes` (LANES or 1) says which. Lanes never mix,
// so neither do lines. Every slot and table has room for one more vector after its last value.
#include "convert.h"
#include "gather.h"
#include "mixed-radix.h"
#include "pointwise.h"
#include "scatter.h"
