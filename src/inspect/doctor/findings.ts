// Turns the facts of a machine into words, and says what to do about each that costs speed.
import type { HostFacts } from '../../backend/host-facts.js';
import type { CardProcess } from '../../backend/survey.js';
import { formatSize } from '../../core/size.js';
import { formatRate } from '../units.js';
import type { GpuFacts, MachineFacts, PinCap, ResultCheck } from './facts.js';

/** One line of the doctor's report. */
export interface Finding {
  /** `host`, `software`, or a device's id. */
  subject: string;
  topic: string;
  text: string;
  /** What to do, where this costs speed or a feature. */
  advice: string | null;
}

type Line = [topic: string, text: string, advice?: string | false];

/** Bytes a second on one lane, by PCIe generation from 1. */
const LANE_RATES = [0.25e9, 0.5e9, 0.985e9, 1.97e9, 3.94e9, 7.56e9];
const FEW_CORES = 4;

/** The advice that differs by system. */
const REMEDIES = {
  linux: {
    driver: 'Ubuntu: sudo ubuntu-drivers install  Debian: sudo apt install nvidia-driver',
    nvml: 'Debian: sudo apt install libnvidia-ml1  Docker: -e NVIDIA_DRIVER_CAPABILITIES=compute,utility',
    slowContext: 'Keep the driver loaded between programs. Run: sudo nvidia-smi -pm 1',
    corruptPeer: 'Turn off ACS in the firmware setup, or boot with iommu=pt.',
    pinCap: 'This system caps pinned memory.',
  },
  windows: {
    driver: "Get it with the NVIDIA app or from nvidia.com/drivers; Windows Update's may be older.",
    nvml: 'Install the driver again, which puts nvml.dll into System32.',
    slowContext: "In NVIDIA's Control Panel, set the power management mode to prefer maximum performance.",
    corruptPeer: 'Turn off ACS in the firmware setup.',
    pinCap: 'Windows lets all programs together pin about half of the memory.',
  },
};

const remediesFor = ({ system }: HostFacts): typeof REMEDIES.linux =>
  REMEDIES[system === 'win32' ? 'windows' : 'linux'];

function linuxLines({ hugePages, lockLimit, numaNodes }: HostFacts): Line[] {
  const limit =
    typeof lockLimit === 'number' ? `${formatSize(lockLimit)}, which does not bind NVIDIA's driver` : lockLimit;
  return [
    [
      'huge pages',
      hugePages ?? 'unknown',
      hugePages === 'never' &&
        'Pinning and first writes are slower without them. Run: echo madvise | sudo tee /sys/kernel/mm/transparent_hugepage/enabled',
    ],
    ['lock limit', limit ?? 'unknown'],
    ['NUMA nodes', String(numaNodes ?? 'unknown')],
  ];
}

function hostLines(host: HostFacts): Line[] {
  const { system, cores, total, free } = host;
  return [
    [
      'cores',
      String(cores),
      cores < FEW_CORES &&
        'Large copies of ordinary memory are shared among threads. Allow more cores, or on a GPU use allocHost.',
    ],
    ['memory', `${formatSize(free)} free of ${formatSize(total)}`],
    ...(system === 'win32' ? [] : linuxLines(host)),
  ];
}

function softwareLines({ host, driverVersion: version, libraries, gpus, failures }: MachineFacts): Line[] {
  // The libraries of CUDA 12 serve every card and driver that pinlane does, and those of CUDA 13 do not.
  const install = (pip: string, conda: string): string =>
    `Run: pip install ${pip}  or: conda install -c conda-forge ${conda} cuda-version=12`;
  const library = (topic: string, name: keyof typeof libraries, advice: string): Line => {
    const facts = libraries[name];
    if (facts.found) return [topic, facts.path];
    return gpus.length > 0
      ? [topic, `missing: ${facts.reason}`, advice]
      : [topic, 'missing, and of no use without a GPU'];
  };
  const driver: Line = libraries.cuda.found
    ? [
        'driver',
        libraries.cuda.path + (version ? `, for CUDA ${Math.floor(version / 1000)}.${(version % 1000) / 10}` : ''),
      ]
    : ['driver', 'missing', `With an NVIDIA card, install driver 525 or later. ${remediesFor(host).driver}`];
  const cpuServes = gpus.length === 0 ? ' Everything but your own CUDA kernels runs on the CPU.' : '';
  return [
    driver,
    ...failures.map((failure): Line => ['GPU', failure + cpuServes]),
    library('NVRTC', 'nvrtc', `Only your own CUDA C needs it. ${install('nvidia-cuda-nvrtc-cu12', 'cuda-nvrtc')}`),
    library(
      'CUPTI',
      'cupti',
      `It adds times on the device to the profile of another program. ${install('nvidia-cuda-cupti-cu12', 'cuda-cupti')}`,
    ),
    library(
      'NVML',
      'nvml',
      `It names other processes and reads the link, and comes with the driver. ${remediesFor(host).nvml}`,
    ),
  ];
}

