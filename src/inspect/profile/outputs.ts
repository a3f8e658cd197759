// The files that a profile writes. Their names are claimed before anything runs.
import { invalidArgument } from '../../core/errors.js';
import { findOutputTarget } from '../../formats/output-path.js';
import { Output } from '../../formats/output.js';

export interface ReportOutputs {
  /** Where to write the report as HTML. */
  output?: string;
  /** Where to write every event in the Chrome trace format. */
  trace?: string;
  /** Allows `output` and `trace` to replace files. */
  force?: boolean;
}

export interface ClaimedOutputs extends AsyncDisposable {
  readonly page: Output | undefined;
  readonly trace: Output | undefined;
}

export async function claimOutputs({ output, trace, force }: ReportOutputs, inputs: string[]): Promise<ClaimedOutputs> {
  const page = output === undefined ? undefined : await Output.claim(output, { inputs, force });
  try {
    if (page && typeof trace === 'string' && page.path === (await findOutputTarget(trace)).path) {
      throw invalidArgument('The report and the trace need different files.');
    }
    const events = trace === undefined ? undefined : await Output.claim(trace, { inputs, force });
    const release = async (): Promise<void> => {
      for (const claimed of [page, events]) await claimed?.[Symbol.asyncDispose]();
    };
    return { page, trace: events, [Symbol.asyncDispose]: release };
  } catch (error) {
    await page?.[Symbol.asyncDispose]();
    throw error;
  }
}
