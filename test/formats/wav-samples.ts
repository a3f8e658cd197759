export function chunk(id: string, content: Uint8Array, size = content.length) {
  const head = Buffer.from(`${id}....`);
  head.writeUInt32LE(size, 4);
  return Buffer.concat([head, content, Buffer.alloc(content.length % 2)]);
}

/** A WAV file at 8000 Hz. `size` and `riffSize` replace what its header would truly say. */
export function wav(samples: Uint8Array, options = {}) {
  const { codec = 1, channels = 2, bits = 16, size, riffSize, before = [], after = [] } = options;
  const { frameBytes = (channels * bits) / 8 } = options;
  const format = Uint16Array.of(codec, channels, 8000, 0, 0, 0, frameBytes, bits);
  const chunks = [chunk('fmt ', Buffer.from(format.buffer)), ...before, chunk('data', samples, size), ...after];
  return chunk('RIFF', Buffer.concat([Buffer.from('WAVE'), ...chunks]), riffSize);
}
