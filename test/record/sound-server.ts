// Sound servers with two silent outputs, `speakers` (the default) and `other`, on sockets that only the test knows.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { lacks, scratchFolder, until } from '../support/environment.js';

export const withoutPulseAudio = lacks('pulseaudio', 'pactl', 'parec', 'paplay');
export const withoutPipeWire = lacks('pipewire', 'wireplumber', 'pw-dump', 'pw-record', 'pw-play');

/** The variables that lead every client to `folder`, where at first no server listens. */
export function soundVariables(folder = scratchFolder()) {
  return {
    ...{ HOME: folder, XDG_RUNTIME_DIR: folder, XDG_CONFIG_HOME: folder, XDG_STATE_HOME: folder },
    ...{ PULSE_SERVER: `unix:${join(folder, 'pulse-socket')}`, PULSE_COOKIE: join(folder, 'cookie') },
    ...{ PIPEWIRE_RUNTIME_DIR: folder, PIPEWIRE_REMOTE: 'pipewire-0' },
    ...{ DBUS_SESSION_BUS_ADDRESS: 'disabled:', DBUS_SYSTEM_BUS_ADDRESS: 'disabled:' },
  };
}

function newServer(playCommand) {
  const folder = scratchFolder();
  const variables = soundVariables(folder);
  const env = { ...process.env, ...variables };
  const children = [];
  const run = async (program, ...args) => (await promisify(execFile)(program, args, { env })).stdout;
  const server = {
    /** To add to the environment of whatever is to use this server. */
    variables,
    /** Plays a WAV file to its end. */
    play: (path, output = 'speakers') => run(...playCommand(output), path),
    async [Symbol.asyncDispose]() {
      await Promise.all(children.splice(0).map(({ child, ended }) => (child.kill('SIGKILL'), ended)));
    },
  };
  /** Starts a program, and waits until the output of `query` matches. */
  async function start([program, ...args], query, pattern) {
    const child = spawn(program, args, { env, stdio: 'ignore' });
    children.push({ child, ended: once(child, 'exit') });
    try {
      await until(async () => pattern.test(await run(...query).catch(() => '')));
    } catch (error) {
      await server[Symbol.asyncDispose]();
      throw error;
    }
  }
  return { folder, server, start };
}

export async function startPulseAudio() {
  const { folder, server, start } = newServer((output) => ['paplay', `--device=${output}`, '--latency-msec=200']);
  const modules = [
    `module-native-protocol-unix auth-anonymous=1 socket=${join(folder, 'pulse-socket')}`,
    // Without rewinds an idle output works 50 ms ahead, not 2 s, and a monitor hears each sample once.
    ...['speakers', 'other'].map(
      (name) =>
        `module-null-sink sink_name=${name} sink_properties=device.description=${name} rate=48000 format=float32le norewinds=1`,
    ),
  ];
  const flags = ['-n', '--daemonize=no', '--use-pid-file=no', '--exit-idle-time=-1', '--disable-shm', '--realtime=no'];
  await start(
    ['pulseaudio', ...flags, ...modules.map((module) => `--load=${module}`)],
    ['pactl', 'list', 'short', 'sinks'],
    /other/,
  );
  return server;
}

export async function startPipeWire() {
  const { folder, server, start } = newServer((output) => ['pw-play', `--target=${output}`]);
  const modules = [
    'protocol-native',
    'metadata',
    'spa-node-factory',
    'client-node',
    'access',
    'adapter',
    'link-factory',
  ];
  const output = (name, priority) => ({
    factory: 'adapter',
    args: {
      ...{ 'factory.name': 'support.null-audio-sink', 'media.class': 'Audio/Sink', 'audio.position': 'FL,FR' },
      ...{ 'node.name': name, 'priority.session': priority },
    },
  });
  const settings = {
    'context.properties': { 'core.daemon': true, 'core.name': 'pipewire-0', 'support.dbus': false },
    'context.spa-libs': {
      'audio.convert.*': 'audioconvert/libspa-audioconvert',
      'support.*': 'support/libspa-support',
    },
    'context.modules': modules.map((name) => ({ name: `libpipewire-module-${name}` })),
    'context.objects': [output('speakers', 2000), output('other', 1000)],
  };
  writeFileSync(join(folder, 'server.conf'), JSON.stringify(settings, null, 2));
  await start(['pipewire', '-c', join(folder, 'server.conf')], ['pw-dump'], /"other"/);
  // The session manager is to choose the defaults and make the links, and not to look for real devices.
  for (const [part, script] of Object.entries({
    main: 'load_module("metadata") device_defaults.enable()',
    bluetooth: '',
  })) {
    mkdirSync(join(folder, `wireplumber/${part}.lua.d`), { recursive: true });
    writeFileSync(join(folder, `wireplumber/${part}.lua.d/90-enable-all.lua`), script);
  }
  await start(['wireplumber'], ['pw-dump'], /default\.audio\.sink/);
  return server;
}
