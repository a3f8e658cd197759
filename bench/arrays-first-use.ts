// The first kernel of a process: prints the seconds from calling the fused chain to its result.
import { open } from 'pinlane';
import { chainJob } from './array-jobs.js';
import { checkResult } from './array-runs.js';
import { noise, secondsOf } from './harness.js';

await using gpu = await open('cuda');
// An upload runs no kernel, so neither our generator nor the driver's compiler is warm.
using input = await gpu.upload(noise(2 ** 20));
const job = chainJob(input.shape);
const seconds = await secondsOf(() => {
  job.call(input).dispose();
  return gpu.synchronize();
});
using result = job.call(input);
await checkResult(job, [input], result);
console.log(seconds);
