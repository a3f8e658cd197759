// What any process of the program may tell the recorder beside its frames: where it draws, and its own sound.
import type { Socket } from 'node:net';
import { Kind, readMessages, sendReply, type Message } from './protocol.js';
import type { ProgramSound } from './sound/program-sound.js';

/** A window, or a framebuffer, that a program draws into. */
export interface Target {
  /** The framebuffer's name in OpenGL; null for a window. */
  id: number | null;
  width: number;
  height: number;
  /** Such as RGBA8 or RGBA16F. */
  format: string;
  /** 0 when it is not multisampled. */
  samples: number;
}

export class SideChannel {
  /** Each as it was last seen. */
  private readonly seen = new Map<string, Target>();
  private processes = 0;

  constructor(
    private readonly onNote: (note: Message) => void,
    private readonly sound?: ProgramSound,
  ) {}

  /** Windows first. */
  get targets(): Target[] {
    const distinct = new Map([...this.seen.values()].map((target) => [JSON.stringify(target), target]));
    return [...distinct.values()].sort((one, other) => (one.id ?? 0) - (other.id ?? 0));
  }

  admit(socket: Socket): void {
    const process = this.processes++;
    readMessages(socket, (message, payload) => {
      const { kind, slot, owner, width, height, text: format, samples } = message;
      if (kind === Kind.note) this.onNote(message);
      if (kind === Kind.sound) this.sound?.receive(message, payload);
      if (kind === Kind.target) {
        this.seen.set(`${process} ${owner} ${slot}`, { id: slot || null, width, height, format, samples });
      }
      if (kind !== Kind.soundFormat) return;
      const refusal = this.sound?.refusalOf(message, socket);
      if (refusal) this.onNote({ ...message, text: refusal });
      sendReply(socket, { kind: refusal ? Kind.refuse : Kind.accept });
    });
  }
}
