// Where the memory went: who held it at the peak, and what was never disposed.
import { UNASKED_FREES } from '../../core/trace.js';
import type { Log } from './log.js';
import type { Sources } from './sources.js';

/** The like arrays of one line. */
export interface ArrayGroup {
  /** The name, dtype and shape. */
  array: string;
  site: string;
  count: number;
  /** Of all of them. */
  bytes: number;
}

export interface DeviceMemory {
  device: string;
  /** The most that the device held after any call. */
  peak: number;
  /** The arrays at the moment when arrays took the most, largest first. */
  atPeak: ArrayGroup[];
  /** Left to the garbage collector, to `close()` or to the end of the process. */
  neverDisposed: ArrayGroup[];
}

const HELD_LINES = 4;

function heldAfter(log: Log, id: number): number {
  let held = 0;
  for (let line = 0; line < HELD_LINES; line++) held += log.line(id, line);
  return held;
}

/** The events of each device that has memory of its own. */
export function eventsByDevice(log: Log): Map<string, number[]> {
  const devices = new Map<string, number[]>();
  for (let id = 0; id < log.count; id++) {
    const device = log.text(id, 'device');
    if (!devices.has(device)) devices.set(device, []);
    devices.get(device)!.push(id);
  }
  devices.delete('host');
  return devices;
}

function groupArrays(log: Log, sources: Sources, allocations: number[]): ArrayGroup[] {
  const groups = new Map<string, ArrayGroup>();
  for (const id of allocations) {
    const key = `${log.value(id, 'site')} ${log.value(id, 'array')}`;
    const group = groups.get(key) ?? {
      array: log.text(id, 'array'),
      site: sources.name(log.text(id, 'site')),
      count: 0,
      bytes: 0,
    };
    groups.set(key, group);
    group.count++;
    group.bytes += log.value(id, 'bytes');
  }
  return [...groups.values()].sort((a, b) => b.bytes - a.bytes);
}

export function summarizeMemory(log: Log, sources: Sources): DeviceMemory[] {
  const endedBy = new Float64Array(log.count).fill(Infinity);
  for (let id = 0; id < log.count; id++) {
    const ends = log.kind(id) === 'allocate' || log.kind(id) === 'free';
    if (ends && log.value(id, 'subject') >= 0) endedBy[log.value(id, 'subject')] = id;
  }
  const unasked: string[] = Object.values(UNASKED_FREES);
  // A log that stops early cannot tell what was disposed later.
  const complete = log.closed && log.dropped === 0;
  const neverDisposed = (id: number): boolean =>
    endedBy[id] === Infinity ? complete : unasked.includes(log.text(endedBy[id]!, 'reason'));
  return [...eventsByDevice(log)].map(([device, ids]) => {
    const allocations = ids.filter((id) => log.kind(id) === 'allocate');
    const fullest = ids.reduce((best, id) => (log.line(id, 0) > log.line(best, 0) ? id : best));
    return {
      device,
      peak: ids.reduce((peak, id) => Math.max(peak, heldAfter(log, id)), 0),
      atPeak: groupArrays(
        log,
        sources,
        allocations.filter((id) => id <= fullest && endedBy[id]! > fullest),
      ),
      neverDisposed: groupArrays(log, sources, allocations.filter(neverDisposed)),
    };
  });
}
