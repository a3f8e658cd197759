// Talks to Python for a thread that blocks until the reply is there.
import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { workerData } from 'node:worker_threads';

const SERVE = `
import contextlib, gc, io, json, os, sys, traceback, warnings
requests, replies, folder = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), 'w'), os.getcwd()
# The programs and their children must not touch the two pipes.
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
os.dup2(2, 1)
for request in map(json.loads, requests):
    sys.argv[1:], names, printed, failure = request['args'], {'__name__': '__main__'}, io.StringIO(), None
    try:
        with contextlib.redirect_stdout(printed), warnings.catch_warnings(): exec(request['program'], names)
    except BaseException: failure = traceback.format_exc()
    # This closes the files that the program left open, as its end would.
    names.clear()
    gc.collect()
    os.chdir(folder)
    print(json.dumps(dict(printed=printed.getvalue(), failure=failure)), file=replies, flush=True)
`;

const { python, port, replies } = workerData;
let ending: string | undefined;

function reply(message: object) {
  port.postMessage(message);
  Atomics.add(replies, 0, 1);
  Atomics.notify(replies, 0);
}

const child = spawn(python, ['-c', SERVE], { stdio: ['pipe', 'pipe', 'inherit'] });
// A Python that is gone is reported when it closes.
for (const source of [child, child.stdin]) source.on('error', () => undefined);
child.on('close', (status, signal) => reply({ failure: (ending = `it ended with ${signal ?? status}`) }));
createInterface(child.stdout).on('line', (line) => reply(JSON.parse(line)));
port.on('message', (request) =>
  ending ? reply({ failure: ending }) : child.stdin.write(`${JSON.stringify(request)}\n`),
);
