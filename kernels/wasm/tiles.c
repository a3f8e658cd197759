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

/** Four by four values of 4 bytes, which lie side by side along the columns of `from` and along the rows of `to`. */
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

/** Writes `first + row * row_step + column * column_step`. */
EXPORT("count")
void count(char *to, int to_row, int to_column, double first, double row_step, double column_step, int rows,
           int columns) {
  int64_t start = first, down = row_step, across = column_step;
  for (int row = 0; row < rows; row++, start += down, to += to_row) {
    int64_t value = start;
    for (int column = 0; column < columns; column++, value += across) *(int64_t *)(to + column * to_column) = value;
  }
}

/** How many of the indices, from the first on, rise by one. */
EXPORT("runLength")
int run_length(const int64_t *indices, int count) {
  int length = 1;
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
