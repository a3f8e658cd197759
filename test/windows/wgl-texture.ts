// node wgl-texture.js PIXELS WIDTH HEIGHT TAKE: records a texture of a hidden window's WGL context.
import { readFileSync } from 'node:fs';
import koffi from 'koffi';
import { record } from 'pinlane';
import { GL } from '#lib/backend/gl.js';

const [pixels, columns, rows, path] = process.argv.slice(2);
const [width, height] = [Number(columns), Number(rows)];
const [user, gdi, gl] = ['user32.dll', 'gdi32.dll', 'opengl32.dll'].map((name) => koffi.load(name));

const take = await record(path, { width, height, fps: 60 });
await take.frame({ texture: 1 }).catch(({ message }) => console.log(message));

const create = user.func(
  'void *CreateWindowExA(uint, str, str, uint, int, int, int, int, void *, void *, void *, void *)',
);
const surface = user.func('void *GetDC(void *)')(create(0, 'STATIC', '', 0, 0, 0, 16, 16, null, null, null, null));
// A `PIXELFORMATDESCRIPTOR` for a window with OpenGL, in 32 bits.
const format = Uint8Array.from({ length: 40, 0: 40, 2: 1, 4: 0x24, 9: 32 });
const chosen = gdi.func('int ChoosePixelFormat(void *, void *)')(surface, format);
gdi.func('int SetPixelFormat(void *, int, void *)')(surface, chosen, format);
gl.func('int wglMakeCurrent(void *, void *)')(surface, gl.func('void *wglCreateContext(void *)')(surface));

const names = new Uint32Array(1);
gl.func('void glGenTextures(int, void *)')(1, names);
gl.func('void glBindTexture(uint, uint)')(GL.TEXTURE_2D, names[0]);
const define = gl.func('void glTexImage2D(uint, int, int, int, int, int, uint, uint, void *)');
define(GL.TEXTURE_2D, 0, GL.RGBA8, width, height, 0, GL.RGBA, GL.UNSIGNED_BYTE, readFileSync(pixels));
await take.frame({ texture: names[0] });
console.log((await take.close()).textures);
