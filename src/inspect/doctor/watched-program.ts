// node watched-program.js DEVICE: the program that the doctor watches. It exits with 1 if a copy comes back changed.
import { open } from '../../device/device.js';
import { faultInCopies } from './check-copies.js';

await using device = await open(process.argv[2]);
// The first 64 MiB of ordinary memory are left to the driver, so the third round is the one that is carried.
if (await faultInCopies(device, ['engine', 'engine', 'engine'])) process.exitCode = 1;
