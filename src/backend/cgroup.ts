// The limits on memory and processor time that containers, systemd and Slurm set. Node sees only the process's own
// group, counts file cache as used, and in version 20 may know nothing of quotas.
import { readFileSync } from 'node:fs';
import { posix } from 'node:path';

/** What the two versions of cgroups call things. */
const VERSIONS = [
  {
    membership: /^\d+:(?:\w+,)*memory(?:,\w+)*:(.*)$/m,
    mount: '/sys/fs/cgroup/memory',
    limits: ['memory.limit_in_bytes'],
    usage: 'memory.usage_in_bytes',
    cache: /^total_(?:in)?active_file (\d+)$/gm,
  },
  {
    membership: /^0::(.*)$/m,
    mount: '/sys/fs/cgroup',
    limits: ['memory.max', 'memory.high'],
    usage: 'memory.current',
    cache: /^(?:(?:in)?active_file|slab_reclaimable) (\d+)$/gm,
  },
] as const;

/** The files that hold a quota of processor time, and then its period. */
const QUOTAS = [
  {
    membership: /^\d+:(?:\w+,)*cpu(?:,\w+)*:(.*)$/m,
    mount: '/sys/fs/cgroup/cpu',
    files: ['cpu.cfs_quota_us', 'cpu.cfs_period_us'],
  },
  { membership: /^0::(.*)$/m, mount: '/sys/fs/cgroup', files: ['cpu.max'] },
] as const;

type Version = (typeof VERSIONS)[number];

interface Group {
  readonly version: Version;
  readonly folder: string;
}

/** Empty where there is no such file, as outside Linux. */
function textOf(path: string): string {
  try {
    return readFileSync(path, 'latin1');
  } catch {
    return '';
  }
}

/** This process's group and all above it, as far as a container shows them. */
function foldersOf({ membership, mount }: { membership: RegExp; mount: string }): string[] {
  const names = membership.exec(textOf('/proc/self/cgroup'))?.[1]?.replace(/\/$/, '').split('/') ?? [];
  return names.map((_, depth) => posix.join(mount, ...names.slice(0, depth + 1)));
}

function findGroups(): Group[] {
  return VERSIONS.flatMap((version) =>
    foldersOf(version)
      .filter((folder) => textOf(`${folder}/${version.usage}`))
      .map((folder) => ({ version, folder })),
  );
}

let groups: Group[] | undefined;

/** Each limit below `hostBytes`, and what is left under it once the kernel has taken back its caches. */
export function cgroupLimits(hostBytes: number): { total: number; free: number }[] {
  return (groups ??= findGroups()).flatMap(({ version, folder }) => {
    const read = (name: string): string => textOf(`${folder}/${name}`);
    const total = Math.min(...version.limits.map((name) => parseInt(read(name)) || Infinity));
    if (total >= hostBytes) return [];
    const cache = [...read('memory.stat').matchAll(version.cache)].reduce((sum, line) => sum + Number(line[1]), 0);
    return [{ total, free: Math.max(0, total - Math.max(0, Number(read(version.usage)) - cache)) }];
  });
}

/** The cores that the tightest quota keeps busy, rounded up; infinite without one. */
export function cgroupCores(): number {
  const cores = QUOTAS.flatMap((version) =>
    foldersOf(version).map((folder) => {
      const words = version.files.flatMap((name) => textOf(`${folder}/${name}`).split(' '));
      const share = Number(words[0]) / Number(words[1]);
      return share > 0 ? Math.ceil(share) : Infinity;
    }),
  );
  return Math.min(...cores);
}
