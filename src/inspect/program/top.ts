// Each card as it is now: its processes, and the ledgers of those that pinlane watches.
import { cardOccupancy } from '../../backend/occupancy.js';
import type { CardProcess } from '../../backend/survey.js';
import { KiB } from '../../core/size.js';
import { liveLogs } from './launch-folder.js';
import { ProcessLog } from './log-file.js';
import { ledgerOf, type ProgramLedger } from './processes.js';

export interface LiveProcess extends CardProcess {
  /** These are null unless it runs under `run` or `profile`, as this user. */
  command: string[] | null;
  ledger: ProgramLedger | null;
  peak: number | null;
  budget: number | null;
}

export interface LiveCard {
  id: string;
  name: string;
  total: number;
  /** Null without NVML, and then `processes` has only those that pinlane watches. */
  free: number | null;
  /** By how much its processes want more than it has, as far as those know that pinlane watches. Only Windows lets them. */
  oversubscribed: number;
  processes: LiveProcess[];
}

/** The ledgers and the command lie within this. */
const HEAD_OF_A_LOG = 32 * KiB;

export async function liveCards(): Promise<LiveCard[]> {
  const cards = cardOccupancy();
  // A process may end, and its log go, at any moment.
  const reading = [...liveLogs()].map(async ([pid, path]) => ({
    pid,
    log: await ProcessLog.read(path, HEAD_OF_A_LOG).catch(() => undefined),
  }));
  const watched = await Promise.all(reading);
  return cards.map(({ busId, processes, ...card }) => {
    const others = new Map(
      processes.map((each) => [each.pid, { ...each, command: null, ledger: null, peak: null, budget: null }]),
    );
    const ours = watched.flatMap(({ pid, log }): LiveProcess[] => {
      const logged = log?.cards.find((each) => each.busId === busId);
      if (!log || !logged) return [];
      const ledger = ledgerOf(logged.at.now);
      // In a container the driver knows the process by another id.
      const driverPid = logged.figure === 'paged' ? pid : logged.driverPid;
      const bytes = others.get(driverPid)?.bytes ?? ledger.held;
      others.delete(driverPid);
      return [
        {
          pid,
          name: log.command[0]!,
          bytes,
          command: log.command,
          ledger,
          peak: ledgerOf(logged.at.peak).held,
          budget: log.budget,
        },
      ];
    });
    const excesses = watched.map(({ log }) => log?.cards.find((each) => each.busId === busId)?.excess.now ?? 0);
    return {
      ...card,
      oversubscribed: Math.max(0, ...excesses),
      processes: [...ours, ...others.values()].sort((a, b) => (b.bytes ?? 0) - (a.bytes ?? 0)),
    };
  });
}
