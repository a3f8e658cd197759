// The limits on memory that containers, systemd and Slurm set. Node sees only the process's own group, and counts file
// cache as used.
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
function findGroups(): Group[] {
  const memberships = textOf('/proc/self/cgroup');
  return VERSIONS.flatMap((version) => {
    const names = version.membership.exec(memberships)?.[1]?.replace(/\/$/, '').split('/') ?? [];
    const folders = names.map((_, depth) => posix.join(version.mount, ...names.slice(0, depth + 1)));
    return folders.filter((folder) => textOf(`${folder}/${version.usage}`)).map((folder) => ({ version, folder }));
  });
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
