const FROM_THE_CONSOLE = ['SIGINT', 'SIGBREAK'] as const;

/** Until disposed, Ctrl-C and Ctrl-Break leave this process running. The console gives them to the program itself. */
export function sitOutInterrupts(onInterrupt: () => void): Disposable {
  for (const signal of FROM_THE_CONSOLE) process.on(signal, onInterrupt);
  return { [Symbol.dispose]: () => FROM_THE_CONSOLE.forEach((signal) => process.off(signal, onInterrupt)) };
}
