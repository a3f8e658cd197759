import { setTimeout as sleep } from 'node:timers/promises';
import type { Command } from 'commander';
import { formatSize } from '../core/size.js';
import { LEDGER_LINES } from '../inspect/program/log-file.js';
import { describeExcess } from '../inspect/program/processes.js';
import { liveCards, type LiveCard, type LiveProcess } from '../inspect/program/top.js';
import { catchInterrupt } from './interrupt.js';
import { addCommand, type CommonFlags } from './options.js';
import { formatTable, printJson } from './output.js';

const REFRESH_MS = 1000;
const WIDEST_COMMAND = 24;
/** A screen of our own without a cursor, and back. */
const [ENTER_SCREEN, LEAVE_SCREEN] = ['\x1b[?1049h\x1b[?25l', '\x1b[?25h\x1b[?1049l'];
const [HOME, CLEAR_REST_OF_LINE, CLEAR_REST] = ['\x1b[H', '\x1b[K', '\x1b[J'];

const sizeCell = (bytes: number | null | undefined): string =>
  bytes === null || bytes === undefined ? '' : formatSize(bytes);

function rowOf({ pid, name, command, bytes, ledger, peak, budget }: LiveProcess): string[] {
  const words = command?.map((word) => word.replace(/^(\/.*\/|\w:\\.*\\)/, '')).join(' ') ?? name ?? '?';
  return [
    String(pid),
    words.slice(0, WIDEST_COMMAND),
    ...[bytes, peak, budget, ...LEDGER_LINES.map((line) => ledger?.[line])].map(sizeCell),
  ];
}

function formatCard({ id, name, total, free, processes }: LiveCard): string {
  const title = `${id} ${name}: ${free === null ? `${formatSize(total)}. NVML gives no answer, so other processes are not shown.` : `${formatSize(free)} free of ${formatSize(total)}`}`;
  const rows = [['pid', 'command', 'held', 'peak', 'budget', ...LEDGER_LINES], ...processes.map(rowOf)];
  const used = rows[0]!.map((_, column) => rows.slice(1).some((row) => !['', '0 B'].includes(row[column]!)));
  return `${title}\n${
    processes.length > 0
      ? formatTable(
          rows.map((row) => row.filter((_, column) => used[column])),
          2,
        )
      : 'No processes.'
  }`;
}

function formatCards(cards: readonly LiveCard[]): string {
  const unwatched = cards.some(({ processes }) => processes.some(({ ledger }) => !ledger));
  const unmeasured = cards.some(({ processes }) => processes.some(({ bytes }) => bytes === null));
  return [
    ...cards.map(formatCard),
    ...cards.flatMap(({ id, oversubscribed }) =>
      oversubscribed > 0 ? [describeExcess(id, oversubscribed, 'is')] : [],
    ),
    ...(unmeasured ? ['The system does not say what each process holds, so only the ledgers have figures.'] : []),
    ...(unwatched ? ['Start a program by pinlane run to see its ledger here.'] : []),
  ].join('\n\n');
}

async function showLive(first: LiveCard[]): Promise<void> {
  const { stdout } = process;
  using interrupt = catchInterrupt();
  stdout.write(ENTER_SCREEN);
  try {
    for (let cards = first; !interrupt.signal.aborted; cards = await liveCards()) {
      const lines = `${formatCards(cards)}\n\nCtrl-C ends this.`.split('\n').slice(0, stdout.rows || Infinity);
      stdout.write(
        HOME +
          lines.map((line) => line.slice(0, (stdout.columns || Infinity) - 1) + CLEAR_REST_OF_LINE).join('\n') +
          CLEAR_REST,
      );
      await sleep(REFRESH_MS, undefined, { signal: interrupt.signal }).catch(() => undefined);
    }
  } finally {
    stdout.write(LEAVE_SCREEN);
  }
}

async function run({ once, json }: CommonFlags & { once?: boolean }): Promise<void> {
  const cards = await liveCards();
  if (json) printJson({ cards });
  else if (once || !process.stdout.isTTY) console.log(formatCards(cards));
  else await showLive(cards);
}

export function addTopCommand(program: Command): void {
  addCommand(
    program,
    'top',
    'show each card, its processes and their ledgers, live',
    'pinlane top',
    'pinlane top --once',
  )
    .option('--once', 'print once and end, as it does when the output is no terminal')
    .action(run);
}
