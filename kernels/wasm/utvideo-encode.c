// Encodes one slice of a Ut Video frame: first its histograms, then, once the codes are known, its bits.
// Both passes predict afresh, a row at a time, which costs less than keeping the symbols of a whole frame.
#include <stdint.h>
#include <wasm_simd128.h>

#define EXPORT(name) __attribute__((export_name(#name))) name

enum { PLANES = 4, SYMBOLS = 256, MAX_CODE_BITS = 16, NO_CODE = 255, LANES = 16, COPIES = 4 };

typedef struct {
  uint32_t code[SYMBOLS];
  uint32_t length[SYMBOLS];
} Codes;

// The newest bits are the lowest of `recent`.
typedef struct {
  uint64_t recent;
  uint32_t bits;
  uint32_t *words;
} BitWriter;

// Rows of each plane. Before a row's first sample stands the last one of the row above it.
typedef struct {
  uint8_t *above, *current, *symbols;
  int width, stride;
} Rows;

static Codes codes[PLANES];
// Neighbours count in different copies, so that a run of one symbol does not wait on one counter.
static uint32_t tallies[PLANES][COPIES][SYMBOLS];

static int row_stride(int width) { return (width + 2 * LANES - 1) / LANES * LANES; }

int EXPORT(scratch_bytes)(int width) { return (2 * PLANES + 1) * row_stride(width) + LANES; }

static Rows start_rows(uint8_t *scratch, int width) {
  int stride = row_stride(width);
  __builtin_memset(scratch, 0, PLANES * stride + LANES);
  uint8_t *first = scratch + LANES;
  return (Rows){first, first + PLANES * stride, first + 2 * PLANES * stride, width, stride};
}

