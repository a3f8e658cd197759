// Concurrent work that fails as one, and things that it takes turns with.

/** Tasks that stop at the first failure or at an abort. */
export class TaskGroup {
  private failure: { error: unknown } | undefined;
  private readonly running = new Set<Promise<void>>();

  constructor(private readonly signal: AbortSignal | undefined) {}

  get stopped(): boolean {
    return this.failure !== undefined || this.signal?.aborted === true;
  }

  /** Throws the reason for stopping, if there is one. */
  check(): void {
    this.signal?.throwIfAborted();
    if (this.failure) throw this.failure.error;
  }

  /** Starts a task at once. The promise never rejects: a failure shows in `check`. */
  run(task: () => Promise<void>): Promise<void> {
    const settled = task()
      .catch((error: unknown) => void (this.failure ??= { error }))
      .finally(() => this.running.delete(settled));
    this.running.add(settled);
    return settled;
  }

  /** Waits until nothing runs any more, and only then reports a failure. */
  async finish(): Promise<void> {
    while (this.running.size > 0) await Promise.all(this.running);
    this.check();
  }
}

/** Lends up to `most` things, made when first needed, in the order of asking. */
export class Lender<Thing> {
  readonly made: Thing[] = [];
  private readonly idle: Thing[] = [];
  private readonly waiting: ((thing: Thing) => void)[] = [];

  constructor(
    private readonly most: number,
    private readonly make: () => Thing,
  ) {}

  async borrow(): Promise<Thing> {
    if (this.idle.length > 0) return this.idle.pop()!;
    if (this.made.length === this.most) return new Promise((resolve) => this.waiting.push(resolve));
    this.made.push(this.make());
    return this.made.at(-1)!;
  }

  giveBack(thing: Thing): void {
    const next = this.waiting.shift();
    if (next) next(thing);
    else this.idle.push(thing);
  }
}
