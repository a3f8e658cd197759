#include "../system.h"

#include "../../shared/windows/system.h"

void acquire(struct lock *lock) { AcquireSRWLockExclusive((SRWLOCK *)lock); }

bool try_acquire(struct lock *lock) { return TryAcquireSRWLockExclusive((SRWLOCK *)lock); }

void release(struct lock *lock) { ReleaseSRWLockExclusive((SRWLOCK *)lock); }

int64_t monotonic_time(void) {
  LARGE_INTEGER ticks, rate;
  QueryPerformanceCounter(&ticks);
  QueryPerformanceFrequency(&rate);
  return ticks.QuadPart / rate.QuadPart * SECOND + ticks.QuadPart % rate.QuadPart * SECOND / rate.QuadPart;
}

int64_t calendar_time(void) {
  static const int64_t TICKS_BEFORE_1970 = 116444736000000000, TICK = 100;
  FILETIME time;
  GetSystemTimePreciseAsFileTime(&time);
  return (((int64_t)time.dwHighDateTime << 32 | time.dwLowDateTime) - TICKS_BEFORE_1970) * TICK;
}

void await_change(_Atomic unsigned *word, unsigned seen, int64_t patience) {
  WaitOnAddress((void *)word, &seen, sizeof seen, patience ? (patience + MILLISECOND - 1) / MILLISECOND : INFINITE);
}

void wake(_Atomic unsigned *word, int threads) {
  while (threads--) WakeByAddressSingle((void *)word);
}

static _Atomic unsigned threads_begun;

static DWORD WINAPI begin(void *run) {
  threads_begun++;
  WakeByAddressAll((void *)&threads_begun);
  ((void *(*)(void *))run)(NULL);
  return 0;
}

// No thread begins while a library's DllMain runs, so a caller in there would wait for its work for ever.
bool start_thread(void *(*run)(void *)) {
  unsigned before = threads_begun;
  HANDLE thread = CreateThread(NULL, 0, begin, run, 0, NULL);
  if (!thread) return false;
  CloseHandle(thread);
  int64_t deadline = monotonic_time() + 10 * (int64_t)SECOND;
  while (threads_begun == before && monotonic_time() < deadline) await_change(&threads_begun, before, SECOND);
  return threads_begun != before;
}

unsigned thread_id(void) { return GetCurrentThreadId(); }

unsigned usable_cores(void) {
  DWORD_PTR allowed = 0, all;
  GetProcessAffinityMask(GetCurrentProcess(), &allowed, &all);
  // A process that spans several groups of processors has no one mask.
  return allowed ? (unsigned)__builtin_popcountll(allowed) : GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
}
