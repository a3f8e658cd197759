// What a generator gives its back end.
import type { Settings } from './arguments.js';
import type { Entry } from './builder.js';
import type { Workload } from './workload.js';

export interface Launch {
  /** A position among the module's entries. */
  readonly entry: number;
  /** Along x and y. */
  readonly blocks: readonly [number, number];
  readonly settings: Settings;
}

export interface GeneratedModule {
  /** The same for modules whose text is the same. */
  readonly key: string;
  generate(): Entry[];
}

export interface Program {
  readonly module: GeneratedModule;
  /** To be queued in this order. */
  readonly launches: readonly Launch[];
  readonly scratchBytes: number;
}

/** `form` is all that `generate` learns of the walk, so nothing can shape the code and be missing from the key. */
export function moduleOf<Description, Form>(
  generate: (description: Description, workload: Workload, form: Form) => Entry[],
  description: Description,
  workload: Workload,
  form: Form,
): GeneratedModule {
  return { key: `${workload.key} ${JSON.stringify(form)}`, generate: () => generate(description, workload, form) };
}
