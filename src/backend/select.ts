import { hasCode } from '../core/errors.js';
import { warnOnce } from '../core/warning.js';
import type { Backend, DeviceInfo } from './backend.js';
import { cpuInfo, openCpuBackend } from './cpu/backend.js';
import { listCards, openCudaBackend } from './cuda/backend.js';
import { checkDeviceId } from './device-id.js';

/** The GPUs, or none and the reason. */
export function findGpus(): { gpus: DeviceInfo[]; reason?: string } {
  try {
    return { gpus: listCards() };
  } catch (error) {
    if (hasCode(error, 'NO_DEVICE')) return { gpus: [], reason: error.message };
    throw error;
  }
}

export function listDevices(): DeviceInfo[] {
  return [...findGpus().gpus, cpuInfo()];
}

function defaultId(): string {
  const fromEnvironment = process.env['PINLANE_DEVICE'];
  if (fromEnvironment) return fromEnvironment;
  const { reason } = findGpus();
  if (reason === undefined) return 'cuda';
  warnOnce('no GPU', `Running on the CPU. ${reason} Choose the device 'cpu' to silence this.`);
  return 'cpu';
}

export function openBackend(id: unknown): Backend {
  const [kind, ordinal = 0] = checkDeviceId(id ?? defaultId()).split(':');
  return kind === 'cpu' ? openCpuBackend() : openCudaBackend(Number(ordinal));
}
