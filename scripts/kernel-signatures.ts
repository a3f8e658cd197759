// PTX keeps only the size of a kernel's struct, so its fields are read from the source.
import { execFileSync } from 'node:child_process';
import { parseEntries, signatureLine } from '#lib/backend/cuda/ptx.js';
import { FIELD_BYTES, type Field, type Signature } from '#lib/backend/cuda/signature.js';

const SCALARS: Readonly<Record<string, Field>> = { 'long long': 'integer', Integer: 'integer', double: 'double' };
const DECLARATION = /^(?:const )?(?<type>long long|\w+(?:<\w+>)?)(?<declarators>.+)$/s;
const DECLARATOR = /^\s*(?<pointer>\*?)\s*(?<name>\w+)(?:\[(?<length>\w+)\])?$/;

function partsOf(pattern: RegExp, text: string, what: string): Partial<Record<string, string>> {
  const parts = pattern.exec(text)?.groups;
  if (!parts) throw new Error(`Cannot read ${what}. A kernel takes one struct, whose fields have 8 bytes each.`);
  return parts;
}

function camelCase(name: string): string {
  return name.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());
}

function arrayLength(source: string, length: string): number {
  return Number(length) || Number(partsOf(new RegExp(`\\b${length} = (?<value>\\d+)`), source, length)['value']);
}

function structNamed(source: string, struct: string): Signature {
  const { body } = partsOf(new RegExp(`struct ${struct} {(?<body>[^{}]*);\\s*}`), source, `the type ${struct}`);
  const fields: Record<string, Field> = {};
  for (const declaration of body!.split(';')) {
    const { type, declarators } = partsOf(DECLARATION, declaration.trim(), `a field of ${struct}`);
    for (const declarator of declarators!.split(',')) {
      const { pointer, name, length } = partsOf(DECLARATOR, declarator, `"${declaration.trim()}" in ${struct}`);
      const field = pointer ? 'integer' : (SCALARS[type!] ?? structNamed(source, type!));
      fields[camelCase(name!)] = length ? new Array<Field>(arrayLength(source, length)).fill(field) : field;
    }
  }
  return fields;
}

function bytesOf(field: Field): number {
  return typeof field === 'string' ? FIELD_BYTES : Object.values(field).reduce((sum, part) => sum + bytesOf(part), 0);
}

/** One comment line for each kernel in `ptx`, which was compiled from the file at `path`. */
export function signatureLines(path: string, ptx: string): string {
  const source = execFileSync('clang-16', ['-E', '-P', '-x', 'c++', path], { encoding: 'utf8' });
  const lines = [...parseEntries(ptx)].map(([name, parameters]) => {
    const { struct } = partsOf(new RegExp(`\\b${name}\\((?<struct>\\w+) \\w+\\)`), source, `the parameter of ${name}`);
    const signature = structNamed(source, struct!);
    const [read, compiled] = [bytesOf(signature), parameters[0]!.bytes];
    if (read !== compiled) throw new Error(`${struct!} has ${compiled} bytes, but fields for ${read} were read.`);
    return signatureLine(name, signature);
  });
  return lines.join('');
}
