/** A place in device or host memory. User-space addresses are below 2^53, so a number holds them exactly. */
export type Address = number;
