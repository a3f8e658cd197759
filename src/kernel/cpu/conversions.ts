// `Arithmetic.convert` on vectors.
import type { Bytes } from './binary.js';
import type { Code } from './code.js';
import { CONVERT, CONVERT_ONE, type Numeric } from './opcodes.js';
import { hold, inPairs, laneByLane, shuffle, type Vectors } from './vectors.js';

export function convert(code: Code, a: Vectors, to: Numeric, unsigned: boolean): Vectors {
  const { vectors } = a;
  const widen = (opcode: Bytes): Vectors => {
    const halves = vectors.flatMap((vector) => [vector, shuffle('highHalves', vector, vector)]);
    const terms = halves.map((half) => [half, opcode]);
    return hold(code, to, terms);
  };
  const narrow = (opcode: Bytes): Vectors => {
    const terms = inPairs(vectors, (first, second) => shuffle('lowHalves', [first, opcode], [second, opcode]));
    return hold(code, to, terms);
  };
  const each = (opcode: Bytes): Vectors => {
    const terms = vectors.map((vector) => [vector, opcode]);
    return hold(code, to, terms);
  };

  switch (`${a.type} to ${to}`) {
    case 'i32 to i64':
      return { ...widen(unsigned ? CONVERT.u32ToI64 : CONVERT.i32ToI64), known: a.known };
    case 'i32 to f32':
      return each(unsigned ? CONVERT.u32ToF32 : CONVERT.i32ToF32);
    case 'i32 to f64':
      return widen(unsigned ? CONVERT.u32ToF64 : CONVERT.i32ToF64);
    case 'i64 to i32': {
      const terms = inPairs(vectors, (first, second) => shuffle('evenWords', first, second));
      return hold(code, to, terms);
    }
    case 'i64 to f32':
      return laneByLane(code, unsigned ? CONVERT_ONE.u64ToF32 : CONVERT_ONE.i64ToF32, [a], to);
    case 'i64 to f64':
      return laneByLane(code, unsigned ? CONVERT_ONE.u64ToF64 : CONVERT_ONE.i64ToF64, [a], to);
    case 'f32 to i32':
      return each(unsigned ? CONVERT.f32ToU32 : CONVERT.f32ToI32);
    case 'f32 to i64':
      return convert(code, convert(code, a, 'f64', false), to, unsigned);
    case 'f32 to f64':
      return widen(CONVERT.f32ToF64);
    case 'f64 to i32':
      return narrow(unsigned ? CONVERT.f64ToU32 : CONVERT.f64ToI32);
    case 'f64 to i64':
      return laneByLane(code, unsigned ? CONVERT_ONE.f64ToU64 : CONVERT_ONE.f64ToI64, [a], to);
    case 'f64 to f32':
      return narrow(CONVERT.f64ToF32);
    default:
      if (a.type === to) return a;
      throw new TypeError(`No step converts ${a.type} to ${to}.`);
  }
}
