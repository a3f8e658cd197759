import { spawn } from 'node:child_process';
import { once } from 'node:events';

/** An X server of its own, with Mesa's OpenGL. `DISPLAY` is the variable for its programs. */
export async function startXvfb() {
  const flags = ['-displayfd', '1', '-nolisten', 'tcp', '-noreset', '-screen', '0', '800x600x24'];
  const server = spawn('Xvfb', flags, { stdio: ['ignore', 'pipe', 'ignore'] });
  return { DISPLAY: `:${parseInt(await once(server.stdout, 'data'))}`, stop: () => void server.kill() };
}
