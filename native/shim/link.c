// The socket to the recorder. When that goes, for whatever reason, the state is OVER and the program runs on.
#include "shim.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

struct link recorder;
static int channel = -1;
static struct sockaddr_un address = {.sun_family = AF_UNIX};

void disconnect(void) {
  if (channel >= 0) close(channel);
  channel = -1;
}

// A socket takes so short a message whole or not at all. A failure shows at the next receive.
void tell(const struct message *message) {
  while (send(channel, message, sizeof *message, MSG_NOSIGNAL) < 0 && errno == EINTR) continue;
}

static bool receive(struct message *message, bool wait) {
  for (size_t filled = 0; recorder.state == LINKED;) {
    ssize_t bytes = recv(channel, (char *)message + filled, sizeof *message - filled, wait || filled ? 0 : MSG_DONTWAIT);
    if (bytes < 0 && errno == EINTR) continue;
    if (bytes < 0 && errno == EAGAIN) return false;
    if (bytes <= 0) recorder.state = OVER;
    else if ((filled += bytes) == sizeof *message) break;
  }
  if (recorder.state != LINKED) return false;
  message->text[sizeof message->text - 1] = 0;
  if (message->kind == FREE) recorder.busy_slots &= ~(1u << message->slot);
  return true;
}

void connect_to_recorder(void) {
  const char *path = getenv("PINLANE_CAPTURE_SOCKET");
  recorder.state = OVER;
  if (!path) return;
  snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
  channel = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (channel >= 0 && connect(channel, (struct sockaddr *)&address, sizeof address) == 0) recorder.state = LINKED;
  if (receive(&recorder.welcome, true) && recorder.welcome.kind != WELCOME) recorder.state = UNLINKED;
  if (recorder.state != LINKED) disconnect();
}

// Node cannot take a descriptor from its own sockets, so the recorder has a second one beside the first.
bool hand_over(int file) {
  struct sockaddr_un mailbox = {.sun_family = AF_UNIX};
  snprintf(mailbox.sun_path, sizeof mailbox.sun_path, "%.104s.fd", address.sun_path);
  _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof file)] = {0};
  struct msghdr letter = {.msg_name = &mailbox, .msg_namelen = sizeof mailbox, .msg_control = control, .msg_controllen = sizeof control};
  struct cmsghdr *rights = CMSG_FIRSTHDR(&letter);
  *rights = (struct cmsghdr){.cmsg_len = CMSG_LEN(sizeof file), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
  memcpy(CMSG_DATA(rights), &file, sizeof file);
  int sender = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
  bool sent = sender >= 0 && sendmsg(sender, &letter, MSG_NOSIGNAL | MSG_DONTWAIT) >= 0;
  if (sender >= 0) close(sender);
  close(file);
  return sent;
}

bool ask(struct message *message) {
  tell(message);
  while (receive(message, true)) {
    if (message->kind != FREE) return message->kind == ACCEPT;
  }
  return false;
}

int claim_slot(unsigned slots) {
  struct message message;
  unsigned all = (1u << slots) - 1;
  while (receive(&message, recorder.busy_slots == all && recorder.welcome.flags & EVERY_FRAME)) continue;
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
  tell(&message);
}
