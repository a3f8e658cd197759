import { hostFacts } from '../../backend/host-facts.js';
import { checkDeviceId } from '../../backend/device-id.js';
import { findGpus } from '../../backend/select.js';
import { cardFacts, driverVersion, libraryFacts, otherProcesses } from '../../backend/survey.js';
import { checkBoolean, checkOptions } from '../../core/arguments.js';
import { PinlaneError } from '../../core/errors.js';
import { GiB, MiB, parseSize, type Size } from '../../core/size.js';
import { copy } from '../../device/copy.js';
import { engineOf, open, type Device } from '../../device/device.js';
import type { GpuFacts, MachineFacts } from './facts.js';
import { findingsOf, type Finding } from './findings.js';
import { findPinCap } from './pin-cap.js';
import { recordingFindings, type RecordingForecast } from './recording-forecast.js';
import type { PlannedTake } from './recording-trial.js';

export interface DoctorOptions {
  /** Examine only this device. By default, every GPU. */
  device?: string;
  /** Search for the pin cap up to this size (`true`: 16 GiB), and never past half of the host's free memory. */
  pinCap?: boolean | Size;
  /** Also copy, transform, record and watch a program on each GPU, or without one on the CPU, and check the results. */
  check?: boolean;
  /** Also measure whether such a take holds on `device`, or on the one that `open()` gives, and for how long. */
  record?: PlannedTake;
}

/** The facts of this machine, and the same in words. */
export interface DoctorReport extends MachineFacts {
  findings: Finding[];
  /** Null unless `record` was given. */
  recording: RecordingForecast | null;
}

const DEFAULT_PIN_BOUND = 16 * GiB;
const PROBE_BYTES = 32 * MiB;
const PROBE_COPIES = 8;

/** It also wakes the link, which idles at a lower generation. */
async function measureUpload(device: Device): Promise<number | null> {
  using source = device.allocHost(PROBE_BYTES, 'uint8');
  if (!source.pinned) return null;
  using target = device.empty(PROBE_BYTES, 'uint8');
  let best = Infinity;
  for (let round = 0; round < PROBE_COPIES; round++) best = Math.min(best, (await copy(target, source)).seconds);
  return PROBE_BYTES / best;
}

async function examine(id: string, opened: Device[]): Promise<GpuFacts> {
  const startedAt = performance.now();
  const device = await open(id);
  const seconds = (performance.now() - startedAt) / 1000;
  try {
    const link = engineOf('doctor', device).backend.link!;
    const { total, free, context } = device.memory();
    const uploadRate = await measureUpload(device);
    const card = { ...cardFacts(link), uploadRate, peers: {}, processes: otherProcesses(link) };
    await device.trim();
    opened.push(device);
    return { id: device.id, name: device.name, total, free, context: { bytes: context, seconds }, ...card };
  } catch (error) {
    await device.close();
    throw error;
  }
}

/** What this machine can do, and what to do about each thing that costs speed. */
export async function doctor(options: DoctorOptions = {}): Promise<DoctorReport> {
  checkOptions('doctor', options, ['device', 'pinCap', 'check', 'record']);
  const { device, pinCap = false, check = false, record } = options;
  checkBoolean('check', check);
  const bound = pinCap === false ? null : pinCap === true ? DEFAULT_PIN_BOUND : parseSize('pinCap', pinCap);
  const recording =
    record === undefined ? null : await (await import('./recording-trial.js')).tryRecording(record, device);
  const { gpus: present, reason } = findGpus();
  const ids = device === undefined ? present.map(({ id }) => id) : [checkDeviceId(device)].filter((id) => id !== 'cpu');
  const version = driverVersion();
  const facts: MachineFacts = {
    host: hostFacts(),
    driverVersion: version,
    libraries: {
      cuda: libraryFacts('cuda', version),
      nvml: libraryFacts('nvml', version),
      // No transform uses cuFFT, but programs may read this field.
      cufft: libraryFacts('cufft', version),
      nvrtc: libraryFacts('nvrtc', version),
      cupti: libraryFacts('cupti', version),
    },
    gpus: [],
    failures: reason === undefined ? [] : [reason],
    pinCap: null,
    checks: [],
  };
  const opened: Device[] = [];
  try {
    for (const id of ids) {
      try {
        facts.gpus.push(await examine(id, opened));
      } catch (error) {
        // A card that cannot be used is a finding, unless it is the one that was asked for.
        if (!(error instanceof PinlaneError) || device !== undefined) throw error;
        facts.failures.push(`${id}: ${error.message}`);
      }
    }
    const engines = opened.map((each) => engineOf('doctor', each));
    for (const [index, { backend: target }] of engines.entries()) {
      for (const { backend: source } of engines) {
        if (source !== target) facts.gpus[index]!.peers[source.info.id] = target.link!.peerStatus(source.link!);
      }
    }
    if (bound !== null && engines[0]) facts.pinCap = await findPinCap(engines[0].port.pinned, bound);
  } finally {
    await Promise.all(opened.map((each) => each.close()));
  }
  if (check) facts.checks = await (await import('./checks.js')).checkResults(ids.length > 0 ? ids : ['cpu']);
  return { ...facts, recording, findings: [...findingsOf(facts), ...(recording ? recordingFindings(recording) : [])] };
}
