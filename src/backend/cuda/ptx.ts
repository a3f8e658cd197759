import type { Parameter } from '../../kernel/gpu/builder.js';
import type { KernelParameter } from '../backend.js';

export function isPtx(source: string): boolean {
  return /^\s*\.version\s+\d/m.test(source) && /^\s*\.target\s/m.test(source);
}

function parseParameter(declaration: string): KernelParameter {
  const [, type, bits] = /\.([usbf])(8|16|32|64)\b/.exec(declaration) ?? [];
  const length = /\[\s*(\d+)\s*\]/.exec(declaration)?.[1];
  const bytes = Number(bits) / 8;
  if (length !== undefined) return { kind: 'struct', bytes: bytes * Number(length) };
  return { kind: type === 'f' ? 'float' : 'integer', bytes };
}

/** The parameters of each kernel in a PTX text, by the kernel's symbol. */
export function parseEntries(ptx: string): Map<string, KernelParameter[]> {
  const code = ptx.replace(/\/\/.*|\/\*[^]*?\*\//g, '');
  const entries = new Map<string, KernelParameter[]>();
  for (const [, name, list = ''] of code.matchAll(/\.entry\s+([\w$%]+)\s*(?:\(([^)]*)\))?/g)) {
    const declarations = list.split(',').filter((declaration) => declaration.includes('.param'));
    entries.set(name!, declarations.map(parseParameter));
  }
  return entries;
}

/** The comment by which shipped PTX tells the fields of a kernel's struct. */
export function signatureLine(kernel: string, fields: readonly Parameter[]): string {
  return `// signature ${kernel} ${fields.map(({ name, type }) => `${name}:${type}`).join(' ')}\n`;
}

function parseField(text: string): Parameter {
  const [name, type] = text.split(':');
  return { name: name!, type: type === 'f64' ? 'f64' : 'i64' };
}

export function parseSignatures(ptx: string): Map<string, Parameter[]> {
  const lines = [...ptx.matchAll(/^\/\/ signature (\w+) (.+)/gm)];
  return new Map(lines.map(([, kernel, fields]) => [kernel!, fields!.split(' ').map(parseField)]));
}
