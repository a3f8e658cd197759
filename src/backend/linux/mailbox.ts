// A socket through which another process passes us file descriptors, which Node's own sockets drop. 64-bit only.
import { closeSync } from 'node:fs';
import koffi from 'koffi';
import { PinlaneError } from '../../core/errors.js';
import { addressOf } from '../os.js';
import type { Mailbox, ReceivedHandle } from '../sharing.js';

interface Calls {
  socket(family: number, type: number, protocol: number): number;
  bind(socket: number, address: Uint8Array, bytes: number): number;
  receive(socket: number, header: BigUint64Array, flags: number): number | bigint;
}

const AF_UNIX = 1;
const DATAGRAMS_CLOSED_ON_EXEC = 0x80002;
const AT_ONCE_AND_CLOSED_ON_EXEC = 0x40000040;
const ADDRESS_BYTES = 110;
/** A `cmsghdr` with one descriptor, in 32-bit words. */
const CONTROL = { words: 6, level: 2, type: 3, file: 4 } as const;
const SOCKET_LEVEL = 1;
const RIGHTS = 1;

let calls: Calls | undefined;

function bindCalls(): Calls {
  const library = koffi.load(null);
  return {
    socket: library.func('int socket(int, int, int)'),
    bind: library.func('int bind(int, void *, uint)'),
    receive: library.func('intptr_t recvmsg(int, void *, int)'),
  };
}

export class SocketMailbox implements Mailbox {
  private readonly system = (calls ??= bindCalls());
  private readonly socket: number;

  constructor(path: string) {
    const address = Buffer.alloc(ADDRESS_BYTES);
    address.writeUInt16LE(AF_UNIX);
    address.write(path, 2);
    this.socket = this.system.socket(AF_UNIX, DATAGRAMS_CLOSED_ON_EXEC, 0);
    if (this.socket >= 0 && this.system.bind(this.socket, address, ADDRESS_BYTES) === 0) return;
    const what = `The system refuses a socket at ${path} (error ${koffi.errno()})`;
    if (this.socket >= 0) closeSync(this.socket);
    throw new PinlaneError('IO', `${what}. Check the limits that ulimit -a lists.`);
  }

  take(): ReceivedHandle | undefined {
    const handle = this.takeLatest();
    return handle === undefined ? undefined : { handle, [Symbol.dispose]: () => closeSync(handle) };
  }

  /** Any that came before it are closed. */
  private takeLatest(): number | undefined {
    const control = new Int32Array(CONTROL.words);
    for (let latest: number | undefined; ;) {
      // A `msghdr` with no sender and no data.
      const header = BigUint64Array.from([0, 0, 0, 0, addressOf(control.fill(0)), control.byteLength, 0], BigInt);
      if (this.system.receive(this.socket, header, AT_ONCE_AND_CLOSED_ON_EXEC) < 0) return latest;
      if (control[CONTROL.level] !== SOCKET_LEVEL || control[CONTROL.type] !== RIGHTS) continue;
      if (latest !== undefined) closeSync(latest);
      latest = control[CONTROL.file];
    }
  }

  [Symbol.dispose](): void {
    closeSync(this.socket);
  }
}
