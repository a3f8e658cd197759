// The ledgers of unmodified programs against nvidia-smi, their results against those alone, and a budget.
import { join } from 'node:path';
import { reportLogs, type ProgramReport, type ProgramRun } from 'pinlane';
import { formatSize } from '#lib/core/size.js';
import { Scorecard } from './harness.js';
import { compile, python, resultOf, start, type Job } from './program-runs.js';

interface Result {
  checksum: number;
  held: number;
  emptied?: number;
}

type Task = 'fft' | 'train';
interface Framework {
  name: string;
  job: (task: Task, ...args: string[]) => Promise<Job>;
  /** Its own words for running out of memory. */
  error: RegExp;
}

const BUDGET = 4e9;
/** These programs are not timed, so several run at once. */
const AT_ONCE = 6;

function frameworks(folder: string): Framework[] {
  const script =
    (name: string, env = {}) =>
    (task: Task, ...args: string[]) =>
      Promise.resolve({ command: python(`${name}_${task}`, ...args), env });
  const pytorch = (name: string, settings: string): Framework => ({
    name,
    job: script('pytorch', { PYTORCH_CUDA_ALLOC_CONF: settings }),
    error: /OutOfMemoryError/,
  });
  const thrust = compile('thrust', folder, 'cufft', 'cublas');
  const repeatable = { XLA_FLAGS: '--xla_gpu_deterministic_ops=true --xla_gpu_autotune_level=0' };
  return [
    pytorch('PyTorch', ''),
    pytorch('expandable_segments', 'expandable_segments:True'),
    pytorch('cudaMallocAsync', 'backend:cudaMallocAsync'),
    { name: 'CuPy', job: script('cupy'), error: /OutOfMemoryError/ },
    { name: 'JAX', job: script('jax', repeatable), error: /RESOURCE_EXHAUSTED/ },
    { name: 'Thrust', job: async (task) => ({ command: [await thrust, task] }), error: /bad_alloc.*out of memory/ },
  ];
}

function takingTurns(): <Value>(action: () => Promise<Value>) => Promise<Value> {
  const waiting: (() => void)[] = [];
  let running = 0;
  return async (action) => {
    if (running++ >= AT_ONCE) await new Promise<void>((go) => waiting.push(go));
    return action().finally(() => (running--, waiting.shift()?.()));
  };
}

type Row = Parameters<Scorecard['add']>;

function lineRows(name: string, report: ProgramReport, alone: Result): Row[] {
  const { atPeak, peak } = report.processes[0]!.devices[0]!;
  const large = atPeak.filter(({ bytes }) => bytes > 1e8);
  const lines = large.map(({ site, bytes }) => `${formatSize(bytes)} at ${site.replace(/.*:/, '')}`).join(', ');
  const located =
    large.every(({ code }) => /cuda\(\)|fft\(/.test(code)) &&
    large.reduce((sum, { bytes }) => sum + bytes, 0) > 0.98 * (peak.live + peak.cached);
  const promised = report.advice.find(({ topic }) => topic === 'cache')?.bytes ?? 0;
  const close = alone.emptied! > 0 && Math.abs(promised / alone.emptied! - 1) <= 0.01;
  return [
    [`${name}, lines`, [lines], { text: 'each GB has its line', met: located }],
    [`${name}, empty_cache`, [`said ${promised} B, gave ${alone.emptied!}`], { text: 'within 1%', met: close }],
  ];
}

export async function checkLedgers(folder: string, only: RegExp): Promise<void> {
  const inTurn = takingTurns();
  async function ledgerRows({ name, job }: Framework, task: Task): Promise<Row[]> {
    // So that several fit on the card.
    const modest = ({ command, env }: Job): Job => ({
      command,
      env: { ...env, XLA_PYTHON_CLIENT_MEM_FRACTION: '0.15' },
    });
    const [plain, emptying, logs] = [
      modest(await job(task)),
      modest(await job(task, 'empty')),
      join(folder, `${name}-${task}`),
    ];
    const [alone, carried, profiled] = await Promise.all([
      inTurn(() => resultOf<Result>(emptying)),
      inTurn(() => resultOf<Result>(plain, ['run'])),
      inTurn(() => resultOf<Result>(plain, ['profile', '--log', logs])),
    ]);
    const report = await reportLogs(logs, { output: `${logs}.html` });
    const { peak, end } = report.processes[0]!.devices[0]!;
    const allowed = Math.max(16e6, 0.005 * end.held);
    const unexplained = `${formatSize(end.unexplained)} (${formatSize(peak.unexplained)} at the peak)`;
    const explained = Math.max(Math.abs(end.unexplained), Math.abs(peak.unexplained)) < allowed;
    const same = carried.checksum === alone.checksum && profiled.checksum === alone.checksum;
    return [
      [`${name}, ${task}: unexplained`, [unexplained], { text: 'under 16 MB or 0.5%', met: explained }],
      [
        '  held; nvidia-smi',
        [`${end.held}; ${profiled.held}`],
        { text: 'likewise', met: Math.abs(end.held - profiled.held) < allowed },
      ],
      ['  result', [same ? 'the same' : 'different'], { text: 'as alone', met: same }],
      ...(alone.emptied === undefined ? [] : lineRows(name, report, alone)),
    ];
  }

  async function budgetRows({ name, job, error }: Framework): Promise<Row[]> {
    const { status, stdout, stderr } = await job('fft').then((fft) =>
      inTurn(() => start(fft, ['run', '--json', '--budget', '4GB'])),
    );
    const { peak, failure } = (JSON.parse(stdout) as ProgramRun).processes[0]!.devices[0]!;
    const allocated = peak.live + peak.cached + peak.plans + peak.libraries;
    const told = status !== 0 && error.test(stderr) && /Out of memory on cuda:0.*\n.* GB .*(\.py|\.cu):\d/.test(stderr);
    const cell = `${failure ? `refused by the ${failure.refusedBy}` : 'never refused'}, ${formatSize(allocated)} at most`;
    console.error(stderr.slice(stderr.indexOf('pinlane: ')));
    return [
      [`${name}, --budget 4GB`, [cell], { text: 'its own error, and our ledger', met: told && allocated <= BUDGET }],
    ];
  }

  const failed =
    (what: string) =>
    (error: unknown): Row[] => (console.error(error), [[what, ['failed'], { text: 'runs', met: false }]]);
  const chosen = frameworks(folder).filter(({ name }) => only.test(name));
  const parts = chosen.flatMap((each) =>
    [ledgerRows(each, 'fft'), ledgerRows(each, 'train'), budgetRows(each)].map((part) => part.catch(failed(each.name))),
  );
  const card = new Scorecard(['measured']);
  for (const row of (await Promise.all(parts)).flat()) card.add(...row);
  card.print('Ledgers of unmodified programs');
}
