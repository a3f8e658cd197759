// Decodes one slice of a Ut Video frame, with any predictor, and finds every fault that the format lets one find.
#include <stdint.h>
#include <wasm_simd128.h>

#define EXPORT(name) __attribute__((export_name(#name))) name

enum { PLANES = 4, SYMBOLS = 256, MAX_CODE_BITS = 32, NO_CODE = 255, QUICK_BITS = 11, RUN = 6, LOOKUPS = 3 };
enum { NONE, LEFT, GRADIENT, MEDIAN };

typedef struct {
  // For the next QUICK_BITS bits: up to RUN symbols, then a byte for their number and one for their bits.
  // All zero where the first code is longer than that.
  uint64_t quick[1 << QUICK_BITS];
  // For each length, its lowest code (shifted to the top of a word) and that code's place in `ordered`.
  uint64_t lowest[MAX_CODE_BITS + 1];
  uint32_t place[MAX_CODE_BITS + 1];
  uint8_t ordered[SYMBOLS];
  int only_symbol;
} Table;

static Table tables[PLANES];

static inline int find_code(const Table *table, uint32_t window, int length, uint8_t *symbol) {
  while (window < table->lowest[length]) length++;
  *symbol = table->ordered[table->place[length] + ((window - table->lowest[length]) >> (32 - length))];
  return length;
}

static void fill_quick(Table *table) {
  for (uint32_t index = 0; index < 1 << QUICK_BITS; index++) {
    uint64_t symbols = 0, count = 0, bits = 0;
    for (; count < RUN; count++) {
      uint8_t symbol;
      int length = find_code(table, index << (32 - QUICK_BITS) << bits, 1, &symbol);
      if (bits + length > QUICK_BITS) break;
      symbols |= (uint64_t)symbol << 8 * count;
      bits += length;
    }
    table->quick[index] = symbols | count << 48 | bits << 56;
  }
}

// Returns 0 unless the lengths fill the code space exactly.
int EXPORT(set_codes)(int plane, const uint8_t *lengths) {
  Table *table = &tables[plane];
  uint64_t space = 0;
  table->only_symbol = -1;
  for (int symbol = 0; symbol < SYMBOLS; symbol++) {
    if (lengths[symbol] == NO_CODE) continue;
    if (lengths[symbol] > MAX_CODE_BITS) return 0;
    if (lengths[symbol] == 0) table->only_symbol = symbol;
    space += 1ull << (32 - lengths[symbol]);
  }
  if (space != 1ull << 32) return 0;
  if (table->only_symbol >= 0) return 1;
  uint64_t code = 0;
  for (int length = MAX_CODE_BITS, place = 0; length > 0; length--) {
    table->lowest[length] = code;
    table->place[length] = place;
    for (int symbol = SYMBOLS - 1; symbol >= 0; symbol--) {
      if (lengths[symbol] != length) continue;
      table->ordered[place++] = symbol;
      code += 1ull << (32 - length);
    }
  }
  fill_quick(table);
  return 1;
}

// At least 33 bits from `position` on, at the top.
static inline uint64_t peek(const uint8_t *data, uint32_t position) {
  uint64_t pair;
  __builtin_memcpy(&pair, data + position / 32 * 4, sizeof pair);
  return __builtin_rotateleft64(pair, 32) << position % 32;
}

// Returns 0 unless `count` symbols and zero padding use up the data. It may read 16 bytes past them.
int EXPORT(read_symbols)(int plane, const uint8_t *data, uint32_t bytes, uint8_t *symbols, int count) {
  const Table *table = &tables[plane];
  if (table->only_symbol >= 0) {
    __builtin_memset(symbols, table->only_symbol, count);
    return bytes == 0;
  }
  uint8_t *end = symbols + count;
  uint32_t position = 0, limit = 8 * bytes;
  while (end - symbols >= LOOKUPS * 8 && position <= limit) {
    uint64_t window = peek(data, position), entry = 0;
#pragma clang loop unroll(full)
    for (int i = 0; i < LOOKUPS; i++) {
      entry = table->quick[window >> (64 - QUICK_BITS)];
      __builtin_memcpy(symbols, &entry, sizeof entry);
      symbols += (uint8_t)(entry >> 48);
      position += entry >> 56;
      window <<= entry >> 56;
    }
    if (entry == 0) position += find_code(table, peek(data, position) >> 32, QUICK_BITS + 1, symbols++);
  }
  while (symbols < end && position <= limit) position += find_code(table, peek(data, position) >> 32, 1, symbols++);
  if (position > limit || limit - position >= 32) return 0;
  return position == limit || peek(data, position) >> (64 - (limit - position)) == 0;
}

