// What the test programs share: arguments of the form NAME=NUMBER, and the picture that support.ts has too.
#pragma once
#include <string.h>

#include "../../../examples/capture/headless.h"

static char **arguments;

static inline int option(const char *name, int otherwise) {
  size_t length = strlen(name);
  for (char **word = arguments; *word; word++) {
    if (strncmp(*word, name, length) == 0 && (*word)[length] == '=') return atoi(*word + length + 1);
  }
  return otherwise;
}

static inline void paint(int frame, int width, int height) {
  int cell = option("cell", 8);
  for (int y = 0; y < height; y += cell) {
    for (int x = 0; x < width; x += cell) {
      fill(x, y, cell, cell, frame & 255, x / cell * 17 & 255, y / cell * 31 & 255, (x / cell * 51 + y / cell * 13 + frame) & 255);
    }
  }
}
