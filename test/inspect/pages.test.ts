import assert from 'node:assert/strict';
import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { gunzipSync } from 'node:zlib';
import { bench, reportLogs } from 'pinlane';
import { root, scratchFolder } from '../support/environment.js';
import { profileOf, runJson, scriptWith } from './support.js';

const executablePath = (process.env.PATH ?? '')
  .split(delimiter)
  .map((folder) => join(folder, 'chromium'))
  .find(existsSync);
const FLAGS = [
  '--disable-gpu',
  '--disable-quic',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];

describe('report pages', { skip: !executablePath && 'needs chromium' }, () => {
  let browser;
  before(
    async () =>
      void (browser = await (await import('playwright-core')).chromium.launch({ executablePath, args: FLAGS })),
  );
  after(() => browser.close());

  /** Opens a report, and fails on any error in it and on any request that it makes. */
  async function visit(path: string, check: (page) => Promise<void>) {
    const page = await browser.newPage({ viewport: { width: 1200, height: 900 } });
    const url = pathToFileURL(path).href;
    const trouble: string[] = [];
    page.on('pageerror', (error) => trouble.push(error.message));
    page.on('console', (message) => trouble.push(message.text()));
    page.on('request', (request) => request.url() === url || trouble.push(request.url()));
    await page.goto(url);
    await check(page);
    assert.deepEqual(trouble, []);
    await page.close();
  }

  /** Waits until every chart has pixels of the scheme's blue. */
  async function expectCharts(page, count: number) {
    assert.equal(await page.locator('canvas').count(), count);
    for (const [colorScheme, blue] of [
      ['light', 0xffc96325],
      ['dark', 0xffffa86e],
    ]) {
      await page.emulateMedia({ colorScheme });
      await page.waitForFunction(
        (pixel) =>
          [...document.querySelectorAll('canvas')].every((canvas) => {
            const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext('2d');
            copy.drawImage(canvas, 0, 0);
            return new Uint32Array(copy.getImageData(0, 0, canvas.width, canvas.height).data.buffer).includes(pixel);
          }),
        blue,
        { timeout: 10_000 },
      );
    }
  }

  test('a profile is drawn in light and dark, zooms, and keeps names as text', async () => {
    const name = `</script><img src=x onerror="document.title='taken'"><!-- $& '`;
    const { output } = profileOf(
      `const a = gpu.zeros([2048, 2048], 'float32', { name: ${JSON.stringify(name)} }); fft(a);`,
    );
    await visit(output, async (page) => {
      await expectCharts(page, 2);
      assert.ok((await page.locator('main').innerText()).includes(`${name} (float32, 2048x2048)`));
      const { x, y, width, height } = await page.locator('#timeline .u-over').boundingBox();
      let tip = '';
      for (let share = 0.98; share > 0 && !tip.startsWith('fft'); share -= 0.02) {
        await page.mouse.move(x + share * width, y + 0.75 * height);
        tip = await page.locator('#tip').textContent();
      }
      assert.ok(tip.includes(name) && tip.includes('on the device'), tip);
      assert.equal(await page.locator('img').count(), 0);
      await page.mouse.move(0, 0);
      assert.doesNotMatch(await page.locator('#memory .u-legend').innerText(), /\bat\b/);

      const memoryChart = () => page.locator('#memory canvas').evaluate((canvas) => canvas.toDataURL());
      const whole = await memoryChart();
      await page.mouse.move(x + 0.3 * width, y + 5);
      await page.mouse.down();
      await page.mouse.move(x + 0.6 * width, y + 5, { steps: 3 });
      await page.mouse.up();
      assert.notEqual(await memoryChart(), whole);
      await page.mouse.dblclick(x + 9, y + 5);
      assert.equal(await memoryChart(), whole);
    });
  });

  test("another program's page has its ledger, lines and speeds, fits its width, and keeps names as text", async () => {
    const folder = scratchFolder();
    const log = gunzipSync(readFileSync(join(root, 'test/program/version-1.pinlane.gz'))).toString('latin1');
    const name = '"><img src=x>$';
    writeFileSync(join(folder, 'one.pinlane'), log.replaceAll('pytorch_fft.py', name), 'latin1');
    await reportLogs(folder, { output: join(folder, 'report.html') });
    await visit(join(folder, 'report.html'), async (page) => {
      assert.equal(await page.locator('canvas').count(), 2);
      const text = await page.locator('main').innerText();
      assert.ok(text.includes(`${name}:7`) && (await page.locator('img').count()) === 0);
      assert.match(
        text,
        /empty_cache\(\) would give back 3\.15 GB[^]*cached\s.*3\.15 GB\s+3\.15 GB[^]*upload\s[^]*7\.45 GB\/s/,
      );
      const overflows = (boxes) => boxes.filter((box) => box.scrollWidth > box.clientWidth).length;
      assert.equal(await page.locator('.scroll').evaluateAll(overflows), 0);
    });
  });

  test('a comparison has its charts and an interval for each verdict', async () => {
    const output = join(scratchFolder(), 'bench.html');
    const { comparisons } = await bench({ device: 'cpu', seconds: 1, sizes: ['4KiB', '64KiB'], output });
    await visit(output, async (page) => {
      assert.equal(await page.locator('canvas').count(), 3);
      assert.equal(await page.locator('svg circle').count(), comparisons);
      const [left, middle, right] = await page.locator('svg.axis').first().locator('text').allTextContents();
      assert.ok(middle === '1' && Math.abs(left * right - 1) < 0.01 && right > 1);
    });
  });

  test('a million events fit a small heap, and give a small page that draws', async () => {
    // Events that follow on each other share one look at the stack, which keeps this quick.
    const { script, output } = scriptWith(`gpu.empty(256).dispose();
      const { tracer } = await import(${JSON.stringify(import.meta.resolve('#lib/core/trace.js'))});
      for (let at = performance.now(), left = 1e6; left > 0; left--) {
        const interval = { start: at, end: at + (left % 7) * 1e-5 };
        tracer.record({ kind: 'kernel', call: 'step', startedAt: at, endedAt: (at += 1e-4), stream: 'compute', timing: () => interval });
      }`);
    const args = ['--device', 'cpu', '-o', output, script];
    assert.ok(runJson('profile', args, { NODE_OPTIONS: '--max-old-space-size=128' }).events >= 1e6);
    assert.ok(statSync(output).size < 3e6);
    await visit(output, async (page) => {
      await page.locator('#memory .u-over').hover({ timeout: 10_000 });
      assert.match(await page.locator('#memory .u-legend').innerText(), /cached\s*1\.02 kB/);
    });
  });
});
