// Time, locks, sockets and shared memory.
#include "linux.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + time.tv_nsec / 1e9;
}

static pthread_mutex_t mutexes[LOCK_COUNT] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};

void lock(enum lock which) { pthread_mutex_lock(&mutexes[which]); }

void unlock(enum lock which) { pthread_mutex_unlock(&mutexes[which]); }

static bool find_address(struct sockaddr_un *address, const char *suffix) {
  const char *path = getenv("PINLANE_CAPTURE_SOCKET");
  *address = (struct sockaddr_un){.sun_family = AF_UNIX};
  return path && snprintf(address->sun_path, sizeof address->sun_path, "%s%s", path, suffix) < (int)sizeof address->sun_path;
}

channel open_channel(const char *suffix) {
  struct sockaddr_un address;
  if (!find_address(&address, suffix)) return NO_CHANNEL;
  channel made = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (made != NO_CHANNEL && connect(made, (struct sockaddr *)&address, sizeof address) != 0) close_channel(&made);
  return made;
}

void close_channel(channel *open) {
  if (*open != NO_CHANNEL) close(*open);
  *open = NO_CHANNEL;
}

bool send_all(channel to, const void *bytes, size_t count) {
  for (size_t sent = 0; sent < count;) {
    ssize_t more = send(to, (const char *)bytes + sent, count - sent, MSG_NOSIGNAL);
    if (more >= 0) sent += more;
    else if (errno != EINTR) return false;
  }
  return true;
}

enum arrival receive_all(channel from, void *bytes, size_t count, bool wait) {
  for (size_t filled = 0; filled < count;) {
    ssize_t more = recv(from, (char *)bytes + filled, count - filled, wait || filled ? 0 : MSG_DONTWAIT);
    if (more > 0) filled += more;
    else if (more < 0 && errno == EAGAIN) return NOTHING_YET;
    else if (more == 0 || errno != EINTR) return HUNG_UP;
  }
  return ARRIVED;
}

void *sharing_attributes(void) { return NULL; }

// Node cannot take a descriptor from its own sockets, so the recorder has another beside them.
bool hand_over(shareable file, struct message *offer) {
  (void)offer;
  struct sockaddr_un mailbox;
  _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof file)] = {0};
  struct msghdr letter = {.msg_name = &mailbox, .msg_namelen = sizeof mailbox, .msg_control = control, .msg_controllen = sizeof control};
  struct cmsghdr *rights = CMSG_FIRSTHDR(&letter);
  *rights = (struct cmsghdr){.cmsg_len = CMSG_LEN(sizeof file), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
  memcpy(CMSG_DATA(rights), &file, sizeof file);
  int sender = find_address(&mailbox, ".fd") ? socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0) : -1;
  bool sent = sender >= 0 && sendmsg(sender, &letter, MSG_NOSIGNAL | MSG_DONTWAIT) >= 0;
  if (sender >= 0) close(sender);
  return sent;
}

void close_shareable(shareable file) { close(file); }

void import_memory(const struct gl *gl, unsigned object, size_t bytes, shareable file) {
  gl->ImportMemoryFdEXT(object, bytes, GL_HANDLE_TYPE_OPAQUE_FD_EXT, file);
}

void *map_shared(const char *path, size_t bytes) {
  int file = open(path, O_RDWR | O_CLOEXEC);
  if (file < 0) return NULL;
  void *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  return pages == MAP_FAILED ? NULL : pages;
}

void unmap_shared(void *pages, size_t bytes) { munmap(pages, bytes); }
