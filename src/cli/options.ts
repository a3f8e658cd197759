// Options that several commands share. A value that cannot be read is wrong usage.
import { InvalidArgumentError, Option, type Command } from 'commander';
import { checkDeviceId } from '../backend/device-id.js';
import { hasCode } from '../core/errors.js';
import { parseSize } from '../core/size.js';

export interface CommonFlags {
  json?: boolean;
  device?: string;
}

/** Turns one of the library's checks into a parser of an option's text. */
export function parserOf<Value>(check: (text: string) => Value): (text: string) => Value {
  return (text) => {
    try {
      return check(text);
    } catch (error) {
      throw hasCode(error, 'INVALID_ARGUMENT') ? new InvalidArgumentError(error.message) : error;
    }
  };
}

export function parseInteger(text: string): number {
  if (/^\s*[-+]?\d+\s*$/.test(text)) return Number(text);
  throw new InvalidArgumentError('It must be a whole number.');
}

export function parseIntegers(text: string): number[] {
  return text.split(',').map(parseInteger);
}

export const parseSizeFlag = parserOf((text) => parseSize('It', text));

export function deviceOption(description = 'cuda, cuda:N or cpu (default: the first GPU, else the CPU)'): Option {
  return new Option('--device <id>', description).argParser(parserOf(checkDeviceId));
}

/** A command with what every one has: `--json`, and an example in its help. */
export function addCommand(program: Command, name: string, description: string, ...examples: string[]): Command {
  return program
    .command(name)
    .description(description)
    .option('--json', 'print one JSON object')
    .addHelpText('after', `\nExample:\n${examples.map((example) => `  ${example}`).join('\n')}`);
}
