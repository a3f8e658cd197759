// Our own calls of the driver.
#include "watch.h"

struct driver driver;

bool bind_calls(void *library, void *calls, const char *const *symbols, size_t count) {
  bool whole = library;
  for (size_t index = 0; whole && index < count; index++) whole = (((void **)calls)[index] = find_symbol(library, symbols[index]));
  return whole;
}

bool load_driver(void) {
  static const char *const SYMBOLS[] = {DRIVER_CALLS(CALL_SYMBOL)};
  bool whole = true;
  for (size_t index = 0; index < COUNT(SYMBOLS); index++) {
    void **member = (void **)&driver + index;
    *member = find_own(SYMBOLS[index]);
    whole &= *member || member >= (void **)&driver.cuFuncGetName;
  }
  return whole;
}

void *current_context(void) {
  void *context = NULL;
  driver.cuCtxGetCurrent(&context);
  return context;
}

bool is_capturing(void *stream) {
  int state = 0;
  return driver.cuStreamIsCapturing(stream, &state) != SUCCESS || state;
}

int relax_capture_mode(void) {
  int mode = CAPTURE_RELAXED;
  return driver.cuThreadExchangeStreamCaptureMode(&mode) == SUCCESS ? mode : -1;
}

void restore_capture_mode(int *mode) {
  if (*mode >= 0) driver.cuThreadExchangeStreamCaptureMode(mode);
}
