import type { TakeControls } from '../record/capture/controls.js';

export const KEYS = 'space starts and pauses, n begins a new file, q stops';
/** A terminal in raw mode passes it on as a key. */
const CONTROL_C = '\x03';

/** Until disposed, keys on standard input act on the take. */
export function listenToKeys({ start, pause, split, stop }: TakeControls, isPaused: () => boolean): Disposable {
  const { stdin } = process;
  const toggle = (): Promise<void> => (isPaused() ? start() : pause());
  const actions = new Map([
    [' ', toggle],
    ['n', split],
    ['q', stop],
    [CONTROL_C, stop],
  ]);
  if (stdin.isTTY) stdin.setRawMode(true);
  stdin.on('error', () => undefined);
  stdin.on('data', (keys) => {
    for (const key of keys.toString().toLowerCase()) void actions.get(key)?.();
  });
  return {
    [Symbol.dispose]() {
      if (stdin.isTTY) stdin.setRawMode(false);
      stdin.destroy();
    },
  };
}
