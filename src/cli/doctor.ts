import type { Command } from 'commander';
import { doctor } from '../inspect/doctor/doctor.js';
import { folderOption, plannedTake, recordOption } from './doctor-record.js';
import { addCommand, deviceOption, parseSizeFlag, type CommonFlags } from './options.js';
import { formatTable, printJson } from './output.js';

interface Flags extends CommonFlags {
  pinCap?: true | number;
  check?: true;
}

async function run({ device, pinCap, check, json }: Flags, command: Command): Promise<void> {
  const report = await doctor({ device, pinCap, check, record: plannedTake(command) });
  if (report.checks.some(({ fault }) => fault !== null)) process.exitCode = 1;
  if (json) {
    printJson(report);
    return;
  }
  const { findings } = report;
  for (const subject of new Set(findings.map((finding) => finding.subject))) {
    const rows = findings.filter((finding) => finding.subject === subject).map(({ topic, text }) => ['', topic, text]);
    console.log(`${subject}\n${formatTable(rows, 3)}\n`);
  }
  const steps = findings.flatMap(({ subject, topic, advice }) => (advice ? [`  ${subject}, ${topic}: ${advice}`] : []));
  console.log(steps.length > 0 ? `What to do\n${steps.join('\n')}` : 'Nothing here costs speed.');
}

export function addDoctorCommand(program: Command): void {
  addCommand(
    program,
    'doctor',
    'show what this machine can do, and what slows it',
    'pinlane doctor',
    'pinlane doctor --check',
    'pinlane doctor --pin-cap 8GiB',
    'pinlane doctor --record 3840x2160@60 --folder .',
  )
    .option(
      '--pin-cap [bound]',
      'search for the pin cap up to this size (default: 16GiB), and never past half of the free memory',
      parseSizeFlag,
    )
    .option('--check', 'also try each kind of work on each device, and exit with 1 if a result is wrong')
    .addOption(recordOption())
    .addOption(folderOption())
    .addOption(deviceOption('cuda, cuda:N or cpu (default: every GPU)'))
    .action(run);
}
