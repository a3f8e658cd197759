export { PinlaneError, type ErrorCode } from './core/errors.js';
