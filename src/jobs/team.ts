// The devices of a job, and what they allow it.
import { checkDeviceId } from '../backend/device-id.js';
import { show } from '../core/arguments.js';
import { hasCode, invalidArgument, PinlaneError, unsupported } from '../core/errors.js';
import { formatSize, KiB, MiB, parseSize, type Size } from '../core/size.js';
import { Device, devices as listDevices, engineOf, open } from '../device/device.js';
import type { Engine } from '../device/engine.js';
import type { Limits } from './cost.js';
import { roomNeeded } from './plan.js';
import type { AxisTransform } from './sweep.js';

export type DeviceChoice = string | Device | readonly (string | Device)[];

/** The CPU's memory is the host's, so without a budget a job takes more than this only for a line that needs it. */
const MODEST_CPU_BYTES = 512 * MiB;
/** Without a budget, some of a card is left to the driver and to other programs. */
const CARD_SHARE = 0.9;
/** What an operation asks for last, and enough values to fill that. */
const LEAST_SCRATCH_BYTES = 4 * KiB;
const AMPLE_VALUES = 2 ** 14;
/** A plan rests on estimates, and other programs take memory too, so a job that runs out starts again with less. */
const ROOM_SHARES = [1, 1 / 2, 1 / 4];

/** How a job is fitted to the devices. */
export interface Planner<Plan> {
  /** Nothing where no plan fits. */
  readonly plan: (limits: Limits) => Plan | undefined;
  /** For the error: what is transformed, such as `lines of 1009 values`, and how to need less. */
  readonly subject: string;
  readonly advice: string;
}

export interface Team extends AsyncDisposable {
  readonly devices: readonly Device[];
  readonly budget: number | undefined;
}

/** Checks text such as `cuda:0,cuda:1` or `all`. */
export function checkDeviceList(text: string): string[] {
  return text === 'all' ? [text] : text.split(',').map((id) => checkDeviceId(id.trim()));
}

async function membersOf(choice: unknown): Promise<(string | Device | undefined)[]> {
  if (choice === undefined || choice instanceof Device) return [choice];
  if (Array.isArray(choice) && choice.length > 0) return (await Promise.all(choice.map(membersOf))).flat();
  if (typeof choice !== 'string') {
    throw invalidArgument(
      `device is an id such as 'cuda:0', an open device, a list of them or 'all', not ${show(choice)}.`,
    );
  }
  if (choice !== 'all') return checkDeviceList(choice);
  const gpus = (await listDevices()).map(({ id }) => id).filter((id) => id !== 'cpu');
  return gpus.length > 0 ? gpus : [undefined];
}

/** Devices that are named are opened here and closed with the team. Open ones stay the caller's. */
export async function openTeam(choice: DeviceChoice | undefined, size: Size | null | undefined): Promise<Team> {
  const budget = size === undefined || size === null ? undefined : parseSize('budget', size);
  const devices = new Set<Device>();
  const own: Device[] = [];
  const close = async (): Promise<void> => {
    await Promise.all(own.map((device) => device.close()));
  };
  try {
    for (const member of await membersOf(choice)) {
      if (!(member instanceof Device)) own.push(await open(member, { budget }));
      devices.add(member instanceof Device ? member : own.at(-1)!);
    }
  } catch (error) {
    await close();
    throw error;
  }
  return { devices: [...devices], budget, [Symbol.asyncDispose]: close };
}

function planBytesOn({ backend, pool }: Engine, transform: AxisTransform): number {
  const { kind, precision, n, sourceDType, sourceLength } = transform;
  try {
    const recipes = [1, 2].map((inner) =>
      backend.planFft(
        { kind, precision, n, outer: Math.ceil(AMPLE_VALUES / n), inner, sourceDType, sourceLength },
        LEAST_SCRATCH_BYTES,
      ),
    );
    return Math.max(
      ...recipes.map(({ held, borrowedBytes }) => held.plans + held.workspace + pool.blockSize(borrowedBytes)),
    );
  } catch (error) {
    if (hasCode(error, 'UNSUPPORTED', 'OUT_OF_MEMORY')) return Infinity;
    throw error;
  }
}

function limitsOf({ devices, budget }: Team): Limits & { isBudgeted: boolean } {
  const engines = devices.map((device) => engineOf('fftFile', device));
  const reports = devices.map((device) => device.memory());
  const rooms = reports.map((report) => report.available * (report.budget === null ? CARD_SHARE : 1));
  const known = new Map<string, number>();
  return {
    room: Math.min(budget ?? Infinity, ...rooms),
    isBudgeted: budget !== undefined || reports.every((report) => report.budget !== null),
    blockSize: (bytes) => Math.max(...engines.map(({ pool }) => pool.blockSize(bytes))),
    planBytes(transform) {
      const key = `${transform.kind} ${transform.n} ${transform.sourceDType} ${transform.sourceLength}`;
      if (!known.has(key)) known.set(key, Math.max(...engines.map((engine) => planBytesOn(engine, transform))));
      return known.get(key)!;
    },
  };
}

function noRoom({ plan, subject, advice }: Planner<unknown>, limits: Limits, where: string): PinlaneError {
  const needed = roomNeeded((room) => plan({ ...limits, room }) !== undefined);
  if (needed === undefined) return unsupported(`The ${subject} are too long for ${where}. ${advice}`);
  return new PinlaneError(
    'OUT_OF_MEMORY',
    `Transforming ${subject} needs a budget of ${formatSize(needed)} on ${where}, and ` +
      `${formatSize(Math.floor(limits.room))} is available. Raise the budget, or use a device with more memory.` +
      (needed > MiB ? ` ${advice}` : ''),
  );
}

/** The best plan that every device has room for, within `share` of that room. */
function planFor<Plan>(team: Team, planner: Planner<Plan>, share: number): Plan | undefined {
  const limits = limitsOf(team);
  const cpus = limits.isBudgeted ? 0 : team.devices.filter(({ id }) => id === 'cpu').length;
  const room = limits.room * share;
  for (let modest = MODEST_CPU_BYTES / cpus; ; modest *= 2) {
    const plan = planner.plan({ ...limits, room: Math.min(room, modest) });
    if (plan || (modest >= room && share < 1)) return plan;
    if (modest >= room) throw noRoom(planner, limits, team.devices.map(({ id }) => id).join(', '));
  }
}

/** Runs the best plan, and smaller ones if memory runs out. */
export async function runWithinRoom<Plan, Result>(
  team: Team,
  planner: Planner<Plan>,
  run: (plan: Plan) => Promise<Result>,
): Promise<Result> {
  let failure: unknown;
  for (const share of ROOM_SHARES) {
    const plan = planFor(team, planner, share);
    if (!plan) break;
    try {
      return await run(plan);
    } catch (error) {
      if (!hasCode(error, 'OUT_OF_MEMORY')) throw error;
      failure ??= error;
    }
  }
  throw failure;
}
