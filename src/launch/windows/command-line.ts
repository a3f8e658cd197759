// Windows gives a program one line, which the program splits. These write the line that it splits into our words.
import { invalidArgument } from '../../core/errors.js';

const LONGEST_BATCH_LINE = 8191;
/** cmd has no escape for a percent sign on its command line, but does not read again what a variable has given. */
export const BATCH_VARIABLES = { PINLANE_PERCENT: '%' };

/** Backslashes are special only before a quote. */
const inQuotes = (word: string, quote: string): string =>
  `"${word.replace(/(\\*)("|$)/g, (_, slashes: string, end: string) => slashes + slashes + (end && quote))}"`;

export function commandLine(words: readonly string[]): string {
  return words.map((word) => (/^[^\s"*?]+$/.test(word) ? word : inQuotes(word, '\\"'))).join(' ');
}

/** Every quote is doubled, so that no part of a word ever stands outside quotes, where cmd would act on it. */
export function batchCommandLine(cmd: string, words: readonly string[]): string {
  if (words.some((word) => /[\r\n]/.test(word)))
    throw invalidArgument(`${words[0]!} is a batch file, and cmd cannot give it an argument that has a line break.`);
  const quoted = words.map((word) => (/^[\w.:/\\+@-]+$/.test(word) ? word : inQuotes(word, '""')));
  const line = `"${cmd}" /d /e:on /v:off /s /c "${quoted.join(' ').replaceAll('%', '%PINLANE_PERCENT%')}"`;
  if (line.length <= LONGEST_BATCH_LINE) return line;
  throw invalidArgument(`${words[0]!} is a batch file, and cmd takes ${LONGEST_BATCH_LINE} characters at most.`);
}
