// Launches every shipped CUDA kernel and every variant of the generated ones, or only the kind that its argument names.
// scripts/sanitize.sh runs this under compute-sanitizer.
const KINDS: Record<string, () => Promise<unknown>> = {
  generated: () => import('./generated-kernels.js'),
  shipped: () => import('./shipped-kernels.js'),
};

for (const kind of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(KINDS)) {
  const launch = KINDS[kind];
  if (!launch) throw new Error(`There are no ${kind} kernels. Name one of: ${Object.keys(KINDS).join(', ')}.`);
  await launch();
}
