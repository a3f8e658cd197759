// The little OpenGL that recording needs, on whichever context is current. It leaves that context's state as it was.
import koffi from 'koffi';
import { invalidArgument, unsupported } from '../core/errors.js';
import type { Address } from './address.js';
import type { FrameFormat } from './utvideo.js';
import { bindWglCall } from './windows/gl.js';

export const GL = {
  VERSION: 0x1f02,
  TEXTURE_2D: 0x0de1,
  TEXTURE_BINDING_2D: 0x8069,
  TEXTURE_WIDTH: 0x1000,
  TEXTURE_HEIGHT: 0x1001,
  TEXTURE_INTERNAL_FORMAT: 0x1003,
  TEXTURE_ALPHA_SIZE: 0x805f,
  RGBA: 0x1908,
  RGBA8: 0x8058,
  UNSIGNED_BYTE: 0x1401,
  READ_FRAMEBUFFER: 0x8ca8,
  READ_FRAMEBUFFER_BINDING: 0x8caa,
  COLOR_ATTACHMENT0: 0x8ce0,
  FRAMEBUFFER_COMPLETE: 0x8cd5,
  PIXEL_PACK_BUFFER: 0x88eb,
  PIXEL_PACK_BUFFER_BINDING: 0x88ed,
  PACK_ROW_LENGTH: 0x0d02,
  PACK_SKIP_ROWS: 0x0d03,
  PACK_SKIP_PIXELS: 0x0d04,
  PACK_ALIGNMENT: 0x0d05,
} as const;

const SIGNATURES = {
  glGetString: ['uintptr_t', 'uint'],
  glGetError: ['uint', ''],
  glGetIntegerv: ['void', 'uint, void *'],
  glIsTexture: ['uint8_t', 'uint'],
  glBindTexture: ['void', 'uint, uint'],
  glGetTexLevelParameteriv: ['void', 'uint, int, uint, void *'],
  glGenFramebuffers: ['void', 'int, void *'],
  glDeleteFramebuffers: ['void', 'int, void *'],
  glBindFramebuffer: ['void', 'uint, uint'],
  glFramebufferTexture2D: ['void', 'uint, uint, uint, uint, int'],
  glCheckFramebufferStatus: ['uint', 'uint'],
  glBindBuffer: ['void', 'uint, uint'],
  glPixelStorei: ['void', 'uint, int'],
  glReadPixels: ['void', 'int, int, int, int, uint, uint, uintptr_t'],
} as const;

type Calls = Record<keyof typeof SIGNATURES, (...args: unknown[]) => number>;

const usesWgl = process.platform === 'win32';
/** On Linux each of them reaches the current context, be it GLX or EGL, OpenGL or OpenGL ES. */
const LIBRARIES = usesWgl ? ['opengl32.dll'] : ['libOpenGL.so.0', 'libGL.so.1', 'libGLESv2.so.2'];
const TIGHT_PACKING = new Map<number, number>([
  [GL.PACK_ALIGNMENT, 4],
  [GL.PACK_ROW_LENGTH, 0],
  [GL.PACK_SKIP_ROWS, 0],
  [GL.PACK_SKIP_PIXELS, 0],
]);

let loaded: Calls | undefined;
const result = new Int32Array(new ArrayBuffer(4));

function bindLibrary(name: string): Calls | undefined {
  try {
    const library = koffi.load(name);
    const calls = Object.entries(SIGNATURES).map(([call, [returns, takes]]) => [
      call,
      usesWgl ? bindWglCall(library, call, returns, takes) : library.func(`${returns} ${call}(${takes})`),
    ]);
    return Object.fromEntries(calls) as Calls;
  } catch {
    return undefined;
  }
}

function gl(): Calls {
  for (const name of LIBRARIES) loaded ??= bindLibrary(name);
  if (loaded) return loaded;
  throw unsupported(
    `Recording a texture needs Linux or Windows, and ${LIBRARIES.join(' or ')}. Pass the pixels as bytes.`,
  );
}

