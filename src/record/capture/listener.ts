// The recorder's end of the shim's channel for frames, which one process has at a time.
import type { Socket } from 'node:net';
import { Flag, Kind, readMessages, sendReply, type Message, type Reply } from './protocol.js';

/** One process that presents frames. */
export class Presenter {
  readonly inbox: Message[] = [];
  /** It has ended. Messages may still be in the inbox. */
  gone = false;

  constructor(
    readonly socket: Socket,
    onChange: () => void,
  ) {
    readMessages(socket, (message) => {
      this.inbox.push(message);
      onChange();
    });
    socket.on('close', () => {
      this.gone = true;
      onChange();
    });
  }

  reply(reply: Reply): void {
    sendReply(this.socket, reply);
  }
}

export interface ListenerEvents {
  onChange(): void;
  /** A second process has begun to present, and was told to wait. */
  onRival(): void;
}

export class Listener {
  /** Oldest first. All but the last are gone. */
  readonly presenters: Presenter[] = [];
  private flags: number;

  constructor(
    private readonly welcome: Reply,
    private readonly events: ListenerEvents,
  ) {
    this.flags = welcome.flags ?? 0;
  }

  tellPaused(paused: boolean): void {
    this.flags = (this.flags & ~Flag.paused) | (paused ? Flag.paused : 0);
    this.presenters.at(-1)?.reply({ kind: Kind.state, flags: this.flags });
  }

  /** Once it has said hello. */
  admit(socket: Socket): void {
    socket.once('data', () => this.greet(socket));
  }

  private greet(socket: Socket): void {
    if (this.presenters.at(-1)?.gone === false) {
      sendReply(socket, { kind: Kind.refuse });
      socket.end();
      this.events.onRival();
      return;
    }
    const presenter = new Presenter(socket, () => this.events.onChange());
    this.presenters.push(presenter);
    presenter.reply({ ...this.welcome, flags: this.flags });
  }
}
