import { readdirSync, readlinkSync } from 'node:fs';

function targetOf(descriptor: number): string {
  try {
    return readlinkSync(`/proc/self/fd/${descriptor}`);
  } catch {
    // It was the listing's own.
    return '';
  }
}

/**
 * What `stdio` needs after its first three, so that a program gets the other descriptors that this process was given,
 * such as the socket from `mpirun`. Node would close them. Call it before opening any file.
 */
export function inheritedDescriptors(): (number | 'ignore')[] {
  const listed = process.platform === 'linux' ? readdirSync('/proc/self/fd') : [];
  const targets = new Map(listed.map((name) => [Number(name), targetOf(Number(name))]));
  const others = [...targets].filter(([descriptor]) => descriptor > 2);
  // Node's own are its event queues, pipes of which it has both ends, and a spare.
  const isNodes = (target: string): boolean =>
    /^(anon_inode:|\/dev\/null$|$)/.test(target) ||
    (target.startsWith('pipe:') && others.filter(([, other]) => other === target).length > 1);
  const given = others.filter(([, target]) => !isNodes(target)).map(([descriptor]) => descriptor);
  return Array.from({ length: Math.max(2, ...given) - 2 }, (_, at) => (given.includes(at + 3) ? at + 3 : 'ignore'));
}
