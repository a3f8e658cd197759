// Runs the programs in bench/programs alone, and under the commands as a user does.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { PYTHON } from './harness.js';

export interface Job {
  command: string[];
  env?: NodeJS.ProcessEnv;
}

export interface Outcome {
  status: number | null;
  stdout: string;
  stderr: string;
}

const inRoot = (path: string): string => fileURLToPath(new URL(`../../${path}`, import.meta.url));

export const python = (name: string, ...args: string[]): string[] => [
  PYTHON,
  '-B',
  inRoot(`bench/programs/${name}.py`),
  ...args,
];

export async function compile(name: string, folder: string, ...libraries: string[]): Promise<string> {
  const program = join(folder, name);
  const flags = [
    '-O2',
    '-g',
    '-std=c++17',
    '-arch=native',
    '-cudart=static',
    ...libraries.map((library) => `-l${library}`),
  ];
  await promisify(execFile)('nvcc', [inRoot(`bench/programs/${name}.cu`), ...flags, '-o', program]);
  return program;
}

/** `pinlane` is the command and its flags; without them the job runs alone. */
export async function start({ command, env }: Job, pinlane: string[] = []): Promise<Outcome> {
  const [program = '', ...args] =
    pinlane.length > 0 ? [process.execPath, inRoot('dist/cli/main.js'), ...pinlane, '--', ...command] : command;
  const child = spawn(program, args, {
    env: { ...process.env, ...env },
    stdio: ['ignore', 'pipe', 'pipe'],
    timeout: 150_000,
    killSignal: 'SIGKILL',
  });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'] as const) child[name].on('data', (text) => (output[name] += String(text)));
  const [status] = (await once(child, 'close')) as [number | null];
  return { status, ...output };
}

/** The JSON that a job prints, which must end well. */
export async function resultOf<Result>(job: Job, pinlane: string[] = []): Promise<Result> {
  const { status, stdout, stderr } = await start(job, pinlane);
  if (status !== 0)
    throw new Error(`${[...pinlane, ...job.command].join(' ')} ended with ${String(status)}:\n${stderr.slice(-1500)}`);
  return JSON.parse(stdout) as Result;
}
