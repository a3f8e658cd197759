/** On Windows, closing the console is SIGHUP, and Ctrl-Break is SIGBREAK. */
const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGBREAK'] as const;

/** Until disposed, the first Ctrl-C or request to end aborts `signal`. A second one ends the process as usual. */
export function catchInterrupt(): Disposable & { readonly signal: AbortSignal } {
  const controller = new AbortController();
  function stopListening(): void {
    for (const name of SIGNALS) process.off(name, interrupt);
  }
  function interrupt(): void {
    stopListening();
    controller.abort();
  }
  for (const name of SIGNALS) process.on(name, interrupt);
  return { signal: controller.signal, [Symbol.dispose]: stopListening };
}
