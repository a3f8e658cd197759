/** Empty for a rate that is not known. */
export function formatRate(bytesPerSecond: number | null | undefined): string {
  if (bytesPerSecond === null || bytesPerSecond === undefined) return '';
  const rate = bytesPerSecond / 1e9;
  return `${rate >= 999.5 ? rate.toFixed(0) : rate.toPrecision(3)} GB/s`;
}

export function formatDuration(seconds: number): string {
  if (seconds === 0) return '0';
  const [scale, unit] = seconds >= 0.9995 ? [1, 's'] : seconds >= 0.9995e-3 ? [1e3, 'ms'] : [1e6, 'µs'];
  const value = seconds * scale;
  return `${value.toFixed(value >= 100 ? 0 : value >= 10 ? 1 : 2)} ${unit}`;
}

/** A size as it is usually asked for: `16 MiB` where that is exact. */
export function formatExactSize(bytes: number): string {
  const power = [3, 2, 1].find((candidate) => bytes % 1024 ** candidate === 0) ?? 0;
  return `${bytes / 1024 ** power} ${['B', 'KiB', 'MiB', 'GiB'][power]!}`;
}

export function formatCount(count: number, noun: string): string {
  const plural = noun.replace(/copy$/, 'copie').replace(/ss$/, 'sse');
  return `${count.toLocaleString('en')} ${count === 1 ? noun : `${plural}s`}`;
}
