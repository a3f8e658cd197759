// The fields of every result of the release 0.1.0, as example values. A result may have more, and never fewer.
import assert from 'node:assert/strict';

class Either {
  constructor(
    readonly example: unknown,
    readonly allows: (actual: unknown) => boolean,
  ) {}
}

const orNull = <T>(example: T) => new Either(example, (actual) => actual === null) as T | null;
const orUndefined = <T>(example: T) => new Either(example, (actual) => actual === undefined) as T | undefined;
const orEmpty = <T>(example: T[]) =>
  new Either(example, (actual) => Array.isArray(actual) && actual.length === 0) as unknown as T[];
const orText = <T>(example: T) => new Either(example, (actual) => typeof actual === 'string') as T | string;

/** The compiler checks that `actual` is declared with the example's fields, and running it checks that it has them. */
export function assertFields<T>(example: T, actual: NoInfer<T>, path = 'result'): void {
  if (example instanceof Either) {
    if (!example.allows(actual)) assertFields(example.example, actual, path);
  } else if (Array.isArray(example)) {
    assert.ok(Array.isArray(actual) && actual.length > 0, `${path} is not a list with something in it`);
    for (const [index, item] of actual.entries()) assertFields(example[0], item, `${path}[${index}]`);
  } else {
    assert.equal(actual === null ? 'null' : typeof actual, typeof example, path);
    if (typeof example !== 'object') return;
    for (const key in example) assertFields<unknown>(example[key], actual[key], `${path}.${key}`);
  }
}

export const DEVICE = { id: '', name: '', total: 0 };
export const ARRAY = { name: orUndefined(''), shape: [0], dtype: '', bytes: 0 };
export const ROUTE = { policy: '', reason: '' };
export const PIN = { pinned: true, reason: orUndefined('') };

export const LEDGER = {
  ...{ total: 0, free: 0, held: 0, live: 0, cached: 0, plans: 0, workspace: 0, context: 0, other: 0 },
  ...{ available: 0, largest: 0, peak: 0, budget: orNull(0), pinned: 0 },
};

const TRAFFIC = { requestBytes: 0, direct: true };
export const FILE_PASS = { method: '', pieces: [0], pieceBytes: 0, reads: TRAFFIC, writes: TRAFFIC, seconds: 0 };
export const FFT_FILE = {
  ...{ input: '', output: '', device: '', transform: '', axes: [0], shape: [0], dtype: '', paths: [''], seconds: 0 },
  ...{ passes: [FILE_PASS], memory: LEDGER, devices: [{ id: '', memory: LEDGER }] },
};

export const TAKE_STATUS = {
  ...{ frames: 0, dropped: 0, waits: 0, bytes: 0, seconds: 0, ratio: 0, buffered: 0, buffer: 0 },
  ...{ io: '', textures: orNull('') },
};
export const RECORDING = {
  ...{ width: 0, height: 0, alpha: true, fps: orNull(0), frames: 0, seconds: 0 },
  audio: orNull({ rate: 0, channels: 0, samples: 0 }),
};
export const VERIFICATION = {
  ...RECORDING,
  ...{ ok: true, problems: orEmpty(['']), damagedFrames: 0, closed: true, indexed: true, cutBytes: 0, bytes: 0 },
};
export const REPAIR = { ...RECORDING, bytes: 0, lostBytes: 0 };
export const RECORDED_FILE = { path: '', width: 0, height: 0, start: 0, frames: 0, seconds: 0, bytes: 0 };
export const PROGRAM_RECORDING = {
  ...{ files: [RECORDED_FILE], frames: 0, dropped: 0, path: '', reason: orNull(''), ended: '' },
  exit: orNull({ status: orNull(0), signal: orNull('') }),
};

export const PROCESS = { pid: 0, name: orNull(''), bytes: orNull(0) };
export const PIN_CAP = { bytes: 0, bound: 0, refusal: orNull('') };
export const GPU = {
  ...{ ...DEVICE, free: 0, busId: '', computeCapability: '', copyEngines: 0, numaNode: orNull(0) },
  ...{ addressesOrdinaryMemory: true, virtualMemory: true, uploadRate: orNull(0), peers: {} },
  link: orNull({ generation: 0, width: 0, maxGeneration: 0, maxWidth: 0 }),
  context: { bytes: 0, seconds: 0 },
  processes: orNull(orEmpty([PROCESS])),
};
const LIBRARY = { found: true };
export const DOCTOR = {
  host: {
    ...{ cores: 0, total: 0, free: 0, capsPinning: true },
    ...{ hugePages: orNull(''), lockLimit: orNull(orText(0)), numaNodes: orNull(0) },
  },
  driverVersion: orNull(0),
  libraries: { cuda: LIBRARY, nvml: LIBRARY, cufft: LIBRARY, nvrtc: LIBRARY },
  gpus: orEmpty([GPU]),
  failures: orEmpty(['']),
  pinCap: orNull(PIN_CAP),
  findings: [{ subject: '', topic: '', text: '', advice: orNull('') }],
};

const CONDITION = { memory: '', policy: '' };
const COMPARISON = { way: '', bytes: 0, ratio: orNull(0), low: orNull(0), high: orNull(0), pairs: 0, verdict: '' };
export const BENCH = {
  ...{ device: '', name: '', seconds: 0, allocations: 0, comparisons: 0, skipped: orEmpty(['']) },
  questions: [{ id: '', title: '', subject: CONDITION, baseline: CONDITION, answer: '', comparisons: [COMPARISON] }],
  // A busy machine may take no sample within a short time limit.
  speeds: orEmpty([{ ...CONDITION, way: '', bytes: 0, seconds: 0, rate: 0 }]),
};

const ARRAY_GROUP = { array: '', site: '', count: 0, bytes: 0 };
const CALL = {
  ...{ kind: '', call: '', device: '', site: '', code: '', policy: '', reason: '', stream: '' },
  ...{ count: 0, bytes: 0, inCall: 0, inQueue: 0, onDevice: 0, deferred: 0 },
};
export const PROFILE = {
  ...{ script: '', status: 0, signal: orNull(''), events: 0, calls: [CALL], caveats: orEmpty(['']) },
  clock: { wall: 0, busy: 0, idle: 0, work: 0, overlap: 0, longestIdle: { seconds: 0, before: '' } },
  memory: [{ device: '', peak: 0, atPeak: [ARRAY_GROUP], neverDisposed: [ARRAY_GROUP] }],
  advice: [{ topic: '', site: '', text: '' }],
};
