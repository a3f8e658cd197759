// Whether `auto` is as fast as the best policy, at every size, each way, on ordinary and on pinned memory.
import { copy, explain, PinlaneError, type Device, type Memory, type Policy } from 'pinlane';
import { formatTable } from '#lib/cli/output.js';
import { clamp, formatSize, GiB, KiB, MiB } from '#lib/core/size.js';
import { median } from '#lib/inspect/bench/statistics.js';
import { secondsOf } from './harness.js';

const POLICIES: Policy[] = ['auto', 'engine', 'staged', 'kernel'];
/** A policy this far behind on a large copy is not tried on larger ones. */
const HOPELESS = 3;

function isValid(policy: Policy, target: Memory, source: Memory): boolean {
  try {
    explain(target, source, { policy });
    return true;
  } catch (error) {
    if (error instanceof PinlaneError) return false;
    throw error;
  }
}

/** Medians by policy. The policies take turns in short runs and in rotating order, so that drift hits them alike. */
async function race(policies: Policy[], sides: (policy: Policy) => [Memory, Memory], bytes: number): Promise<number[]> {
  const samples = policies.map((): number[] => []);
  const turns = clamp(Math.floor((512 * MiB) / bytes), 4, 32);
  for (let turn = 0; turn < turns; turn++) {
    for (const offset of policies.keys()) {
      const index = (turn + offset) % policies.length;
      const policy = policies[index]!;
      const [target, source] = sides(policy);
      for (let repeat = 0; repeat < 3; repeat++)
        samples[index]!.push(await secondsOf(() => copy(target, source, { policy })));
    }
  }
  return samples.map(median);
}

/** Prints every time, and returns the number of cases and of those where `auto` was too slow. */
export async function sweepPolicies(gpu: Device): Promise<{ cases: number; misses: number }> {
  using whole = gpu.empty([GiB], 'uint8');
  using pinned = gpu.allocHost([GiB], 'uint8');
  // A kernel may pull ordinary pages over to the GPU, so it gets pages of its own.
  const [ordinary, forKernel] = [new Uint8Array(GiB).fill(1), new Uint8Array(GiB).fill(1)];
  const rows = [['memory', 'way', 'auto takes', 'size', ...POLICIES.map((policy) => `${policy} µs`), '']];
  let misses = 0;
  for (const memory of ['ordinary', 'pinned']) {
    for (const way of ['up', 'down']) {
      let policies = POLICIES;
      for (let bytes = 4 * KiB; bytes <= GiB; bytes *= 2) {
        using array = whole.slice(0, bytes);
        const sides = (policy: Policy): [Memory, Memory] => {
          const host = (memory === 'pinned' ? pinned.data : policy === 'kernel' ? forKernel : ordinary).subarray(
            0,
            bytes,
          );
          return way === 'up' ? [array, host] : [host, array];
        };
        policies = policies.filter((policy) => isValid(policy, ...sides(policy)));
        const seconds = await race(policies, sides, bytes);
        const best = Math.min(...seconds.slice(1));
        const missed = seconds[0]! > Math.max(1.1 * best, best + 10e-6);
        misses += Number(missed);
        const cells = POLICIES.map((policy) =>
          ((seconds[policies.indexOf(policy)] ?? NaN) * 1e6).toFixed(0).replace('NaN', '-'),
        );
        rows.push([memory, way, explain(...sides('auto')).policy, formatSize(bytes), ...cells, missed ? 'MISSED' : '']);
        if (bytes >= 32 * MiB)
          policies = policies.filter((_, index) => index === 0 || seconds[index]! < HOPELESS * best);
      }
    }
  }
  console.log(formatTable(rows, 3));
  return { cases: rows.length - 1, misses };
}
