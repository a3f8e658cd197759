// Which file a word names, as at Windows' prompt.
import { lstatSync } from 'node:fs';
import { basename, resolve } from 'node:path';

const ENDINGS = ['.com', '.exe', '.bat', '.cmd'];

export const isBatchFile = (path: string): boolean => /\.(bat|cmd)$/i.test(path);

export const hasProgramEnding = (word: string): boolean => ENDINGS.some((end) => word.toLowerCase().endsWith(end));

/** Names ignore case. Of two spellings, Node gives a child the one that sorts first. */
function variableIn(environment: NodeJS.ProcessEnv, name: string): string | undefined {
  const spellings = Object.keys(environment).filter((key) => key.toUpperCase() === name);
  return environment[spellings.sort()[0] ?? name];
}

function isFile(path: string): boolean {
  try {
    // The Store's python.exe is a link that only CreateProcess can follow.
    return !lstatSync(path).isDirectory();
  } catch {
    return false;
  }
}

export function findProgram(word: string, environment = process.env, cwd = ''): string | undefined {
  const path = variableIn(environment, 'PATH') ?? process.env['PATH'] ?? '';
  const here = process.env['NoDefaultCurrentDirectoryInExePath'] === undefined ? ['.'] : [];
  const folders = basename(word) === word ? [...here, ...path.replaceAll('"', '').split(';').filter(Boolean)] : ['.'];
  const names = hasProgramEnding(word) ? [word] : ENDINGS.map((ending) => word + ending);
  return folders.flatMap((folder) => names.map((name) => resolve(cwd, folder, name))).find(isFile);
}
