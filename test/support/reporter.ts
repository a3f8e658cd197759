// Node's own report, and then what was skipped. A reason may end in `: run COMMAND`, the command that adds its tests.
import { Readable } from 'node:stream';
import { spec } from 'node:test/reporters';

function summarizeSkips(reasons: string[]): string {
  const byCommand = new Map<string | undefined, Map<string, number>>();
  for (const [reason, command] of reasons.toSorted().map((text) => text.split(': run '))) {
    const counts = byCommand.get(command) ?? new Map();
    byCommand.set(command, counts.set(reason, (counts.get(reason) ?? 0) + 1));
  }
  // What no command adds comes first.
  const commands = [...byCommand.keys()].sort().reverse();
  const groups = commands.map((command) => {
    const lines = [...byCommand.get(command)].map(([reason, count]) => `${String(count).padStart(5)}  ${reason}\n`);
    return `\nSkipped tests and suites${command ? ` that \`${command}\` adds` : ''}:\n${lines.join('')}`;
  });
  return groups.join('');
}

export default async function* report(events) {
  const reasons: string[] = [];
  async function* noteSkips() {
    for await (const event of events) {
      const { skip } = event.data ?? {};
      if (event.type === 'test:pass' && skip) reasons.push(skip === true ? 'no reason given' : skip);
      yield event;
    }
  }
  yield* Readable.from(noteSkips()).compose(new spec());
  yield summarizeSkips(reasons);
}
