/* eslint-disable prefer-rest-params -- Extra arguments are refused, and a rest parameter would declare them. */
import { checkArgumentCount, checkOptions, show } from '../core/arguments.js';
import type { TypedArray } from '../core/dtype.js';
import { invalidArgument } from '../core/errors.js';
import type { HostArray } from '../core/host-array.js';
import { formatShape, sameShape } from '../core/shape.js';
import type { Route } from '../transfer/policy.js';
import { hostEnd, offsetEnd, type CopyEnd } from '../transfer/port.js';
import { routeOf, type Copy } from '../transfer/route.js';
import { transfer, type CopyResult } from '../transfer/transfer.js';
import { withOwedTurn } from './collector.js';
import { checkCopyOptions, type CopyOptions } from './copy-options.js';
import { DeviceArray, liveArray } from './device-array.js';
import { engineOf, type ArrayOptions, type Device } from './device.js';
import { createTarget } from './download.js';
import { checkDestination, checkHost } from './host-memory.js';
import { deviceEnd } from './opened.js';

/** Either side of a copy. */
export type Memory = DeviceArray | HostArray | TypedArray;

function sideOf(call: string, memory: Memory): { end: CopyEnd; bytes: number } {
  if (memory instanceof DeviceArray) return { end: deviceEnd(call, liveArray(call, memory)), bytes: memory.byteLength };
  const { data } = checkHost(call, memory);
  return { end: hostEnd(data), bytes: data.byteLength };
}

function checkCopy(call: string, target: Memory, source: Memory, options: CopyOptions): Copy {
  checkOptions(call, options, ['policy', 'signal']);
  const [to, from] = [sideOf(call, target), sideOf(call, source)];
  if (to.bytes === from.bytes) return { target: to.end, source: from.end, bytes: to.bytes };
  throw invalidArgument(
    `${call} needs sides of equal size: the target has ${to.bytes} bytes and the source ${from.bytes}. ` +
      'Cut the larger one with slice() or subarray().',
  );
}

/** The path that `copy` would take, and why, without copying. */
export function explain(target: Memory, source: Memory, options: CopyOptions = {}): Route {
  checkArgumentCount('explain', arguments, 3);
  return routeOf(checkCopy('explain', target, source, options), checkCopyOptions(options).policy);
}

/** Copies bytes between host and device memory in any combination, after the queued work that the data needs. */
export async function copy(target: Memory, source: Memory, options: CopyOptions = {}): Promise<CopyResult> {
  checkArgumentCount('copy', arguments, 3);
  const checked = checkCopy('copy', target, source, options);
  const { policy, signal } = checkCopyOptions(options);
  return withOwedTurn(transfer(checked, policy, signal));
}

/** Runs all copies at once. When one fails, it still waits for the rest, so that nothing is written afterwards. */
async function copyAll(copies: Copy[], options: CopyOptions): Promise<void> {
  const { policy, signal } = checkCopyOptions(options);
  for (const each of copies) routeOf(each, policy);
  const outcomes = await withOwedTurn(Promise.allSettled(copies.map((each) => transfer(each, policy, signal))));
  for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason;
}

function checkList(call: string, what: string, list: unknown): void {
  if (!Array.isArray(list) || list.length === 0)
    throw invalidArgument(`${call} takes a list of one or more ${what}, not ${show(list)}.`);
}

/** Each part with its own stretch of one host array. */
function pairUp(
  host: HostArray,
  parts: readonly DeviceArray[],
  call: string,
): { onHost: CopyEnd; onDevice: CopyEnd; bytes: number }[] {
  const whole = hostEnd(host.data);
  let offset = 0;
  return parts.map((part) => {
    const onHost = offsetEnd(whole, offset);
    offset += part.byteLength;
    return { onHost, onDevice: deviceEnd(call, liveArray(call, part)), bytes: part.byteLength };
  });
}

/** Splits the first axis over the devices as `numpy.array_split` does, and uploads to all of them at once. */
export async function scatter(
  source: HostArray | TypedArray,
  devices: readonly Device[],
  options: ArrayOptions & CopyOptions = {},
): Promise<DeviceArray[]> {
  checkArgumentCount('scatter', arguments, 3);
  checkOptions('scatter', options, ['name', 'policy', 'signal']);
  const host = checkHost('scatter', source);
  checkList('scatter', 'devices', devices);
  for (const device of devices) engineOf('scatter', device);
  const [rows, ...rest] = host.shape;
  if (rows === undefined) throw invalidArgument('A scalar has no axis to split. Give it the shape [1].');
  const parts: DeviceArray[] = [];
  try {
    for (const [index, device] of devices.entries()) {
      const share = Math.floor(rows / devices.length) + Number(index < rows % devices.length);
      parts.push(device.empty([share, ...rest], host.dtype, { name: options.name }));
    }
    const pairs = pairUp(host, parts, 'scatter');
    await copyAll(
      pairs.map(({ onHost, onDevice, bytes }) => ({ target: onDevice, source: onHost, bytes })),
      options,
    );
    return parts;
  } catch (error) {
    for (const part of parts) part.dispose();
    throw error;
  }
}

/** Joins the parts along the first axis. All download at once, each straight into its place in one host array. */
export async function gather(
  parts: readonly DeviceArray[],
  into?: HostArray | TypedArray,
  options: CopyOptions = {},
): Promise<HostArray> {
  checkArgumentCount('gather', arguments, 3);
  checkOptions('gather', options, ['policy', 'signal']);
  checkList('gather', 'arrays', parts);
  const views = parts.map((part) => liveArray('gather', part).view);
  const { dtype, shape: first } = views[0]!;
  const rest = first.slice(1);
  if (
    views.some(({ shape, ...view }) => shape.length === 0 || view.dtype !== dtype || !sameShape(shape.slice(1), rest))
  ) {
    const given = views.map((view) => `${view.dtype} ${formatShape(view.shape)}`).join(', ');
    throw invalidArgument(`gather needs parts of one dtype that differ in their first axis only, not ${given}.`);
  }
  const shape = [views.reduce((rows, view) => rows + view.shape[0]!, 0), ...rest];
  const host = into === undefined ? createTarget(shape, dtype) : checkDestination('gather', into, shape, dtype);
  const pairs = pairUp(host, parts, 'gather');
  await copyAll(
    pairs.map(({ onHost, onDevice, bytes }) => ({ target: onHost, source: onDevice, bytes })),
    options,
  );
  return host;
}
