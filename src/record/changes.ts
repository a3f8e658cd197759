/** Lets the stages of a pipeline sleep until something that they depend on has changed. */
export class Changes {
  private readonly sleepers: (() => void)[] = [];

  announce(): void {
    for (const wake of this.sleepers.splice(0)) wake();
  }

  async until(holds: () => boolean): Promise<void> {
    while (!holds()) await new Promise<void>((resolve) => this.sleepers.push(resolve));
  }
}