function linkLines({ link, uploadRate }: GpuFacts): Line[] {
  const rate =
    uploadRate === null ? 'not measured: no memory could be pinned' : `${formatRate(uploadRate)} from pinned memory`;
  if (!link)
    return [
      ['link', 'unknown'],
      ['upload', rate],
    ];
  const { generation, width, maxGeneration, maxWidth } = link;
  const ceiling = (LANE_RATES[generation - 1] ?? 0) * width;
  const advice = [
    width < maxWidth && `Move the card to a slot with ${maxWidth} lanes of its own, without a riser.`,
    generation < maxGeneration && "Check the slot's generation in the firmware setup, and turn off PCIe power saving.",
  ];
  return [
    [
      'link',
      `PCIe ${generation} x${width} just after a copy; at most PCIe ${maxGeneration} x${maxWidth}`,
      advice.filter(Boolean).join(' '),
    ],
    [
      'upload',
      rate,
      uploadRate !== null &&
        uploadRate < ceiling / 2 &&
        `The link carries up to ${formatRate(ceiling)}. Look for other programs that copy, and run pinlane bench.`,
    ],
  ];
}

export function describeProcess({ pid, name, bytes }: CardProcess): string {
  return `${name ?? 'a process'} (pid ${pid}) ${bytes === null ? 'holds an unknown share' : formatSize(bytes)}`;
}

function numaLine({ numaNode }: GpuFacts, { numaNodes }: HostFacts): Line {
  return [
    'NUMA node',
    String(numaNode ?? 'unknown'),
    numaNode !== null &&
      (numaNodes ?? 1) > 1 &&
      `Copies from other nodes are slower. Run: numactl --cpunodebind=${numaNode} --membind=${numaNode} node SCRIPT`,
  ];
}

function driverModelLine({ driverModel }: GpuFacts): Line {
  if (driverModel !== 'WDDM') return ['driver model', driverModel ?? 'unknown'];
  return [
    'driver model',
    'WDDM: Windows pages a full card out to the host, and ends a kernel after 2 s',
    'Paging is silent and many times slower. Give jobs a --budget below the free memory, or in ' +
      "NVIDIA's Control Panel set CUDA - Sysmem Fallback Policy to Prefer No Sysmem Fallback.",
  ];
}

function gpuLines(gpu: GpuFacts, host: HostFacts): Line[] {
  const { total, free, context, copyEngines, processes, virtualMemory } = gpu;
  const peers = Object.entries(gpu.peers).map(([id, status]): Line => {
    if (status === 'works') return [`peer ${id}`, 'direct'];
    if (status === 'none')
      return [
        `peer ${id}`,
        'through the host',
        'Keep each array on one card, or join the cards by NVLink or one PCIe switch.',
      ];
    return [`peer ${id}`, 'through the host: direct copies deliver wrong bytes', remediesFor(host).corruptPeer];
  });
  return [
    ['card', `${gpu.name}, compute capability ${gpu.computeCapability}, at ${gpu.busId}`],
    [
      'memory',
      `${formatSize(free)} free of ${formatSize(total)}`,
      free < total / 2 && 'Close other programs on the card, or work goes in smaller pieces.',
    ],
    ['other processes', processes ? processes.map(describeProcess).join(', ') || 'none' : 'unknown'],
    [
      'context',
      `${formatSize(context.bytes)}, made in ${context.seconds.toFixed(2)} s`,
      context.seconds > 2 && remediesFor(host).slowContext,
    ],
    ...linkLines(gpu),
    [
      'copy engines',
      String(copyEngines),
      copyEngines < 2 && "Uploads and downloads take turns. To overlap them, give one { policy: 'kernel' }.",
    ],
    ['ordinary memory', `kernels ${gpu.addressesOrdinaryMemory ? 'can' : 'cannot'} address it`],
    [
      'virtual memory',
      virtualMemory ? 'blocks grow in place' : 'absent',
      !virtualMemory && 'Results larger than their inputs take new memory, even with consume. Try a newer driver.',
    ],
    host.system === 'win32' ? driverModelLine(gpu) : numaLine(gpu, host),
    ...peers,
  ];
}

function pinCapLine(cap: PinCap | null, host: HostFacts): Line {
  if (!cap)
    return [
      'pin cap',
      'not searched for',
      host.capsPinning && `${remediesFor(host).pinCap} Run: pinlane doctor --pin-cap`,
    ];
  if (cap.refusal === null)
    return ['pin cap', `none up to ${formatSize(cap.bytes)}; the search was bounded at ${formatSize(cap.bound)}`];
  return [
    'pin cap',
    `${formatSize(cap.bytes)}: ${cap.refusal}`,
    'Past it, copies are staged. Pin only what is copied often, and set pinnedBudget below the cap.',
  ];
}

function checkLine({ work, fault }: ResultCheck): Line {
  if (fault === null) return [`check of ${work}`, 'passed'];
  const remedy =
    work === 'watching'
      ? 'Do not rely on profile and run for other programs. See whether an antivirus program or a sandbox blocks them'
      : 'Do not trust its results. Update the driver';
  return [`check of ${work}`, `FAILED: ${fault}`, `${remedy}, and report this with pinlane doctor --check --json.`];
}

export function findingsOf(facts: MachineFacts): Finding[] {
  const { host, gpus, pinCap, checks } = facts;
  const about = (subject: string, lines: Line[]): Finding[] =>
    lines.map(([topic, text, advice]) => ({ subject, topic, text, advice: advice || null }));
  return [
    ...about('host', [
      ...hostLines(host),
      gpus.length > 0 ? pinCapLine(pinCap, host) : ['pin cap', 'nothing is pinned without a GPU'],
    ]),
    ...about('software', softwareLines(facts)),
    ...gpus.flatMap((gpu) => about(gpu.id, gpuLines(gpu, host))),
    ...checks.flatMap((check) => about(check.device, [checkLine(check)])),
  ];
}
