import { show } from '../core/arguments.js';
import { invalidArgument } from '../core/errors.js';

export function checkDeviceId(id: unknown): string {
  if (typeof id === 'string' && /^(cpu|cuda(:\d{1,4})?)$/.test(id)) return id;
  throw invalidArgument(`A device is 'cuda', 'cuda:N' or 'cpu', not ${show(id)}.`);
}
