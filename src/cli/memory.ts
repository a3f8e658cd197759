import type { Command } from 'commander';
import { findGpus } from '../backend/select.js';
import { otherProcesses, type CardProcess } from '../backend/survey.js';
import { engineOf, open } from '../device/device.js';
import { describeProcess } from '../inspect/doctor/findings.js';
import type { MemoryReport } from '../memory/ledger.js';
import { addCommand, deviceOption, type CommonFlags } from './options.js';
import { formatTable, ledgerCells, printJson } from './output.js';

const FIELDS = ['total', 'free', 'context', 'other', 'largest'] as const;

interface Holdings {
  id: string;
  name: string;
  memory: MemoryReport;
  /** Null on the CPU, and without NVML. */
  processes: CardProcess[] | null;
}

async function inspect(id: string | undefined): Promise<Holdings> {
  await using device = await open(id);
  const { link } = engineOf('memory', device).backend;
  return { id: device.id, name: device.name, memory: device.memory(), processes: link ? otherProcesses(link) : null };
}

async function run({ device = process.env['PINLANE_DEVICE'], json }: CommonFlags): Promise<void> {
  const ids = device ? [device] : findGpus().gpus.map(({ id }) => id);
  const devices = [];
  for (const id of ids.length > 0 ? ids : [undefined]) devices.push(await inspect(id));
  if (json) {
    printJson({ devices });
    return;
  }
  const rows = devices.map(({ id, name, memory }) => [id, name, ...ledgerCells(memory, FIELDS)]);
  console.log(formatTable([['device', 'name', ...FIELDS], ...rows], 2));
  for (const { id, processes } of devices) {
    if (processes?.length) console.log(`\nOther processes on ${id}:\n  ${processes.map(describeProcess).join('\n  ')}`);
    else if (!processes && id !== 'cpu')
      console.log(`\nOther processes on ${id} cannot be named: NVML gives no answer.`);
  }
  console.log('\ncontext: what a program pays to use the device.  other: other programs.  largest: one array, now.');
}

export function addMemoryCommand(program: Command): void {
  addCommand(program, 'memory', "show who holds each card's memory", 'pinlane memory --device cuda:0')
    .addOption(deviceOption('cuda, cuda:N or cpu (default: every GPU, else the CPU)'))
    .action(run);
}
