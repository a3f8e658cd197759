import { readdirSync, readFileSync } from 'node:fs';

function mapsOf(pid: string): string {
  try {
    return readFileSync(`/proc/${pid}/maps`, 'utf8');
  } catch {
    // It has ended, or is another user's.
    return '';
  }
}

/** The files with that ending that running processes have mapped, by process id, as far as this user may know. */
export function mappedFiles(ending: string): Map<number, string> {
  const found = new Map<number, string>();
  const pids = process.platform === 'linux' ? readdirSync('/proc').filter((name) => /^\d+$/.test(name)) : [];
  for (const pid of pids) {
    const line = mapsOf(pid)
      .split('\n')
      .find((each) => each.endsWith(ending));
    if (line) found.set(Number(pid), line.slice(line.indexOf('/')));
  }
  return found;
}
