// Rearranges values for the generated kernels, which import this module's memory and only read and write dense tiles.
#include <stdint.h>
#include <wasm_simd128.h>

#define EXPORT(name) __attribute__((export_name(name)))
#define INLINE static inline __attribute__((always_inline))

/** Steps are in bytes. */
typedef struct {
  char *start;
  int row, column;
} grid;

/** A loop over fewer columns than this costs more than it moves. */
#define SHORT_ROW 8

INLINE grid turned(grid values) { return (grid){values.start, values.column, values.row}; }

INLINE grid from_corner(grid values, int row, int column) {
  return (grid){values.start + row * values.row + column * values.column, values.row, values.column};
}

INLINE v128_t splat(int size, const char *from) {
  if (size == 1) return wasm_v128_load8_splat(from);
  if (size == 2) return wasm_v128_load16_splat(from);
  if (size == 4) return wasm_v128_load32_splat(from);
  return size == 8 ? wasm_v128_load64_splat(from) : wasm_v128_load(from);
}

INLINE void move_singly(int size, grid to, grid from, int rows, int columns) {
  if (columns < SHORT_ROW && rows > columns) {
    int length = rows;
    to = turned(to), from = turned(from), rows = columns, columns = length;
  }
  for (int row = 0; row < rows; row++) {
    char *target = to.start + row * to.row, *source = from.start + row * from.row;
#pragma clang loop unroll_count(4)
    for (int left = columns; left > 0; left--, target += to.column, source += from.column) {
      __builtin_memcpy(target, source, size);
    }
  }
}

/** Rows of at least one vector, copied or filled with one value. The last vector overlaps the one before it. */
INLINE void move_rows(int size, grid to, grid from, int rows, int columns) {
  int last = columns * size - 16;
  for (int row = 0; row < rows; row++) {
    char *target = to.start + row * to.row, *source = from.start + row * from.row;
    if (from.column == 0) {
      v128_t values = splat(size, source);
      for (int at = 0; at < last; at += 16) wasm_v128_store(target + at, values);
      wasm_v128_store(target + last, values);
    } else {
      for (int at = 0; at < last; at += 16) wasm_v128_store(target + at, wasm_v128_load(source + at));
      wasm_v128_store(target + last, wasm_v128_load(source + last));
    }
  }
}

/** Rows of at least four values of 4 bytes, which lie backwards in `from`. */
INLINE void reverse_rows(grid to, grid from, int rows, int columns) {
  int last = columns * 4 - 16;
  for (int row = 0; row < rows; row++) {
    char *target = to.start + row * to.row, *source = from.start + row * from.row - 12;
    for (int next = 0; next < last + 16; next += 16) {
      int at = next < last ? next : last;
      v128_t values = wasm_v128_load(source - at);
      wasm_v128_store(target + at, wasm_i32x4_shuffle(values, values, 3, 2, 1, 0));
    }
  }
}

/** Four by four values of 4 bytes: neighbours in a column of `from`, and in a row of `to`. */
INLINE void transpose_block(grid to, grid from) {
  v128_t in[4];
  for (int column = 0; column < 4; column++) in[column] = wasm_v128_load(from.start + column * from.column);
  v128_t low01 = wasm_i32x4_shuffle(in[0], in[1], 0, 4, 1, 5), high01 = wasm_i32x4_shuffle(in[0], in[1], 2, 6, 3, 7);
  v128_t low23 = wasm_i32x4_shuffle(in[2], in[3], 0, 4, 1, 5), high23 = wasm_i32x4_shuffle(in[2], in[3], 2, 6, 3, 7);
  wasm_v128_store(to.start, wasm_i64x2_shuffle(low01, low23, 0, 2));
  wasm_v128_store(to.start + to.row, wasm_i64x2_shuffle(low01, low23, 1, 3));
  wasm_v128_store(to.start + 2 * to.row, wasm_i64x2_shuffle(high01, high23, 0, 2));
  wasm_v128_store(to.start + 3 * to.row, wasm_i64x2_shuffle(high01, high23, 1, 3));
}

