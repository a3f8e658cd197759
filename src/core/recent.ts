/** What was worked out for the latest keys. It starts afresh when full, which costs less than keeping an order. */
export class Recent<Value> {
  private readonly values = new Map<string, Value>();

  constructor(private readonly limit: number) {}

  get(key: string): Value | undefined {
    return this.values.get(key);
  }

  /** Returns `value`. */
  keep(key: string, value: Value): Value {
    if (this.values.size >= this.limit) this.values.clear();
    this.values.set(key, value);
    return value;
  }

  clear(): void {
    this.values.clear();
  }
}

/** Arguments that are not checked yet, as text that tells valid ones from all others. */
export function argumentKey(value: unknown): string {
  switch (typeof value) {
    case 'number':
      return Object.is(value, -0) ? '-0' : String(value);
    case 'bigint':
      return `${value}n`;
    case 'string':
      return JSON.stringify(value);
    case 'boolean':
    case 'undefined':
      return String(value);
  }
  if (value === null) return 'null';
  if (!Array.isArray(value)) {
    const { re, im } = value as { re?: unknown; im?: unknown };
    return typeof re === 'number' && typeof im === 'number' ? `{${argumentKey(re)},${argumentKey(im)}}` : '?';
  }
  let key = '[';
  for (const item of value) key += `${argumentKey(item)},`;
  return `${key}]`;
}
