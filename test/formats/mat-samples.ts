// The elements of a MATLAB 5 file, for what SciPy cannot write and for tests that run without it.
const words = (...values) => Buffer.from(Uint32Array.from(values).buffer);

export function element(type, content) {
  return Buffer.concat([words(type, content.length), content, Buffer.alloc(-content.length & 7)]);
}

export function matrix(name, classNumber, shape, parts) {
  const head = [element(6, words(classNumber, 0)), element(5, words(...shape)), element(1, Buffer.from(name))];
  return element(14, Buffer.concat([...head, ...parts]));
}

/** A row of doubles. Members of cells and structs have no names. */
export const numbers = (name, values) =>
  matrix(name, 6, [1, values.length], [element(9, Buffer.from(Float64Array.from(values).buffer))]);

export const cell = (name, members) => matrix(name, 1, [1, members.length], members);

export function struct(name, fields) {
  const names = Buffer.from(
    Object.keys(fields)
      .map((field) => field.padEnd(8, '\0'))
      .join(''),
  );
  return matrix(name, 2, [1, 1], [element(5, words(8)), element(1, names), ...Object.values(fields)]);
}

export function matFile(...variables) {
  return Buffer.concat([Buffer.from(`${'MATLAB 5.0 MAT-file'.padEnd(124)}\0\x01IM`), ...variables]);
}
