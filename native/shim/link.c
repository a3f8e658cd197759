// The channel for frames. When that goes, for whatever reason, the state is OVER and the program runs on.
#include "shim.h"

struct link recorder;
static channel frames = NO_CHANNEL;

void disconnect(void) { close_channel(&frames); }

// A failure shows at the next receive.
void tell(const struct message *message) { send_all(frames, message, sizeof *message); }

static bool receive(struct message *message, bool wait) {
  if (recorder.state != LINKED) return false;
  enum arrival arrival = receive_all(frames, message, sizeof *message, wait);
  if (arrival == HUNG_UP) recorder.state = OVER;
  if (arrival != ARRIVED) return false;
  message->text[sizeof message->text - 1] = 0;
  if (message->kind == FREE) recorder.busy_slots &= ~(1u << message->slot);
  if (message->kind == WELCOME || message->kind == STATE) recorder.paused = message->flags & PAUSED;
  return true;
}

void connect_to_recorder(void) {
  frames = open_channel("");
  recorder.state = frames == NO_CHANNEL ? OVER : LINKED;
  if (recorder.state == LINKED) tell(&(struct message){.kind = HELLO});
  if (receive(&recorder.welcome, true) && recorder.welcome.kind != WELCOME) recorder.state = UNLINKED;
  if (recorder.state != LINKED) disconnect();
}

void catch_up(void) {
  struct message message;
  while (receive(&message, false)) continue;
}

bool ask(struct message *message) {
  tell(message);
  while (receive(message, true)) {
    if (message->kind == ACCEPT || message->kind == REFUSE) return message->kind == ACCEPT;
  }
  return false;
}

int claim_slot(unsigned slots) {
  struct message message;
  unsigned all = (1u << slots) - 1;
  while (recorder.busy_slots == all && receive(&message, recorder.welcome.flags & EVERY_FRAME)) continue;
  if (recorder.state != LINKED || recorder.busy_slots == all) return -1;
  int slot = __builtin_ctz(~recorder.busy_slots);
  recorder.busy_slots |= 1u << slot;
  return slot;
}

void note(const char *text) {
  static const char *last;
  if (text == last) return;
  struct message message = {.kind = NOTE};
  snprintf(message.text, sizeof message.text, "%s", last = text);
  if (recorder.state == LINKED) tell(&message);
  else tell_aside(&message);
}
