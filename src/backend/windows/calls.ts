// The functions of Windows that we call. Handles and addresses go as numbers; pointers as typed arrays.
import koffi from 'koffi';

const SIGNATURES = {
  VirtualAlloc: ['kernel32', 'uintptr_t', 'uintptr_t, size_t, uint, uint'],
  VirtualFree: ['kernel32', 'int', 'uintptr_t, size_t, uint'],
  VirtualQuery: ['kernel32', 'size_t', 'uintptr_t, void *, size_t'],
  OpenProcess: ['kernel32', 'uintptr_t', 'uint, int, uint'],
  CloseHandle: ['kernel32', 'int', 'uintptr_t'],
  QueryFullProcessImageNameW: ['kernel32', 'int', 'uintptr_t, uint, void *, void *'],
  SetProcessInformation: ['kernel32', 'int', 'intptr_t, int, void *, uint'],
  DuplicateHandle: ['kernel32', 'int', 'intptr_t, uintptr_t, intptr_t, void *, uint, int, uint'],
  CreateFileMappingA: ['kernel32', 'uintptr_t', 'intptr_t, void *, uint, uint, uint, str'],
  MapViewOfFile: ['kernel32', 'uintptr_t', 'uintptr_t, uint, uint, uint, size_t'],
  UnmapViewOfFile: ['kernel32', 'int', 'uintptr_t'],
  CoInitializeEx: ['ole32', 'int', 'void *, uint'],
  CoCreateInstance: ['ole32', 'int', 'void *, void *, uint, void *, void *'],
  PropVariantClear: ['ole32', 'int', 'void *'],
  timeBeginPeriod: ['winmm', 'uint', 'uint'],
  timeEndPeriod: ['winmm', 'uint', 'uint'],
} as const;

type Name = keyof typeof SIGNATURES;

const bound: Partial<Record<Name, (...args: unknown[]) => number | bigint>> = {};

export function callWindows(name: Name, ...args: unknown[]): number {
  const [library, returns, takes] = SIGNATURES[name];
  return Number((bound[name] ??= koffi.load(`${library}.dll`).func(`${returns} ${name}(${takes})`))(...args));
}
