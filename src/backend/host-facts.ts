// What the system says about this machine. Where it has no such thing, or a container hides it, an answer is null.
import { readdirSync, readFileSync } from 'node:fs';
import { availableParallelism, release } from 'node:os';
import { hostMemory } from './os.js';
import { imageName } from './windows/processes.js';

export interface HostFacts {
  /** Node's name for it, such as `linux` or `win32`. */
  system: string;
  cores: number;
  total: number;
  free: number;
  /** The mode of transparent huge pages: `always`, `madvise` or `never`. */
  hugePages: string | null;
  /** What `ulimit -l` allows, in bytes. */
  lockLimit: number | 'unlimited' | null;
  numaNodes: number | null;
  /** Windows and WSL cap pinned memory. */
  capsPinning: boolean;
}

function readLine(path: string, pattern = /^(.+)$/m): string | null {
  try {
    return pattern.exec(readFileSync(path, 'utf8'))?.[1] ?? null;
  } catch {
    return null;
  }
}

function countNumaNodes(): number | null {
  try {
    return readdirSync('/sys/devices/system/node').filter((name) => /^node\d+$/.test(name)).length;
  } catch {
    return null;
  }
}

export function hostFacts(): HostFacts {
  const limit = readLine('/proc/self/limits', /^Max locked memory\s+(\S+)/m);
  return {
    system: process.platform,
    cores: availableParallelism(),
    ...hostMemory(),
    hugePages: readLine('/sys/kernel/mm/transparent_hugepage/enabled', /\[(\w+)\]/),
    lockLimit: limit === null || limit === 'unlimited' ? limit : Number(limit),
    numaNodes: countNumaNodes(),
    capsPinning: process.platform === 'win32' || /microsoft/i.test(release()),
  };
}

export function numaNodeOf(busId: string): number | null {
  const node = readLine(`/sys/bus/pci/devices/${busId.toLowerCase()}/numa_node`, /^(\d+)$/m);
  return node === null ? null : Number(node);
}

/** A process can name itself anything, so control characters, which would drive a terminal, are replaced. */
export function processName(pid: number): string | null {
  const name = process.platform === 'win32' ? imageName(pid) : readLine(`/proc/${pid}/comm`);
  return name?.replace(/\p{Cc}/gu, '?') ?? null;
}
