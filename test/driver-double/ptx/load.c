// Loading a module: who owns its memory, and how a refusal gets out.
#include <setjmp.h>
#include <stdarg.h>

#include "decoder.h"

struct piece {
  struct piece *next;
  _Alignas(64) char data[];
};

static struct ptx *loading;
static char *reason;
static jmp_buf rejection;

void *keep(const void *data, size_t bytes) {
  struct piece *piece = aligned_alloc(_Alignof(struct piece), sizeof *piece + ROUND_UP(bytes, _Alignof(struct piece)));
  piece->next = loading->pieces;
  loading->pieces = piece;
  return data ? memcpy(piece->data, data, bytes) : memset(piece->data, 0, bytes);
}

void *push(void **items, int *count, int *capacity, size_t item_bytes) {
  if (*count == *capacity) *items = realloc(*items, (*capacity = 2 * *count + 64) * item_bytes);
  return memset((char *)*items + (*count)++ * item_bytes, 0, item_bytes);
}

void quote_line(char message[MESSAGE_BYTES], const char *text, const char *place) {
  int number = 1, used = strlen(message);
  const char *line = text;
  for (const char *at = text; at < place; at++) {
    if (*at == '\n') number++, line = at + 1;
  }
  line += strspn(line, " \t");
  snprintf(message + used, MESSAGE_BYTES - used, ", in line %d: %.*s", number, (int)strcspn(line, "\r\n"), line);
}

void reject(const char *format, ...) {
  va_list values;
  va_start(values, format);
  vsnprintf(reason, MESSAGE_BYTES, format, values);
  va_end(values);
  longjmp(rejection, 1);
}

bool load_ptx(struct ptx *ptx, const char *text, char error[MESSAGE_BYTES]) {
  loading = ptx;
  reason = error;
  const char *copy = keep(text, strlen(text) + 1);
  if (setjmp(rejection)) {
    quote_line(error, copy, statement);
    free_ptx(ptx);
    return false;
  }
  decode_module(ptx, copy);
  return true;
}

void free_ptx(struct ptx *ptx) {
  for (struct piece *piece = ptx->pieces, *next; piece; piece = next) {
    next = piece->next;
    free(piece);
  }
  *ptx = (struct ptx){0};
}
