/** Why a call failed. Programs branch on this, never on the message. */
export type ErrorCode =
  | 'OUT_OF_MEMORY'
  | 'DISPOSED'
  | 'INVALID_ARGUMENT'
  | 'BAD_FILE'
  | 'IO'
  | 'NO_DEVICE'
  | 'UNSUPPORTED'
  | 'DRIVER'
  | 'DEVICE_LOST';

/** Every error that pinlane raises. The message names the cause and the way out. */
export class PinlaneError extends Error {
  override readonly name: string = 'PinlaneError';

  constructor(
    readonly code: ErrorCode,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

export function invalidArgument(message: string): PinlaneError {
  return new PinlaneError('INVALID_ARGUMENT', message);
}

export function unsupported(message: string): PinlaneError {
  return new PinlaneError('UNSUPPORTED', message);
}

export function hasCode(error: unknown, ...codes: ErrorCode[]): error is PinlaneError {
  return error instanceof PinlaneError && codes.includes(error.code);
}

export function toError(thrown: unknown): Error {
  return thrown instanceof Error ? thrown : new Error(String(thrown));
}
