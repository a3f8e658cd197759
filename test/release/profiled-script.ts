// It wastes memory, so that a profile of it has advice. Its argument is its exit status.
import { fft, open } from 'pinlane';

const device = await open('cpu');
fft(device.zeros([512, 1024], 'complex64', { name: 'signal' }));
process.exitCode = Number(process.argv[2]);
