// Draws with OpenGL into a texture and records it, with its alpha and a tone. On an NVIDIA card no pixel of it
// leaves the GPU before it is compressed.
//
//   npm run example -- record-texture [OUT.mkv] [WIDTHxHEIGHT] [FRAMES]
import { open, record } from 'pinlane';
import { GL, OpenGl } from './record-opengl.js';

const [path = 'orbit.mkv', size = '1280x720', length = '120'] = process.argv.slice(2);
const [width = 0, height = 0] = size.split('x').map(Number);
const fps = 60;
const rate = 48000;

const WHOLE_PICTURE = `#version 330
  out vec2 place;
  void main() {
    place = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 4.0 - 1.0;
    gl_Position = vec4(place, 0.0, 1.0);
  }`;
const ORBITING_GLOW = `#version 330
  uniform float time, aspect;
  in vec2 place;
  out vec4 colour;
  void main() {
    vec2 centre = 0.5 * vec2(sin(3.0 * time), cos(3.0 * time));
    float away = distance(place * vec2(aspect, 1.0), centre);
    colour = vec4(0.5 + 0.5 * cos(8.0 * away + time + vec3(0.0, 2.0, 4.0)), 1.0 - smoothstep(0.1, 0.5, away));
  }`;

const gl = new OpenGl();
const texture = gl.createTexture(width, height);
gl.drawInto(texture);
gl.call('void glViewport(int, int, int, int)', 0, 0, width, height);
gl.call('void glBindVertexArray(uint)', gl.generate('VertexArrays'));
const program = gl.useProgram(WHOLE_PICTURE, ORBITING_GLOW);

function setUniform(name: string, value: number): void {
  gl.call('void glUniform1f(int, float)', gl.call('int glGetUniformLocation(uint, str)', program, name), value);
}

function toneOf(frame: number): Float32Array {
  const first = (frame * rate) / fps;
  return Float32Array.from(
    { length: rate / fps },
    (_, at) => 0.2 * Math.sin((2 * Math.PI * 220 * (first + at)) / rate),
  );
}

const gpu = await open();
const take = await record(path, { device: gpu, width, height, fps, audio: { rate, channels: 1 } });
setUniform('aspect', width / height);
for (let frame = 0; frame < Number(length); frame++) {
  setUniform('time', frame / fps);
  gl.call('void glDrawArrays(uint, int, int)', GL.TRIANGLES, 0, 3);
  await take.audio(toneOf(frame));
  await take.frame({ texture });
}
// Closing lets go of the texture, so it comes before the end of the GL context.
const { frames, bytes, ratio } = await take.close();
gl.close();
await gpu.close();
console.log(`${path}: ${frames} frames in ${(bytes / 1e6).toFixed(1)} MB, ${ratio.toFixed(1)} times smaller than raw`);