static void split_row(Rows *rows, const uint8_t *pixels, int bgra) {
  uint8_t *green = rows->current, *alpha = green + 3 * rows->stride;
  uint8_t *first = green + (bgra ? 1 : 2) * rows->stride, *third = green + (bgra ? 2 : 1) * rows->stride;
  for (int x = 0, width = rows->width; x < width; x += LANES) {
    v128_t quads[4];
    for (int i = 0; i < 4; i++) {
      v128_t four = wasm_v128_load(pixels + 4 * x + LANES * i);
      quads[i] = wasm_i8x16_shuffle(four, four, 0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
    }
    v128_t low0 = wasm_i32x4_shuffle(quads[0], quads[1], 0, 4, 1, 5);
    v128_t low1 = wasm_i32x4_shuffle(quads[2], quads[3], 0, 4, 1, 5);
    v128_t high0 = wasm_i32x4_shuffle(quads[0], quads[1], 2, 6, 3, 7);
    v128_t high1 = wasm_i32x4_shuffle(quads[2], quads[3], 2, 6, 3, 7);
    v128_t g = wasm_i64x2_shuffle(low0, low1, 1, 3);
    v128_t base = wasm_v128_xor(g, wasm_u8x16_splat(128));
    wasm_v128_store(green + x, g);
    wasm_v128_store(first + x, wasm_i8x16_sub(wasm_i64x2_shuffle(low0, low1, 0, 2), base));
    wasm_v128_store(third + x, wasm_i8x16_sub(wasm_i64x2_shuffle(high0, high1, 0, 2), base));
    wasm_v128_store(alpha + x, wasm_i64x2_shuffle(high0, high1, 1, 3));
  }
}

// The median gives the format's special guesses too: the left sample in row 0, where all above is zero, and the top
// one at the start of row 1, where the left and the diagonal are made equal.
static void predict_row(Rows *rows, int plane, int y) {
  uint8_t *above = rows->above + plane * rows->stride, *current = rows->current + plane * rows->stride;
  uint8_t *symbols = rows->symbols;
  int width = rows->width;
  current[-1] = y == 0 ? 128 : above[width - 1];
  if (y == 1) above[-1] = current[-1];
  for (int x = 0; x < width; x += LANES) {
    v128_t left = wasm_v128_load(current + x - 1), top = wasm_v128_load(above + x);
    v128_t gradient = wasm_i8x16_sub(wasm_i8x16_add(left, top), wasm_v128_load(above + x - 1));
    v128_t guess = wasm_u8x16_max(wasm_u8x16_min(left, top), wasm_u8x16_min(wasm_u8x16_max(left, top), gradient));
    wasm_v128_store(symbols + x, wasm_i8x16_sub(wasm_v128_load(current + x), guess));
  }
}

static void next_row(Rows *rows) {
  uint8_t *spare = rows->above;
  rows->above = rows->current;
  rows->current = spare;
}

__attribute__((noinline))
static void count_row(const uint8_t *symbols, int width, uint32_t (*tally)[SYMBOLS]) {
  const uint8_t *end = symbols + width, *groups_end = end - width % LANES;
  uint32_t zeros = 0;
  for (; symbols < groups_end; symbols += LANES) {
    if (!wasm_v128_any_true(wasm_v128_load(symbols))) {
      zeros += LANES;
      continue;
    }
#pragma clang loop unroll(full)
    for (int i = 0; i < LANES; i++) tally[i % COPIES][symbols[i]]++;
  }
  for (; symbols < end; symbols++) tally[0][*symbols]++;
  tally[0][0] += zeros;
}

// `pixels` holds whole rows with no padding, and may be read 64 bytes past its end.
void EXPORT(count_slice)(const uint8_t *pixels, int width, int height, int bgra, uint8_t *scratch, uint32_t *counts) {
  Rows rows = start_rows(scratch, width);
  __builtin_memset(tallies, 0, sizeof tallies);
  for (int y = 0; y < height; y++, next_row(&rows)) {
    split_row(&rows, pixels + 4 * width * y, bgra);
    for (int plane = 0; plane < PLANES; plane++) {
      predict_row(&rows, plane, y);
      count_row(rows.symbols, width, tallies[plane]);
    }
  }
  for (int plane = 0; plane < PLANES; plane++) {
    for (int symbol = 0; symbol < SYMBOLS; symbol++) {
      uint32_t sum = 0;
      for (int copy = 0; copy < COPIES; copy++) sum += tallies[plane][copy][symbol];
      counts[plane * SYMBOLS + symbol] = sum;
    }
  }
}

// Codes rise from the longest to the shortest, and within one length from the highest symbol down.
void EXPORT(set_codes)(const uint8_t *lengths) {
  for (int plane = 0; plane < PLANES; plane++, lengths += SYMBOLS) {
    uint32_t next[MAX_CODE_BITS + 1] = {0}, used[MAX_CODE_BITS + 1] = {0};
    for (int symbol = 0; symbol < SYMBOLS; symbol++) {
      if (lengths[symbol] != NO_CODE) used[lengths[symbol]]++;
    }
    for (int length = MAX_CODE_BITS; length > 1; length--) next[length - 1] = (next[length] + used[length]) / 2;
    for (int symbol = SYMBOLS - 1; symbol >= 0; symbol--) {
      int length = lengths[symbol] == NO_CODE ? 0 : lengths[symbol];
      codes[plane].length[symbol] = length;
      codes[plane].code[symbol] = length ? next[length]++ : 0;
    }
  }
}

// Stores the last whole word every time, new or not, which needs no branch. Before the first, that is words[-1].
static inline void put(BitWriter *writer, uint64_t code, uint32_t length) {
  writer->recent = writer->recent << length | code;
  writer->bits += length;
  (writer->words - 1)[writer->bits / 32] = (uint32_t)(writer->recent >> writer->bits % 32);
}

__attribute__((noinline))
static void pack_row(const uint8_t *symbols, int width, const Codes *table, BitWriter *state) {
  BitWriter writer = *state;
  const uint8_t *end = symbols + width, *groups_end = end - width % LANES;
  uint32_t zeros_length = LANES * table->length[0], zeros_code = 0;
  for (int i = 0; i < LANES; i++) zeros_code = zeros_code << table->length[0] | table->code[0];
  for (; symbols < groups_end; symbols += LANES) {
    if (zeros_length <= 32) {
      for (; symbols < groups_end && !wasm_v128_any_true(wasm_v128_load(symbols)); symbols += LANES) {
        put(&writer, zeros_code, zeros_length);
      }
      if (symbols == groups_end) break;
    }
#pragma clang loop unroll(full)
    for (int i = 0; i < LANES; i += 2) {
      uint32_t a = symbols[i], b = symbols[i + 1];
      put(&writer, table->code[a] << table->length[b] | table->code[b], table->length[a] + table->length[b]);
    }
  }
  for (; symbols < end; symbols++) put(&writer, table->code[*symbols], table->length[*symbols]);
  *state = writer;
}

// Plane p goes to `words + p * plane_words`, with one spare word before it.
void EXPORT(pack_slice)(const uint8_t *pixels, int width, int height, int bgra, uint8_t *scratch, uint32_t *words,
                        int plane_words) {
  Rows rows = start_rows(scratch, width);
  BitWriter writers[PLANES];
  for (int plane = 0; plane < PLANES; plane++) writers[plane] = (BitWriter){0, 0, words + plane * plane_words};
  for (int y = 0; y < height; y++, next_row(&rows)) {
    split_row(&rows, pixels + 4 * width * y, bgra);
    for (int plane = 0; plane < PLANES; plane++) {
      predict_row(&rows, plane, y);
      pack_row(rows.symbols, width, &codes[plane], &writers[plane]);
    }
  }
  for (int plane = 0; plane < PLANES; plane++) put(&writers[plane], 0, -writers[plane].bits % 32);
}
