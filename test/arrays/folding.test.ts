import assert from 'node:assert/strict';
import { test } from 'node:test';
import { abs, add, astype, fft, fftn, fuse, ifft, irfft, irfftn, log10, mean, mul, real, rfft, rfftn } from 'pinlane';
import { flip, max, slidingWindow, square, sub, sum, take, transpose } from 'pinlane';
import { assertLedgerAddsUp, randomArray, warningsOf } from '../support/arrays.js';
import { onCuda, onEveryBackend } from '../support/backends.js';
import { differenceOf, needsNumpy, numpyResults } from './against-numpy.js';

const power = (a) => square(abs(a));

/** Each job with its NumPy, its operands, and the passes that it takes on a GPU. */
const JOBS = [
  {
    run: (a, b, c) => mul(log10(abs(rfft(mul(sub(astype(a, 'float32'), b), c)))), 20),
    numpy: "20 * np.log10(abs(np.fft.rfft((a.astype('f4') - b) * c)))",
    operands: [
      ['int16', 5, 3, 60],
      ['float32', 60],
      ['float32', 60],
    ],
    passes: 1,
  },
  {
    run: (a, b) => mean(power(rfft(mul(slidingWindow(a, 32, { step: 16 }), b))), { axis: 1 }),
    numpy: '(abs(np.fft.rfft(np.lib.stride_tricks.sliding_window_view(a, 32, -1)[:, ::16] * b)) ** 2).mean(1)',
    operands: [
      ['float32', 3, 700],
      ['float32', 32],
    ],
    passes: 1,
  },
  {
    run: (a, b, c) => log10(mean(power(fft(mul(fft(mul(a, b)), c), { axis: 1 })), { axis: 0 })),
    numpy: 'np.log10((abs(np.fft.fft(np.fft.fft(a * b) * c, axis=1)) ** 2).mean(0))',
    operands: [
      ['complex64', 7, 12, 20],
      ['float32', 20],
      ['float32', 12, 1],
    ],
    passes: 2,
  },
  {
    run: (a) => abs(transpose(rfft(a, { n: 50, axis: 1, norm: 'ortho' }), [1, 2, 0])),
    numpy: "abs(np.fft.rfft(a, 50, 1, 'ortho').transpose(1, 2, 0))",
    operands: [['float64', 4, 33, 5]],
    passes: 1,
  },
  {
    run: (a, b) => add(irfft(flip(a), { n: 15 }), b),
    numpy: 'np.fft.irfft(np.flip(a), 15) + b',
    operands: [
      ['complex128', 6, 11],
      ['float64', 15],
    ],
    passes: 1,
  },
  {
    run: (a) => irfft(mul(a, 2)),
    numpy: 'np.fft.irfft(a * 2)',
    operands: [['float32', 3, 1, 9]],
    passes: 1,
  },
  {
    run: (a) => mul(real(ifft(fft(add(a, 1)))), a),
    numpy: 'np.fft.ifft(np.fft.fft(a + 1)).real * a',
    operands: [['float32', 9, 28]],
    passes: 2,
  },
  {
    run: (a, b) => mul(fft(add(a, 1)), fft(add(b, 2))),
    numpy: 'np.fft.fft(a + 1) * np.fft.fft(b + 2)',
    operands: [
      ['float32', 3, 28],
      ['float32', 3, 28],
    ],
    passes: 2,
  },
  {
    run: (a) => abs(rfftn(transpose(a))),
    numpy: 'abs(np.fft.rfftn(a.T))',
    operands: [['uint8', 12, 10]],
    passes: 2,
  },
  {
    run: (a) => mul(irfftn(mul(a, 3), { shape: [6, 7], norm: 'forward' }), 2),
    numpy: "np.fft.irfftn(a * 3, (6, 7), (1, 2), 'forward') * 2",
    operands: [['complex64', 2, 8, 5]],
    passes: 2,
  },
  {
    run: (a) => sum(fftn(a, { axes: [1] }), { axis: [0, 2] }),
    numpy: 'np.fft.fft(a, axis=1).sum((0, 2))',
    operands: [['complex64', 5, 14, 3]],
    passes: 1,
  },
  // These cannot take the work after the transform in.
  {
    run: (a) => sum(power(fft(mul(a, 2))), { axis: -1 }),
    numpy: '(abs(np.fft.fft(a * 2)) ** 2).sum(-1)',
    operands: [['complex64', 4, 24]],
    passes: 2,
  },
  {
    run: (a) => max(abs(fft(mul(a, 2))), { axis: 0 }),
    numpy: 'abs(np.fft.fft(a * 2)).max(0)',
    operands: [['complex64', 4, 24]],
    passes: 2,
  },
  {
    run: (a) => ((spectrum) => add(spectrum, transpose(spectrum)))(fft(a)),
    numpy: 'np.fft.fft(a) + np.fft.fft(a).T',
    operands: [['complex64', 24, 24]],
    passes: 2,
  },
  {
    run: (a) => take(fft(a), a.device.arange(23, -1, -1), { axis: 1 }),
    numpy: 'np.fft.fft(a)[:, ::-1]',
    operands: [['complex64', 4, 24]],
    passes: 2,
  },
];

const operandsOf = (job) => job.operands.map(([dtype, ...shape], index) => randomArray(shape, dtype, index + 1));

onEveryBackend('Work around a transform', (backend) => {
  test('agrees with NumPy, in one pass for each transform on a GPU', needsNumpy, async () => {
    const gpu = await backend.open();
    const expected = numpyResults(JOBS.map((job) => ({ numpy: job.numpy, operands: operandsOf(job) })));
    for (const [index, job] of JOBS.entries()) {
      const operands = await Promise.all(operandsOf(job).map((host) => gpu.upload(host)));
      const fused = fuse(job.run);
      const difference = differenceOf(await fused(...operands).download(), expected[index], {
        ulps: 64,
        ofLargest: true,
      });
      assert.ok(!difference, `${job.numpy} gives ${difference?.text}`);
      if (backend.id === 'cuda') assert.equal(fused.explain(...operands).length, job.passes, job.numpy);
    }
    assertLedgerAddsUp(gpu);
  });

  test('reuses a consumed argument, whether its lines keep their size or grow', async () => {
    for (const [dtype, work] of [
      ['complex64', (a) => mul(fft(mul(a, 2)), 0.5)],
      ['float32', (a) => rfft(add(a, 0))],
    ] as const) {
      const gpu = await backend.open();
      const a = gpu.ones([8192, 64], dtype);
      const { address } = a;
      let result;
      assert.deepEqual(await warningsOf(async () => void (result = fuse(work, { consume: true })(a))), []);
      assert.equal(result.address, address);
      assert.deepEqual([...(await result.slice(-1).values())].slice(0, 4), [64, 0, 0, 0]);
    }
  });
});

onCuda('Work around a transform', (backend) => {
  test('allocates only its result', async () => {
    const gpu = await backend.open();
    const operands = [gpu.ones([20, 60], 'int16'), gpu.zeros([60]), gpu.ones([60])];
    await gpu.trim();
    assert.deepEqual(fuse(JOBS[0].run)(...operands).shape, [20, 31]);
    assert.deepEqual([gpu.whos().length, gpu.memory().cached, gpu.memory().workspace], [4, 0, 0]);
  });
});
