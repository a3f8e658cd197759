// Both ends of `pinlane control`: a line with an action goes in, and a line of JSON comes back once it is done.
import { connect, type Socket } from 'node:net';
import { text } from 'node:stream/consumers';
import { invalidArgument, PinlaneError } from '../../core/errors.js';
import { ACTIONS, type Action, type TakeControls, type TakeState } from './controls.js';
import { controlAddresses, WHO_CAN_CONTROL } from './site.js';

export interface RecorderReport {
  /** The ids of the recorder's process and of the program's. */
  pid: number;
  programPid: number;
  output: string;
  state: TakeState;
  frames: number;
  /** The files that are finished. */
  files: string[];
}

const ANSWER_MS = 10_000;

export function answerControl(socket: Socket, controls: TakeControls, report: () => RecorderReport): void {
  socket.once('data', (line) => {
    const action = ACTIONS.find((name) => name === line.toString().trim());
    void Promise.resolve(action && controls[action]()).then(() => socket.end(JSON.stringify(report())));
  });
}

/** Nothing when no recorder answers there. */
async function ask(address: string, action?: Action): Promise<RecorderReport | undefined> {
  const socket = connect({ path: address, signal: action ? undefined : AbortSignal.timeout(ANSWER_MS) });
  socket.write(`${action ?? 'report'}\n`);
  try {
    return JSON.parse(await text(socket)) as RecorderReport;
  } catch {
    return undefined;
  }
}

/** `pid` is the recorder's or the program's, and is needed only when this user has several recorders. */
export async function controlRecorder(action: Action, pid?: number): Promise<RecorderReport> {
  const asked = (await controlAddresses()).map(async (address) => ({ address, report: await ask(address) }));
  const all = (await Promise.all(asked)).flatMap(({ address, report }) => (report ? { address, ...report } : []));
  const meant = all.filter((each) => pid === undefined || each.pid === pid || each.programPid === pid);
  if (all.length === 0) throw invalidArgument(`No program is being recorded. ${WHO_CAN_CONTROL}`);
  if (meant.length !== 1) {
    const trouble = meant.length > 0 ? 'Several programs are being recorded' : `Process ${pid!} is no recorder`;
    const choice = all.map(({ programPid, output }) => `${programPid} (${output})`).join(', ');
    throw invalidArgument(`${trouble}. Give one of these process ids: ${choice}.`);
  }
  const report = await ask(meant[0]!.address, action);
  if (report) return report;
  throw new PinlaneError('IO', `The recorder of ${meant[0]!.output} ended before it answered. See what it printed.`);
}
