// A thread of the crew. It takes a unit from each of its jobs in turn, so that copies to several GPUs run at once.
import { parentPort, receiveMessageOnPort, workerData } from 'node:worker_threads';
import { announceStart } from '../core/guarded-worker.js';
import { napOn, workOn, type Job } from './job.js';

const { index } = workerData as { index: number };
const port = parentPort!;

port.on('message', (first: Job) => {
  const jobs = [first];
  for (let job = jobs.shift(); job; job = jobs.shift()) {
    const outcome = workOn(job, index);
    for (let next; (next = receiveMessageOnPort(port));) jobs.push(next.message as Job);
    if (outcome === 'busy' && jobs.length === 0) napOn(job, 0.2);
    if (outcome !== 'exhausted') jobs.push(job);
  }
});
announceStart();
