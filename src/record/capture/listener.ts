// The socket that the shim connects to, in a folder that only this user can enter.
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import { withIo } from '../../formats/file-errors.js';
import { temporaryParent } from '../../launch/linux/preload.js';
import { Kind, MESSAGE_BYTES, readMessage, writeReply, type Message, type Reply } from './protocol.js';

/** One process that presents frames. */
export class Presenter {
  readonly inbox: Message[] = [];
  /** It has ended. Messages may still be in the inbox. */
  gone = false;

  constructor(
    private readonly socket: Socket,
    onChange: () => void,
  ) {
    let unread: Buffer = Buffer.alloc(0);
    socket.on('data', (bytes) => {
      for (unread = Buffer.concat([unread, bytes]); unread.length >= MESSAGE_BYTES;) {
        this.inbox.push(readMessage(unread));
        unread = unread.subarray(MESSAGE_BYTES);
      }
      onChange();
    });
    socket.on('close', () => {
      this.gone = true;
      onChange();
    });
  }

  reply(reply: Reply): void {
    if (this.socket.writable) this.socket.write(writeReply(reply));
  }
}

export interface ListenerEvents {
  onChange(): void;
  /** A second process has begun to present, and was told to wait. */
  onRival(): void;
}

export class Listener implements Disposable {
  /** Oldest first. All but the last are gone. */
  readonly presenters: Presenter[] = [];
  readonly socket: string;
  private readonly sockets = new Set<Socket>();
  private readonly server = createServer((socket) => this.admit(socket));

  private constructor(
    readonly folder: string,
    private readonly welcome: Reply,
    private readonly events: ListenerEvents,
  ) {
    this.socket = join(folder, 'socket');
  }

  static open(welcome: Reply, events: ListenerEvents): Promise<Listener> {
    const parent = temporaryParent();
    return withIo('write', parent, async () => {
      const listener = new Listener(mkdtempSync(join(parent, 'pinlane-capture-')), welcome, events);
      try {
        await once(listener.server.listen(listener.socket), 'listening');
        return listener;
      } catch (error) {
        listener[Symbol.dispose]();
        throw error;
      }
    });
  }

  /** A shim that loses its connection frees its ring, and lets the program run on. */
  hangUp(): void {
    this.server.close();
    for (const socket of this.sockets) socket.destroy();
  }

  [Symbol.dispose](): void {
    this.hangUp();
    rmSync(this.folder, { recursive: true, force: true });
  }

  private admit(socket: Socket): void {
    this.sockets.add(socket);
    socket.on('error', () => undefined).on('close', () => this.sockets.delete(socket));
    if (this.presenters.at(-1)?.gone === false) {
      socket.resume().end(writeReply({ kind: Kind.refuse }));
      this.events.onRival();
      return;
    }
    const presenter = new Presenter(socket, () => this.events.onChange());
    this.presenters.push(presenter);
    presenter.reply(this.welcome);
  }
}
