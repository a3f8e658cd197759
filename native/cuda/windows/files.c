#include "../system.h"

#include "../../shared/windows/system.h"

unsigned process_id(void) { return GetCurrentProcessId(); }

void name_host(char *name, size_t room) {
  DWORD length = room;
  if (!GetComputerNameExA(ComputerNameDnsHostname, name, &length)) *name = 0;
}

void use_slashes(char *path) {
  while ((path = strchr(path, '\\'))) *path = '/';
}

static HANDLE open_file(const char *path, DWORD access, DWORD disposition, SECURITY_ATTRIBUTES *security) {
  enum { SHARED = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE };
  wchar_t *wide = to_wide(path);
  HANDLE file = wide ? CreateFileW(wide, access, SHARED, security, disposition, FILE_ATTRIBUTE_NORMAL, NULL) : NULL;
  free(wide);
  return file == INVALID_HANDLE_VALUE ? NULL : file;
}

size_t read_file(const char *path, char *text, size_t room) {
  HANDLE file = open_file(path, GENERIC_READ, OPEN_EXISTING, NULL);
  DWORD length = 0;
  if (file) ReadFile(file, text, room - 1, &length, NULL), CloseHandle(file);
  text[length] = 0;
  return length;
}

// As the C runtime splits it. Its own function would change what the program sees.
size_t read_command(char *words, size_t room) {
  char *line = to_utf8(GetCommandLineW());
  size_t length = 0;
  for (const char *at = line; at && *(at += strspn(at, " \t")) && length < room; words[length++] = 0) {
    for (bool quoted = false; *at && (quoted || !strchr(" \t", *at));) {
      size_t slashes = strspn(at, "\\"), taken = slashes ? slashes : 1, kept = taken;
      if (at[slashes] == '"') {
        bool doubled = slashes % 2 == 0 && quoted && at[slashes + 1] == '"', literal = slashes % 2 || doubled;
        quoted ^= !literal;
        kept = slashes / 2 + literal;
        at += slashes - slashes / 2;
        taken = slashes / 2 + 1 + doubled;
      }
      for (size_t index = 0; index < kept && length + 1 < room; index++) words[length++] = at[index];
      at += taken;
    }
  }
  free(line);
  return length;
}

bool create_file(const char *path) {
  _Alignas(TOKEN_USER) char user[sizeof(TOKEN_USER) + SECURITY_MAX_SID_SIZE];
  _Alignas(DWORD) char list[sizeof(ACL) + sizeof(ACCESS_ALLOWED_ACE) + SECURITY_MAX_SID_SIZE];
  SECURITY_DESCRIPTOR only_user;
  SECURITY_ATTRIBUTES security = {sizeof security, &only_user, false};
  HANDLE token;
  DWORD bytes;
  if (!OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &token)) return false;
  bool described = GetTokenInformation(token, TokenUser, user, sizeof user, &bytes) && InitializeAcl((ACL *)list, sizeof list, ACL_REVISION) &&
                   AddAccessAllowedAce((ACL *)list, ACL_REVISION, FILE_ALL_ACCESS, ((TOKEN_USER *)user)->User.Sid) &&
                   InitializeSecurityDescriptor(&only_user, SECURITY_DESCRIPTOR_REVISION) && SetSecurityDescriptorDacl(&only_user, true, (ACL *)list, false) &&
                   SetSecurityDescriptorControl(&only_user, SE_DACL_PROTECTED, SE_DACL_PROTECTED);
  CloseHandle(token);
  HANDLE file = described ? open_file(path, GENERIC_WRITE, CREATE_NEW, &security) : NULL;
  return file && CloseHandle(file);
}

// A process has one log. It stays open, which is how `pinlane top` knows that the process runs.
void *map_file(const char *path, size_t offset, size_t bytes) {
  static HANDLE file;
  if (!file && !(file = open_file(path, GENERIC_READ | GENERIC_WRITE, OPEN_EXISTING, NULL))) return NULL;
  HANDLE mapping = CreateFileMappingW(file, NULL, PAGE_READWRITE, (offset + bytes) >> 32, offset + bytes, NULL);
  if (!mapping) return NULL;
  void *part = MapViewOfFile(mapping, FILE_MAP_WRITE, offset >> 32, offset, bytes);
  CloseHandle(mapping);
  return part;
}
