import assert from 'node:assert/strict';
import { test } from 'node:test';
import { findingsOf } from '#lib/inspect/doctor/findings.js';
import { safeBound } from '#lib/inspect/doctor/pin-cap.js';
import { NO_GPU, pinlane } from '../support/command.js';
import { driverDoubleEnv, withoutDriverDouble } from '../support/driver-double.js';
import { runJson } from './support.js';

const MiB = 2 ** 20;
const skip = withoutDriverDouble;
const adviceOn = (findings, topic: string) => findings.find((finding) => finding.topic === topic).advice;

test('without a GPU it describes the host, and says how to get a driver', () => {
  const { status, stdout } = pinlane(['doctor', '--pin-cap'], NO_GPU);
  assert.equal(status, 0);
  assert.match(stdout, /cores[^]*runs on the CPU[^]*What to do[^]*install driver 525/);
});

test('it reports each card, its link and its peers, with what to do', { skip }, () => {
  const env = driverDoubleEnv({ devices: 2, peer: 'zeros', otherProcess: 512 * MiB });
  const report = runJson('doctor', [], { ...env, PINLANE_NVRTC_LIBRARY: '/no/such/libnvrtc.so' });
  const [first, second] = report.gpus;
  assert.deepEqual(first.link, { generation: 3, width: 8, maxGeneration: 4, maxWidth: 16 });
  assert.deepEqual([first.copyEngines, first.context.bytes, first.addressesOrdinaryMemory], [2, 100 * MiB, false]);
  assert.deepEqual(
    [first.peers, second.peers, report.pinCap],
    [{ 'cuda:1': 'corrupt' }, { 'cuda:0': 'corrupt' }, null],
  );
  assert.match(adviceOn(report.findings, 'NVRTC'), /pip install nvidia-cuda-nvrtc-cu12/);
  assert.match(adviceOn(report.findings, 'link'), /16 lanes/);
  assert.match(adviceOn(report.findings, 'peer cuda:1'), /ACS/);

  assert.equal(adviceOn(report.findings, 'copy engines'), null);
  const host = { ...report.host, system: 'linux', hugePages: 'never', numaNodes: 2 };
  const findings = findingsOf({ ...report, host, gpus: [{ ...first, numaNode: 1, copyEngines: 1 }] });
  assert.match(adviceOn(findings, 'huge pages'), /echo madvise/);
  assert.match(adviceOn(findings, 'NUMA node'), /--membind=1/);
  assert.match(adviceOn(findings, 'copy engines'), /take turns/);
});

test('results are checked on request, and a card that changes bytes fails', { skip }, () => {
  const faultsOf = (env, status) =>
    runJson('doctor', ['--check'], env, status).checks.map(({ device, work, fault }) => [device, work, fault !== null]);
  const kinds = ['copies', 'transforms', 'files', 'recording', 'watching'];
  const all = (device, failed) => kinds.map((work) => [device, work, failed]);
  assert.deepEqual(faultsOf(NO_GPU, 0), all('cpu', false).slice(0, -1));
  assert.deepEqual(faultsOf(driverDoubleEnv(), 0), all('cuda:0', false));
  assert.deepEqual(faultsOf(driverDoubleEnv({ garbles: true }), 1), all('cuda:0', true));
});

test('the pin cap is found on request, and the search stops at its bound', { skip }, () => {
  const search = (bound: string) =>
    runJson('doctor', ['--pin-cap', bound], driverDoubleEnv({ pinnedCap: 45 * MiB })).pinCap;
  const { bytes, refusal } = search('100MiB');
  assert.equal(bytes, 45 * MiB);
  assert.match(refusal, /refused/);
  assert.deepEqual(search('20MiB'), { bytes: 20 * MiB, bound: 20 * MiB, refusal: null });
  assert.equal(safeBound(1e15, 600 * MiB), 300 * MiB);
});

test('memory names the other processes, where there is NVML', { skip }, () => {
  const env = driverDoubleEnv({ otherProcess: 512 * MiB });
  const [{ pid, bytes }, ...rest] = runJson('memory', [], env).devices[0].processes;
  assert.deepEqual([pid, bytes, rest], [process.pid, 512 * MiB, []]);
  assert.match(pinlane(['memory'], env).stdout, /node(\.exe)? \(pid \d+\) 537 MB/);
  assert.match(pinlane(['memory'], { ...env, PINLANE_NVML_LIBRARY: '/no/such.so' }).stdout, /cannot be named/);
});
