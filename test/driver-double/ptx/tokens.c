// The words, numbers and signs of PTX.
#include <ctype.h>

#include "decoder.h"

struct word token;
const char *statement;

static bool is_in_name(char letter) { return isalnum((unsigned char)letter) || letter == '_' || letter == '$' || letter == '%'; }

static const char *after_blanks(const char *at) {
  for (;;) {
    while (isspace((unsigned char)*at)) at++;
    if (at[0] != '/' || (at[1] != '/' && at[1] != '*')) return at;
    const char *ending = at[1] == '/' ? "\n" : "*/", *end = strstr(at + 2, ending);
    at = end ? end + strlen(ending) : at + strlen(at);
  }
}

static const char *end_of_token(const char *at) {
  if (*at == '"') return strchr(at + 1, '"') ? strchr(at + 1, '"') + 1 : at + 1;
  if (*at == '.') {
    for (at++; is_in_name(*at);) at++;
    return at;
  }
  if (!is_in_name(*at)) return *at ? at + 1 : at;
  // An instruction's modifiers are part of its name.
  for (;;) {
    if (is_in_name(*at) || *at == '.') at++;
    else if (at[0] == ':' && at[1] == ':') at += 2;
    else return at;
  }
}

void read_from(const char *place) {
  token.start = after_blanks(place);
  token.length = end_of_token(token.start) - token.start;
}

struct word take(void) {
  struct word taken = token;
  if (!taken.length) reject("the text ends too soon");
  read_from(taken.start + taken.length);
  return taken;
}

bool spells(struct word word, const char *text) {
  return *word.start == *text && !strncmp(word.start, text, word.length) && !text[word.length];
}

bool accept(const char *text) {
  if (!spells(token, text)) return false;
  take();
  return true;
}

void expect(const char *text) {
  if (!accept(text)) reject("expected '%s' but found '%.*s'", text, SPELL(token));
}

struct word take_name(void) {
  if (!is_in_name(*token.start) || at_literal()) reject("expected a name but found '%.*s'", SPELL(token));
  return take();
}

bool at_literal(void) { return isdigit((unsigned char)*token.start) || *token.start == '-'; }

static uint64_t digits_of(struct word word, int skipped, int base) {
  char *end;
  uint64_t value = strtoull(word.start + skipped, &end, base);
  if (end + (*end == 'U') != word.start + word.length) reject("'%.*s' is not an integer", SPELL(word));
  return value;
}

int64_t take_integer(void) {
  bool negative = accept("-");
  uint64_t size = digits_of(take(), 0, 0);
  return negative ? -size : size;
}

static uint64_t bits_of(double value, struct type type) {
  union { float narrow; double wide; uint64_t bits; } number = {.bits = 0};
  if (type.bytes == 4) number.narrow = value;
  else number.wide = value;
  return number.bits;
}

/** The size of a float that is given by its bits, as in `0f3F800000`; otherwise 0. */
static int exact_float_bytes(struct word word) {
  int letter = word.length > 2 && word.start[0] == '0' ? tolower(word.start[1]) : 0;
  return letter == 'f' && word.length == 10 ? 4 : letter == 'd' && word.length == 18 ? 8 : 0;
}

uint64_t take_literal(struct type type) {
  int exact_bytes = exact_float_bytes(token);
  if (exact_bytes) {
    union { uint64_t bits; float narrow; double wide; } number = {digits_of(take(), 2, 16)};
    if (exact_bytes == type.bytes && (type.kind == 'f' || type.kind == 'b')) return number.bits;
    if (type.kind != 'f') reject("a float does not fit .%c%d", type.kind, 8 * type.bytes);
    return bits_of(exact_bytes == 4 ? number.narrow : number.wide, type);
  }
  if (type.kind == 'p') return take_integer() != 0;
  if (type.kind != 'f') return take_integer();
  char *end;
  double value = strtod(token.start, &end);
  if (token.start + strcspn(token.start, ".eE") >= end) reject("an integer does not fit .f%d", 8 * type.bytes);
  read_from(end);
  return bits_of(value, type);
}

uint32_t hash_of(struct word word) {
  uint32_t hash = 0;
  for (int i = 0; i < word.length; i++) hash = 31 * hash + word.start[i];
  return hash;
}

struct type type_named(struct word word) {
  static const char *const NAMES[] = {".b8",  ".u8",  ".s8",  ".b16", ".u16", ".s16", ".b32",
                                      ".u32", ".s32", ".f32", ".b64", ".u64", ".s64", ".f64"};
  if (spells(word, ".pred")) return (struct type){'p', 1};
  for (size_t i = 0; i < COUNT(NAMES); i++) {
    if (spells(word, NAMES[i])) return (struct type){NAMES[i][1], atoi(NAMES[i] + 2) / 8};
  }
  return (struct type){0};
}

enum space space_named(struct word word) {
  static const char *const NAMES[] = {
      [GLOBAL] = ".global", [SHARED] = ".shared", [LOCAL] = ".local", [CONSTANT] = ".const", [PARAMETER] = ".param"};
  for (enum space space = GLOBAL; space < COUNT(NAMES); space++) {
    if (spells(word, NAMES[space])) return space;
  }
  return GENERIC;
}
