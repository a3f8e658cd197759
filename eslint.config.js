import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import typescript from 'typescript-eslint';

/** A folder may import only from itself and from those after it. */
const LAYERS = [
  'cli',
  'inspect',
  'jobs',
  'record',
  'launch',
  'formats',
  'signal',
  'fuse',
  'fft',
  'array',
  'device',
  'transfer',
  'memory',
  'backend',
  'kernel',
  'core',
];
const DEVICE_LAYERS = ['signal', 'fuse', 'fft', 'array', 'device', 'transfer', 'memory', 'backend', 'kernel'];
const BACKEND_SECRETS = [
  { regex: '^koffi', message: 'Only src/backend makes foreign calls.' },
  { regex: '/backend/(cpu|cuda)/', message: 'Only src/backend knows what is inside a back end.' },
];

function layerRules(layer, position) {
  const banned = [...LAYERS.slice(0, position), ...(layer === 'formats' ? DEVICE_LAYERS : [])];
  const patterns = [{ regex: '^(\\.\\./)+index\\.js$', message: 'Import the module itself, not the public entry.' }];
  if (banned.length > 0) {
    patterns.push({ regex: `^(\\.\\./)+(${banned.join('|')})/`, message: 'Imports point down the layers, never up.' });
  }
  if (layer !== 'backend') patterns.push(...BACKEND_SECRETS);
  return { files: [`src/${layer}/**`], rules: { 'no-restricted-imports': ['error', { patterns }] } };
}

export default defineConfig(
  { ignores: ['dist', 'build', '.toolchain', '.bundle', '.scratch'] },
  js.configs.recommended,
  {
    files: ['{src,bench,examples,scripts}/**/*.ts'],
    extends: [typescript.configs.strictTypeChecked],
    languageOptions: { parserOptions: { project: ['tsconfig.json', 'tsconfig.page.json', 'tsconfig.tools.json'] } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
      // Indexing inside known bounds is everywhere in numeric code.
      '@typescript-eslint/no-non-null-assertion': 'off',
      'no-restricted-syntax': [
        'error',
        {
          selector: ":matches(:function, PropertyDefinition) NewExpression[callee.name='FinalizationRegistry']",
          message: 'Make it a constant of the module: collecting a registry can stop every finalizer in V8.',
        },
      ],
    },
  },
  { files: ['test/**/*.ts'], extends: [typescript.configs.recommended] },
  LAYERS.map(layerRules),
  { files: ['src/*.ts'], rules: { 'no-restricted-imports': ['error', { patterns: BACKEND_SECRETS }] } },
);
