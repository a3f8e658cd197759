// Frees all that a function made, but for what it returns.
import { types } from 'node:util';
import { show } from '../core/arguments.js';
import { invalidArgument } from '../core/errors.js';
import { behind, DeviceArray } from './device-array.js';
import type { Engine } from './engine.js';
import { isTraced } from './tracing.js';
import type { View } from './views.js';

/** The arrays in a value, however deep in lists, objects, maps and sets. */
function viewsIn(result: unknown): Set<View> {
  const views = new Set<View>();
  const seen = new Set([result]);
  for (const value of seen) {
    if (value instanceof DeviceArray) {
      const operand = behind(value);
      if (!isTraced(operand)) views.add(operand.view);
    } else if (typeof value === 'object' && value !== null && !ArrayBuffer.isView(value)) {
      const parts = value instanceof Map || value instanceof Set ? [...value].flat() : Object.values(value);
      for (const part of parts) if (typeof part === 'object') seen.add(part);
    }
  }
  return views;
}

export function runInScope<Result>({ views }: Engine, work: () => Result): Result {
  if (typeof work !== 'function') throw invalidArgument(`scope takes a function, not ${show(work)}.`);
  const scope = views.scopes.open();
  function leave<Value>(value?: Value): Value {
    for (const view of views.scopes.close(scope, viewsIn(value))) {
      views.end(view, 'freed at the end of its scope; return it from there to keep it');
    }
    return value as Value;
  }
  function fail(error: unknown): never {
    leave();
    throw error;
  }
  let result: Result;
  try {
    result = views.scopes.run(scope, work);
  } catch (error) {
    fail(error);
  }
  return types.isPromise(result) ? (result.then(leave, fail) as Result) : leave(result);
}