static void interleave(const uint8_t *symbols, int stride, int count, uint32_t *pixels) {
  for (int i = 0; i < count; i += 8) {
    v128_t green = wasm_v128_load(symbols + i), blue = wasm_v128_load(symbols + stride + i);
    v128_t red = wasm_v128_load(symbols + 2 * stride + i), alpha = wasm_v128_load(symbols + 3 * stride + i);
    v128_t low = wasm_i8x16_shuffle(red, green, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    v128_t high = wasm_i8x16_shuffle(blue, alpha, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    wasm_v128_store(pixels + i, wasm_i16x8_shuffle(low, high, 0, 8, 1, 9, 2, 10, 3, 11));
    wasm_v128_store(pixels + i + 4, wasm_i16x8_shuffle(low, high, 4, 12, 5, 13, 6, 14, 7, 15));
  }
}

static inline v128_t add_guess(uint32_t *pixel, v128_t guess) {
  v128_t sample = wasm_i8x16_add(wasm_v128_load32_zero(pixel), guess);
  wasm_v128_store32_lane(pixel, sample, 0);
  return sample;
}

// Each sample needs the one before it, so the four planes of a pixel are all that can go at once.
static void undo_prediction(uint32_t *pixels, int width, int count, int predictor) {
  v128_t left = wasm_u8x16_splat(128);
  int i = 0;
  for (int end = predictor == LEFT ? count : width; i < end; i++) left = add_guess(pixels + i, left);
  v128_t diagonal = left;
  if (predictor == MEDIAN) {
    for (; i < count; i++) {
      v128_t top = wasm_v128_load32_zero(pixels + i - width);
      v128_t gradient = wasm_i8x16_add(left, wasm_i8x16_sub(top, diagonal));
      v128_t guess = wasm_u8x16_max(wasm_u8x16_min(left, top), wasm_u8x16_min(wasm_u8x16_max(left, top), gradient));
      left = add_guess(pixels + i, guess);
      diagonal = top;
    }
    return;
  }
  for (; i < count; diagonal = left) {
    for (int end = i + width; i < end; i++) {
      v128_t top = wasm_v128_load32_zero(pixels + i - width);
      left = add_guess(pixels + i, wasm_i8x16_add(left, wasm_i8x16_sub(top, diagonal)));
      diagonal = top;
    }
  }
}

// Turns the symbols of each plane, `stride` apart, into RGBA pixels. Both may be touched 32 bytes past their end.
void EXPORT(restore_pixels)(const uint8_t *symbols, int stride, int width, int count, int predictor, int opaque,
                            uint32_t *pixels) {
  interleave(symbols, stride, count, pixels);
  if (predictor != NONE) undo_prediction(pixels, width, count, predictor);
  v128_t alpha = wasm_u32x4_splat(opaque ? 0xff000000 : 0);
  for (int i = 0; i < count; i += 4) {
    v128_t four = wasm_v128_load(pixels + i);
    v128_t green = wasm_i8x16_swizzle(four, wasm_i8x16_const(1, -1, 1, -1, 5, -1, 5, -1, 9, -1, 9, -1, 13, -1, 13, -1));
    v128_t colour = wasm_v128_xor(wasm_i8x16_add(four, green), wasm_u32x4_splat(0x00800080));
    wasm_v128_store(pixels + i, wasm_v128_or(colour, alpha));
  }
}
