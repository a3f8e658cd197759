import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import ts from 'typescript';
import { scratchFolder } from '../support/environment.js';

const ROW_MODULE = fileURLToPath(new URL('../../../src/kernel/operations/row.js', import.meta.url));
const PARTS = ['result', 'bool', 'integer', 'float', 'complex'];

test('the type checker takes a whole row, and refuses one that lacks any part', () => {
  const rows = [undefined, ...PARTS].map((missing) => {
    const parts = PARTS.filter((part) => part !== missing).map((part) => `${part}: same`);
    return `unary({ ${parts} });`;
  });
  const file = join(scratchFolder(), 'rows.ts');
  writeFileSync(file, [`import { same, unary } from ${JSON.stringify(ROW_MODULE)};`, ...rows].join('\n'));
  const program = ts.createProgram([file], { strict: true, types: [], lib: ['lib.es2023.d.ts'] });
  const complaints = program.getSemanticDiagnostics(program.getSourceFile(file));
  const missed = complaints.map(
    ({ messageText }) => /Property '(\w+)' is missing/.exec(ts.flattenDiagnosticMessageText(messageText, ' '))?.[1],
  );
  assert.deepEqual(missed, PARTS);
});
