import { cpus } from 'node:os';
import { unsupported } from '../../core/errors.js';
import type { Backend, DeviceInfo } from '../backend.js';
import { ENDED, type Queue } from '../fence.js';
import { hostMemory } from '../os.js';
import { copyOnAllCores, zeroOnAllCores } from './bytes.js';
import { planCpuFft } from './fft/planner.js';
import { cpuKernelPlanner } from './generated/planner.js';
import { CpuMemory } from './memory.js';
import { holdThreads } from './parallel.js';
import { planCpuEncoder } from './utvideo/encoder.js';

/** The CPU computes on the calling thread, so its queue is always empty. */
const immediateQueue: Queue = {
  submit(blockers, work) {
    for (const blocker of blockers) blocker.wait();
    work();
    return ENDED;
  },
  drain: () => undefined,
};

let cpuName: string | undefined;

export function cpuInfo(): DeviceInfo {
  cpuName ??= cpus()[0]?.model.trim() || 'CPU';
  return { id: 'cpu', name: cpuName, total: hostMemory().total };
}

export function openCpuBackend(): Backend {
  const memory = new CpuMemory();
  return {
    kind: 'cpu',
    info: cpuInfo(),
    memory,
    compute: immediateQueue,
    link: undefined,
    importer: undefined,
    zero: zeroOnAllCores,
    copy: copyOnAllCores,
    planKernel: cpuKernelPlanner(memory),
    planTransform: () => undefined,
    planFft: planCpuFft,
    planFir: () => undefined,
    planEncoder: planCpuEncoder,
    compileKernel() {
      throw unsupported("CUDA kernels need a GPU, and this device is the CPU. Open 'cuda', or use add, mul and fft.");
    },
    close: holdThreads(),
  };
}
