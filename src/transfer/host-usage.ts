import { Usage } from '../memory/usage.js';

/** The unfinished copies on host memory, of every device: a download into an array comes before an upload from it. */
export const hostUsage = new Usage();
