import type { Command } from 'commander';
import { ACTIONS } from '../record/capture/controls.js';
import { controlRecorder } from '../record/capture/remote-control.js';
import { addCommand, type CommonFlags } from './options.js';
import { printJson } from './output.js';

async function run(
  first: string | undefined,
  second: string | undefined,
  flags: CommonFlags,
  command: Command,
): Promise<void> {
  const [pid, word] = second === undefined ? [undefined, first] : [first, second];
  const action = ACTIONS.find((name) => name === word);
  if (!action) command.error(`error: the action is one of ${ACTIONS.join(', ')}${word ? `, not '${word}'` : ''}.`);
  if (pid !== undefined && !/^\d+$/.test(pid)) command.error(`error: a process id is a whole number, not '${pid}'.`);
  const report = await controlRecorder(action, pid === undefined ? undefined : Number(pid));
  const finished = report.files.length > 0 ? ` Finished: ${report.files.join(', ')}.` : '';
  if (flags.json) printJson(report);
  else console.log(`${report.output}: ${report.state}, with ${report.frames} frames.${finished}`);
}

export function addControlCommand(program: Command): void {
  const description = 'start, pause, split or stop the take of a program that is being recorded';
  addCommand(program, 'control', description, 'pinlane control pause', 'pinlane control 4242 split')
    .usage(`[options] [pid] ${ACTIONS.join('|')}`)
    .argument('[pid]', "the recorder's or the program's process id; leave it out when there is one recorder")
    .argument('[action]', ACTIONS.join(', '))
    .action(run);
}
