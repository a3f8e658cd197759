// Passes the signals that are meant for a program on to it, once each.
import { spawn, type ChildProcess } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';

const RELAYED = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT', 'SIGUSR1', 'SIGUSR2', 'SIGALRM'] as const;
const WITNESS_PATIENCE_MS = 100;

/** A process of our group that any of those signals ends, and that otherwise lives as long as we do. */
function startWitness(): ChildProcess {
  const witness = spawn('/bin/sh', ['-c', 'ulimit -c 0; read -r line'], {
    stdio: ['pipe', 'ignore', 'ignore'],
    env: {},
  });
  return witness.on('error', () => undefined);
}

/**
 * Until disposed, those signals leave this process running. A terminal, `timeout` or a batch system signals the whole
 * group, and so the program too. Node is not told which a signal was, but the witness gets only that kind.
 */
export function relaySignals(send: (signal: NodeJS.Signals) => void): Disposable {
  let witness = startWitness();
  let listening = true;
  async function relay(signal: NodeJS.Signals): Promise<void> {
    const asked = witness;
    for (let waited = 0; !asked.signalCode && waited < WITNESS_PATIENCE_MS; waited += 5) await sleep(5);
    if (!listening) return;
    if (!asked.signalCode) send(signal);
    else if (witness === asked) witness = startWitness();
  }
  const listener = (signal: NodeJS.Signals): void => void relay(signal);
  for (const signal of RELAYED) process.on(signal, listener);
  return {
    [Symbol.dispose]() {
      listening = false;
      for (const signal of RELAYED) process.off(signal, listener);
      witness.stdin?.destroy();
    },
  };
}
