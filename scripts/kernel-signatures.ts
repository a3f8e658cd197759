// PTX keeps only the size of a kernel's struct, so its fields are read from the source.
import { execFileSync } from 'node:child_process';
import { parseEntries, signatureLine } from '#lib/backend/cuda/ptx.js';
import { ARGUMENT_BYTES } from '#lib/kernel/gpu/arguments.js';
import type { Parameter, ParameterType } from '#lib/kernel/gpu/builder.js';

const SCALARS: Readonly<Record<string, ParameterType>> = { 'long long': 'i64', double: 'f64' };
const DECLARATION = /^(?:const )?(?<type>long long|\w+(?:<\w+>)?)(?<declarators>.+)$/s;
const DECLARATOR = /^\s*(?<pointer>\*?)\s*(?<name>\w+)(?:\[(?<length>\d+)\])?$/;

function partsOf(pattern: RegExp, text: string, what: string): Partial<Record<string, string>> {
  const parts = pattern.exec(text)?.groups;
  if (!parts) throw new Error(`Cannot read ${what}. A kernel takes one struct, whose fields have 8 bytes each.`);
  return parts;
}

function camelCase(name: string): string {
  return name.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());
}

/** In their order in memory. Those of inner structs and arrays have names such as `links.0.kind`. */
function fieldsOf(source: string, struct: string, prefix = ''): Parameter[] {
  const { body } = partsOf(new RegExp(`struct ${struct} {(?<body>[^{}]*);\\s*}`), source, `the type ${struct}`);
  const fields: Parameter[] = [];
  for (const declaration of body!.split(';')) {
    const { type, declarators } = partsOf(DECLARATION, declaration.trim(), `a field of ${struct}`);
    for (const declarator of declarators!.split(',')) {
      const { pointer, name, length } = partsOf(DECLARATOR, declarator, `"${declaration.trim()}" in ${struct}`);
      const scalar = pointer ? 'i64' : SCALARS[type!];
      const items = length ? Array.from({ length: Number(length) }, (_, index) => `.${index}`) : [''];
      for (const path of items.map((item) => prefix + camelCase(name!) + item)) {
        fields.push(...(scalar ? [{ name: path, type: scalar }] : fieldsOf(source, type!, `${path}.`)));
      }
    }
  }
  return fields;
}

/** One comment line for each kernel in `ptx`, which was compiled from the file at `path`. */
export function signatureLines(path: string, ptx: string): string {
  const source = execFileSync('clang-16', ['-E', '-P', '-x', 'c++', path], { encoding: 'utf8' });
  const lines = [...parseEntries(ptx)].map(([name, parameters]) => {
    const { struct } = partsOf(new RegExp(`\\b${name}\\((?<struct>\\w+) \\w+\\)`), source, `the parameter of ${name}`);
    const fields = fieldsOf(source, struct!);
    const [read, compiled] = [fields.length * ARGUMENT_BYTES, parameters[0]!.bytes];
    if (read !== compiled) throw new Error(`${struct!} has ${compiled} bytes, but fields for ${read} were read.`);
    return signatureLine(name, fields);
  });
  return lines.join('');
}
