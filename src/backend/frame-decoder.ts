// What threads that decode frames for other layers need of the CPU back end.
export { chooseThreadCount } from './cpu/thread-count.js';
export { FrameDecoder, largestValidFrame } from './cpu/utvideo/decoder.js';
export { Thread } from './cpu/utvideo/thread.js';
