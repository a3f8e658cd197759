import { randomFillSync } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { MiB } from '../../core/size.js';
import type { CopyOptions } from '../../device/copy-options.js';
import { copy } from '../../device/copy.js';
import type { Device } from '../../device/device.js';

export const CHECKED_BYTES = 16 * MiB;

/** Sends random words to the device and back with each policy, and says which changed them, if one did. */
export async function faultInCopies(
  device: Device,
  policies: readonly NonNullable<CopyOptions['policy']>[],
): Promise<string | undefined> {
  const words = CHECKED_BYTES / 4;
  using onDevice = device.empty(words, 'uint32');
  using pinned = device.allocHost(words, 'uint32');
  const hosts = [new Uint32Array(words), pinned.data];
  for (const policy of policies) {
    // Kernels reach only pinned memory, and only the other kind is staged.
    for (const host of hosts.filter((_, isPinned) => policy !== (isPinned ? 'staged' : 'kernel'))) {
      const sent = randomFillSync(new Uint32Array(words));
      host.set(sent);
      await copy(onDevice, host, { policy });
      await copy(host.fill(0), onDevice, { policy });
      if (!isDeepStrictEqual(host, sent)) return `a copy with the policy '${policy}' came back changed`;
    }
  }
  return undefined;
}