function integer(name: number): number {
  gl().glGetIntegerv(name, result);
  return result[0]!;
}

function levelParameter(name: number): number {
  result[0] = 0;
  gl().glGetTexLevelParameteriv(GL.TEXTURE_2D, 0, name, result);
  return result[0];
}

export function hasGlContext(): boolean {
  return gl().glGetString(GL.VERSION) !== 0;
}

function findBoundFault({ width, height }: FrameFormat): string | undefined {
  const size = `${levelParameter(GL.TEXTURE_WIDTH)}x${levelParameter(GL.TEXTURE_HEIGHT)}`;
  if (size !== `${width}x${height}`) return `is ${size}, and the take is ${width}x${height}. Start a new take for it`;
  const format = levelParameter(GL.TEXTURE_INTERNAL_FORMAT);
  if (format === GL.RGBA8 || (format === GL.RGBA && levelParameter(GL.TEXTURE_ALPHA_SIZE) === 8)) return undefined;
  return `has the internal format 0x${format.toString(16)}, not GL_RGBA8. Blit it into a GL_RGBA8 texture first`;
}

/** Throws unless a context is current and `texture` is a 2D RGBA8 texture of the frame's size in it. */
export function checkTexture(texture: number, format: FrameFormat): void {
  if (!hasGlContext()) {
    throw invalidArgument('No OpenGL context is current on this thread. Keep it current until frame() settles.');
  }
  if (!gl().glIsTexture(texture)) throw invalidArgument(`The current OpenGL context has no texture named ${texture}.`);
  const bound = integer(GL.TEXTURE_BINDING_2D);
  gl().glBindTexture(GL.TEXTURE_2D, texture);
  if (integer(GL.TEXTURE_BINDING_2D) !== texture) {
    // The refused binding has set the error flag.
    gl().glGetError();
    throw invalidArgument(`Texture ${texture} is not a GL_TEXTURE_2D. Blit it into one first.`);
  }
  const fault = findBoundFault(format);
  gl().glBindTexture(GL.TEXTURE_2D, bound);
  if (fault) throw invalidArgument(`Texture ${texture} ${fault}.`);
}

/** Reads a checked texture into host memory, bottom row first. It waits for the drawing to finish. */
export function readTexture(texture: number, { width, height }: FrameFormat, target: Address): void {
  const calls = gl();
  const framebuffer = integer(GL.READ_FRAMEBUFFER_BINDING);
  const buffer = integer(GL.PIXEL_PACK_BUFFER_BINDING);
  const packing = [...TIGHT_PACKING.keys()].map((name) => [name, integer(name)]);
  const own = new Uint32Array(1);
  calls.glGenFramebuffers(1, own);
  calls.glBindFramebuffer(GL.READ_FRAMEBUFFER, own[0]);
  calls.glFramebufferTexture2D(GL.READ_FRAMEBUFFER, GL.COLOR_ATTACHMENT0, GL.TEXTURE_2D, texture, 0);
  calls.glBindBuffer(GL.PIXEL_PACK_BUFFER, 0);
  for (const [name, value] of TIGHT_PACKING) calls.glPixelStorei(name, value);

  const readable = calls.glCheckFramebufferStatus(GL.READ_FRAMEBUFFER) === GL.FRAMEBUFFER_COMPLETE;
  if (readable) calls.glReadPixels(0, 0, width, height, GL.RGBA, GL.UNSIGNED_BYTE, target);

  for (const [name, value] of packing) calls.glPixelStorei(name, value);
  calls.glBindBuffer(GL.PIXEL_PACK_BUFFER, buffer);
  calls.glBindFramebuffer(GL.READ_FRAMEBUFFER, framebuffer);
  calls.glDeleteFramebuffers(1, own);
  if (!readable) throw invalidArgument(`OpenGL cannot read level 0 of texture ${texture}. Make that its base level.`);
}
