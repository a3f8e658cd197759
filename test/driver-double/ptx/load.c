// Loading a module: who owns its memory, and how a refusal gets out.
#include <setjmp.h>
#include <stdarg.h>

#include "decoder.h"

struct piece {
  struct piece *next;
  _Alignas(64) char data[];
};

struct decoded {
  struct ptx ptx;
  const char *text;
  size_t bytes;
  struct piece *pieces;
};

/** Tests load the same long texts into one context after another, so the last to be unloaded are kept. */
enum { MAX_IDLE = 128 };
static struct decoded *idle[MAX_IDLE];

static struct decoded *loading;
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

static void destroy(struct decoded *decoded) {
  for (struct piece *piece = decoded->pieces, *next; piece; piece = next) {
    next = piece->next;
    free(piece);
  }
  free(decoded);
}

static struct decoded *decode(const char *text, size_t bytes, char error[MESSAGE_BYTES]) {
  loading = calloc(1, sizeof *loading);
  loading->text = keep(text, bytes);
  loading->bytes = bytes;
  reason = error;
  if (setjmp(rejection)) {
    quote_line(error, loading->text, statement);
    destroy(loading);
    return NULL;
  }
  decode_module(&loading->ptx, loading->text);
  return loading;
}

static struct decoded *take_idle(const char *text, size_t bytes) {
  for (int i = 0; i < MAX_IDLE; i++) {
    struct decoded *decoded = idle[i];
    if (!decoded || decoded->bytes != bytes || memcmp(decoded->text, text, bytes)) continue;
    idle[i] = NULL;
    return decoded;
  }
  return NULL;
}

const struct ptx *load_ptx(const char *text, char error[MESSAGE_BYTES]) {
  size_t bytes = strlen(text) + 1;
  struct decoded *decoded = take_idle(text, bytes) ?: decode(text, bytes, error);
  return decoded ? &decoded->ptx : NULL;
}

void unload_ptx(const struct ptx *ptx) {
  static unsigned unloads;
  struct decoded *decoded = (struct decoded *)ptx;
  if (ptx->has_state) return destroy(decoded);
  struct decoded **oldest = &idle[unloads++ % MAX_IDLE];
  if (*oldest) destroy(*oldest);
  *oldest = decoded;
}
