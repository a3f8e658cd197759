// Which share of a list of inputs is this process's. Tasks agree without talking, since each computes the same split.
import { invalidArgument } from '../core/errors.js';

export interface Shard {
  /** From 0. */
  readonly index: number;
  readonly count: number;
}

/** `K/N`. Since N stands for 0, the shards may be numbered from 0 or from 1. */
export function parseShard(text: string): Shard {
  const [index, count] = /^(\d{1,9})\/(\d{1,9})$/.exec(text)?.slice(1).map(Number) ?? [];
  if (index !== undefined && count && index <= count) return { index: index % count, count };
  throw invalidArgument('A shard is K/N, where K runs from 1 to N or from 0 to N - 1, such as 2/8.');
}

type Environment = Readonly<Record<string, string | undefined>>;

function arrayShard(env: Environment): Shard {
  const [id, min, max, step = 1, count] = ['ID', 'MIN', 'MAX', 'STEP', 'COUNT'].map((name) => {
    const value = env[`SLURM_ARRAY_TASK_${name}`];
    return value ? Number(value) : undefined;
  });
  if (id === undefined) return { index: 0, count: 1 };
  const index = (id - (min ?? NaN)) / step;
  if (Number.isInteger(index) && ((max ?? NaN) - min!) / step + 1 === count) return { index, count };
  throw invalidArgument(
    "This job array's task numbers are not evenly spaced, so a task cannot tell its share of the inputs. " +
      'Use a range such as --array=0-7, or pass --shard K/N.',
  );
}

/**
 * `srun --pty bash` counts several tasks and runs one shell. A step that is started from that shell inherits the port,
 * and is known by its other ranks, and by this process being the task itself.
 */
function isInInteractiveShell(env: Environment): boolean {
  return (
    Boolean(env['SLURM_PTY_PORT']) && !Number(env['SLURM_PROCID']) && Number(env['SLURM_TASK_PID']) !== process.pid
  );
}

/** The shard of a task of `srun`, of a job array, or of `srun` within a job array. */
export function slurmShard(env: Environment): Shard | undefined {
  const array = arrayShard(env);
  // A batch script has SLURM_NTASKS and SLURM_PROCID too, although it runs only once.
  const tasks = isInInteractiveShell(env) ? 1 : Number(env['SLURM_STEP_NUM_TASKS']) || 1;
  const rank = tasks > 1 ? Number(env['SLURM_PROCID']) || 0 : 0;
  return array.count * tasks > 1 ? { index: array.index * tasks + rank, count: array.count * tasks } : undefined;
}
