import koffi from 'koffi';
import { unsupported } from '../../core/errors.js';

type Library = ReturnType<typeof koffi.load>;
type GlCall = (...args: unknown[]) => number;

/** opengl32.dll exports only OpenGL 1.1. A later call belongs to the current context's driver, so it is found each time. */
export function bindWglCall(library: Library, name: string, returns: string, takes: string): GlCall {
  try {
    return library.func(`${returns} ${name}(${takes})`) as GlCall;
  } catch {
    const find = library.func('intptr_t wglGetProcAddress(str)') as (name: string) => number | bigint;
    const type = koffi.proto(returns, takes.split(', '));
    return (...args) => {
      const address = BigInt(find(name));
      // Some drivers say no with a small number.
      if (address > 3n) return koffi.call(address, type, ...args) as number;
      throw unsupported(
        `Recording a texture needs OpenGL 3.0, and the current context lacks ${name}. ` +
          "Install the card's own driver, or pass the pixels as bytes.",
      );
    };
  }
}
