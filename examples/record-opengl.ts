// OpenGL with no window, through EGL: what record-texture.ts draws with. Any other way to a GL context does as well.
import koffi from 'koffi';

const EGL_PLATFORM_DEVICE = 0x313f;
const EGL_EXTENSIONS = 0x3055;
const EGL_OPENGL_API = 0x30a2;
/** EGL_SURFACE_TYPE: EGL_PBUFFER_BIT, EGL_RENDERABLE_TYPE: EGL_OPENGL_BIT, EGL_NONE. */
const CONFIG = Int32Array.of(0x3033, 1, 0x3040, 8, 0x3038);

export const GL = {
  TEXTURE_2D: 0x0de1,
  RGBA: 0x1908,
  RGBA8: 0x8058,
  UNSIGNED_BYTE: 0x1401,
  FRAMEBUFFER: 0x8d40,
  COLOR_ATTACHMENT0: 0x8ce0,
  COLOR_BUFFER_BIT: 0x4000,
  SCISSOR_TEST: 0x0c11,
  VERTEX_SHADER: 0x8b31,
  FRAGMENT_SHADER: 0x8b30,
  LINK_STATUS: 0x8b82,
  TRIANGLES: 4,
} as const;

type Call = (...args: unknown[]) => unknown;

export class OpenGl {
  private readonly egl = koffi.load('libEGL.so.1');
  private readonly gl = koffi.load('libOpenGL.so.0');
  private readonly calls = new Map<string, Call>();
  private readonly display: unknown;
  private readonly context: unknown;

  /** Makes a context current on an NVIDIA card if there is one, or else on any device. Throws where there is none. */
  constructor() {
    const devices = new BigUint64Array(16);
    const count = new Int32Array(1);
    this.extension('int eglQueryDevicesEXT(int, void *, void *)')(devices.length, devices, count);
    const extensions = this.extension('str eglQueryDeviceStringEXT(uintptr_t, int)');
    const hasCuda = (device: bigint): number => Number(String(extensions(device, EGL_EXTENSIONS)).includes('_cuda'));
    const displayOf = this.extension('void *eglGetPlatformDisplayEXT(uint, uintptr_t, void *)');
    this.display = [...devices.subarray(0, count[0])]
      .sort((a, b) => hasCuda(b) - hasCuda(a))
      .map((device) => displayOf(EGL_PLATFORM_DEVICE, device, null))
      .find((display) => this.call('int eglInitialize(void *, void *, void *)', display, null, null));
    if (!this.display) throw new Error('EGL has no device to draw with.');

    const config = new BigUint64Array(1);
    this.call('int eglBindAPI(uint)', EGL_OPENGL_API);
    this.call('int eglChooseConfig(void *, void *, void *, int, void *)', this.display, CONFIG, config, 1, count);
    this.context = this.call(
      'void *eglCreateContext(void *, uintptr_t, void *, void *)',
      this.display,
      config[0],
      null,
      null,
    );
    if (!this.context || !this.setCurrent(true)) throw new Error('EGL could not make an OpenGL context.');
  }

  /** Calls an EGL or OpenGL function by its C declaration. */
  call(declaration: string, ...args: unknown[]): unknown {
    if (!this.calls.has(declaration)) {
      this.calls.set(declaration, (/\begl[A-Z]/.test(declaration) ? this.egl : this.gl).func(declaration));
    }
    return this.calls.get(declaration)!(...args);
  }

  setCurrent(current: boolean): boolean {
    const context = current ? this.context : null;
    return this.call('int eglMakeCurrent(void *, void *, void *, void *)', this.display, null, null, context) !== 0;
  }

  /** A new name from a function such as `glGenTextures`. */
  generate(kind: 'Textures' | 'Framebuffers' | 'Buffers' | 'VertexArrays'): number {
    const name = new Uint32Array(1);
    this.call(`void glGen${kind}(int, void *)`, 1, name);
    return name[0]!;
  }

  /** `pixels` are RGBA, bottom row first. */
  createTexture(width: number, height: number, pixels?: Uint8Array, format: number = GL.RGBA8): number {
    const texture = this.generate('Textures');
    this.call('void glBindTexture(uint, uint)', GL.TEXTURE_2D, texture);
    this.call('void glTexStorage2D(uint, int, uint, int, int)', GL.TEXTURE_2D, 1, format, width, height);
    const upload = 'void glTexSubImage2D(uint, int, int, int, int, int, uint, uint, void *)';
    if (pixels) this.call(upload, GL.TEXTURE_2D, 0, 0, 0, width, height, GL.RGBA, GL.UNSIGNED_BYTE, pixels);
    return texture;
  }

  /** Binds a new framebuffer that draws into `texture`. */
  drawInto(texture: number): number {
    const framebuffer = this.generate('Framebuffers');
    this.call('void glBindFramebuffer(uint, uint)', GL.FRAMEBUFFER, framebuffer);
    const attach = 'void glFramebufferTexture2D(uint, uint, uint, uint, int)';
    this.call(attach, GL.FRAMEBUFFER, GL.COLOR_ATTACHMENT0, GL.TEXTURE_2D, texture, 0);
    return framebuffer;
  }

  useProgram(vertexSource: string, fragmentSource: string): number {
    const program = this.call('uint glCreateProgram()') as number;
    const sources = new Map<number, string>([
      [GL.VERTEX_SHADER, vertexSource],
      [GL.FRAGMENT_SHADER, fragmentSource],
    ]);
    for (const [kind, source] of sources) {
      const shader = this.call('uint glCreateShader(uint)', kind);
      this.call('void glShaderSource(uint, int, const char **, void *)', shader, 1, [source], null);
      this.call('void glCompileShader(uint)', shader);
      this.call('void glAttachShader(uint, uint)', program, shader);
    }
    const linked = new Int32Array(1);
    this.call('void glLinkProgram(uint)', program);
    this.call('void glGetProgramiv(uint, uint, void *)', program, GL.LINK_STATUS, linked);
    if (!linked[0]) throw new Error('The shaders did not compile.');
    this.call('void glUseProgram(uint)', program);
    return program;
  }

  close(): void {
    this.setCurrent(false);
    this.call('int eglDestroyContext(void *, void *)', this.display, this.context);
  }

  private extension(declaration: string): Call {
    const name = /egl\w+/.exec(declaration)![0];
    const address = this.call('void *eglGetProcAddress(str)', name);
    if (!address) throw new Error(`This EGL lacks ${name}.`);
    const type = koffi.proto(declaration.replace(name, `${name}_${prototypes++}`));
    return (...args) => koffi.call(address, type, ...args) as unknown;
  }
}

/** koffi refuses to declare one name twice. */
let prototypes = 0;