INLINE void transpose(grid to, grid from, int rows, int columns) {
  int whole_rows = rows & ~3, whole_columns = columns & ~3;
  for (int row = 0; row < whole_rows; row += 4) {
    for (int column = 0; column < whole_columns; column += 4) {
      transpose_block(from_corner(to, row, column), from_corner(from, row, column));
    }
  }
  move_singly(4, from_corner(to, 0, whole_columns), from_corner(from, 0, whole_columns), whole_rows, columns & 3);
  move_singly(4, from_corner(to, whole_rows, 0), from_corner(from, whole_rows, 0), rows & 3, columns);
}

INLINE void move(int size, grid to, grid from, int rows, int columns) {
  if (to.row == size && to.column != size) {
    int length = rows;
    to = turned(to), from = turned(from), rows = columns, columns = length;
  }
  int whole_vectors = to.column == size && columns * size >= 16;
  if (whole_vectors && (from.column == size || from.column == 0)) move_rows(size, to, from, rows, columns);
  else if (whole_vectors && size == 4 && from.column == -4) reverse_rows(to, from, rows, columns);
  else if (whole_vectors && size == 4 && from.row == 4) transpose(to, from, rows, columns);
  else move_singly(size, to, from, rows, columns);
}

/** `pick` reads the values whose indices, less `least`, are in `indices`. Only their low 32 bits matter for that. */
#define FOR_SIZE(size)                                                                                                 \
  EXPORT("move" #size)                                                                                                 \
  void move##size(char *to, int to_row, int to_column, char *from, int from_row, int from_column, int rows,            \
                  int columns) {                                                                                       \
    move(size, (grid){to, to_row, to_column}, (grid){from, from_row, from_column}, rows, columns);                     \
  }                                                                                                                    \
  EXPORT("pick" #size)                                                                                                 \
  void pick##size(char *to, const char *from, const int64_t *indices, int count, uint32_t least) {                     \
    for (int at = 0; at < count; at++) {                                                                               \
      __builtin_memcpy(to + at * size, from + ((uint32_t)indices[at] - least) * size, size);                           \
    }                                                                                                                  \
  }

FOR_SIZE(1)
FOR_SIZE(2)
FOR_SIZE(4)
FOR_SIZE(8)
FOR_SIZE(16)

/** Writes `first + row * row_step + column * column_step`. Columns are neighbours, if there are several. */
EXPORT("count")
void count(char *to, int to_row, int to_column, double first, double row_step, double column_step, int rows,
           int columns) {
  int64_t start = first, down = row_step, across = column_step;
  for (int row = 0; row < rows; row++, start += down, to += to_row) {
    v128_t pair = wasm_i64x2_make(start, start + across), step = wasm_i64x2_splat(2 * across);
    int column = 0;
    for (; column + 2 <= columns; column += 2, pair = wasm_i64x2_add(pair, step)) {
      wasm_v128_store(to + column * to_column, pair);
    }
    if (column < columns) wasm_v128_store64_lane(to + column * to_column, pair, 0);
  }
}

/** How many of the indices, from the first on, rise by one. */
EXPORT("runLength")
int run_length(const int64_t *indices, int count) {
  v128_t pair = wasm_i64x2_make(indices[0], indices[0] + 1), two = wasm_i64x2_splat(2);
  int length = 0;
  for (; length + 8 <= count; length += 8) {
    v128_t differences = wasm_i64x2_splat(0);
    for (int at = 0; at < 8; at += 2, pair = wasm_i64x2_add(pair, two)) {
      differences = wasm_v128_or(differences, wasm_v128_xor(pair, wasm_v128_load(indices + length + at)));
    }
    if (wasm_v128_any_true(differences)) break;
  }
  while (length < count && indices[length] == indices[0] + length) length++;
  return length;
}

/** Writes the least and the greatest index to `range`. */
EXPORT("findRange")
void find_range(double *range, const int64_t *indices, int count) {
  int64_t least = indices[0], greatest = least;
  for (int at = 1; at < count; at++) {
    if (indices[at] < least) least = indices[at];
    if (indices[at] > greatest) greatest = indices[at];
  }
  range[0] = least;
  range[1] = greatest;
}
