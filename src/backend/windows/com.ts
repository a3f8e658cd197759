// Calls on the objects of Windows' COM.
import koffi from 'koffi';
import { callWindows } from './calls.js';

/** A pointer goes as a typed array or null, and any integer as a number. */
type Argument = number | ArrayBufferView | null;
/** A method's name, and its place in the object's table. */
export type Method = readonly [name: string, place: number];

const RELEASE: Method = ['Release', 2];
const [MULTITHREADED, POINTER_BYTES] = [0, 8];
export const IN_ANY_SERVER = 0x17;

export class ComError extends Error {
  constructor(
    call: string,
    readonly status: number,
  ) {
    super(`${call} failed with 0x${status.toString(16).toUpperCase()}`);
  }
}

function check(call: string, status: number): void {
  if (status < 0) throw new ComError(call, status >>> 0);
}

export function guid(text: string): Buffer {
  const bytes = Buffer.from(text.replaceAll('-', ''), 'hex');
  bytes.subarray(0, 4).swap32();
  bytes.subarray(4, 8).swap16();
  return bytes;
}

const pointerAt = (address: bigint): bigint => BigInt(koffi.decode(address, 'uint64_t') as number | bigint);
const prototypes = new Map<string, ReturnType<typeof koffi.proto>>();

function prototypeFor(args: readonly Argument[]): ReturnType<typeof koffi.proto> {
  const types = ['uintptr_t', ...args.map((value) => (typeof value === 'number' ? 'int64_t' : 'void *'))];
  const key = types.join();
  if (!prototypes.has(key)) prototypes.set(key, koffi.proto('int', types));
  return prototypes.get(key)!;
}

export class ComObject implements Disposable {
  private constructor(private readonly address: bigint) {}

  static create(kind: string, wanted: string): ComObject {
    // Where the thread has joined COM in another way already, that serves too.
    callWindows('CoInitializeEx', null, MULTITHREADED);
    const made = new BigUint64Array(1);
    check('CoCreateInstance', callWindows('CoCreateInstance', guid(kind), null, IN_ANY_SERVER, guid(wanted), made));
    return new ComObject(made[0]!);
  }

  call([name, place]: Method, ...args: Argument[]): void {
    const method = pointerAt(pointerAt(this.address) + BigInt(POINTER_BYTES * place));
    check(name, koffi.call(method, prototypeFor(args), this.address, ...args) as number);
  }

  /** For a method whose last argument takes a count. */
  count(method: Method): number {
    const result = new Uint32Array(1);
    this.call(method, result);
    return result[0]!;
  }

  /** For a method whose last argument takes another object. */
  open(method: Method, ...args: Argument[]): ComObject {
    const result = new BigUint64Array(1);
    this.call(method, ...args, result);
    return new ComObject(result[0]!);
  }

  [Symbol.dispose](): void {
    this.call(RELEASE);
  }
}
