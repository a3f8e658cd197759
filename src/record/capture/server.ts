import { once } from 'node:events';
import { createServer, type Socket } from 'node:net';
import { withIo } from '../../formats/file-errors.js';

/** Listens at a local address. Disposing ends every connection too, and may be done twice. */
export async function serve(address: string, admit: (socket: Socket) => void): Promise<Disposable> {
  const sockets = new Set<Socket>();
  const server = createServer((socket) => {
    sockets.add(socket);
    admit(socket.on('error', () => undefined).on('close', () => sockets.delete(socket)));
  });
  await withIo('write', address, () => once(server.listen(address), 'listening'));
  return {
    [Symbol.dispose]() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}
