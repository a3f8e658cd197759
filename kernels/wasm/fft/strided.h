// Lines as they lie outside the slots. `Strided` in engine.ts describes the fields.
#pragma once
#include "complex.h"

typedef struct {
  real *start;
  int lines, columns, column_step, slab_step, count, step, imaginary;
} strided;

#define STRIDED_PARAMETERS \
  real *start, int lines, int columns, int column_step, int slab_step, int count, int step, int imaginary
#define STRIDED_ARGUMENTS ((strided){start, lines, columns, column_step, slab_step, count, step, imaginary})

/** Walks the lines in order. Past the last one it stays there, which fills a group's spare lanes. */
typedef struct {
  real *at;
  int line, column;
} cursor;

INLINE cursor cursor_at(strided s, int line) { return (cursor){s.start + line * s.column_step, line, line}; }

INLINE real *next_line(cursor *c, strided s) {
  real *line = c->at;
  if (++c->line >= s.lines) return line;
  c->at += s.column_step;
  if (++c->column == s.columns) {
    c->at += s.slab_step - s.columns * s.column_step;
    c->column = 0;
  }
  return line;
}

/** How many of the first groups have lines that lie side by side, so that whole vectors can move. */
INLINE int adjacent_groups(strided s) {
  bool adjacent = s.column_step == (s.imaginary == 1 ? 2 : 1) && s.lines == s.columns;
  return adjacent ? s.lines / LANES : 0;
}
