// Which scope each new array of a device belongs to. It follows a function across `await`, and no other code meanwhile.
import { AsyncLocalStorage } from 'node:async_hooks';

export interface Member {
  scope: Scope<this> | undefined;
}

export interface Scope<Each> {
  readonly members: Set<Each>;
  readonly outer: Scope<Each> | undefined;
}

export class Scopes<Each extends Member> {
  private readonly current = new AsyncLocalStorage<Scope<Each>>();
  private readonly opened = new Set<Scope<Each>>();

  /** Work that a scope started and did not await goes on in the scope around it. */
  private adopt(member: Each, innermost: Scope<Each> | undefined): void {
    let scope = innermost;
    while (scope && !this.opened.has(scope)) scope = scope.outer;
    member.scope = scope;
    scope?.members.add(member);
  }

  add(member: Each): void {
    if (this.opened.size > 0) this.adopt(member, this.current.getStore());
  }

  open(): Scope<Each> {
    const scope = { members: new Set<Each>(), outer: this.current.getStore() };
    this.opened.add(scope);
    return scope;
  }

  run<Result>(scope: Scope<Each>, work: () => Result): Result {
    return this.current.run(scope, work);
  }

  /** Hands the members that are `kept` to the scope around it, and returns the others. */
  close(scope: Scope<Each>, kept: ReadonlySet<Each>): Each[] {
    this.opened.delete(scope);
    // Following promises slows all of them down.
    if (this.opened.size === 0) this.current.disable();
    const members = [...scope.members];
    for (const member of members) if (kept.has(member)) this.adopt(member, scope.outer);
    scope.members.clear();
    return members.filter((member) => !kept.has(member));
  }
}
