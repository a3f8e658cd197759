// A device makes arrays and kernels, and each of them names its device. So that they need not import what imports
// them, device.ts enters its class here.

// eslint-disable-next-line @typescript-eslint/no-empty-object-type -- See above.
export interface Owners {}

/** `Device`, for the files below it. */
export type Owner = Owners['device'];
