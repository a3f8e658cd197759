import { hasCode } from '../../core/errors.js';
import { isTaken, withSuffix } from '../../formats/output-path.js';
import { Output } from '../../formats/output.js';

/** `take-2.mkv`, `take-3.mkv` and so on. The user named none of these, so none is ever replaced. */
export async function claimNextFree(first: Output): Promise<Output> {
  for (let number = 2; ; number++) {
    const name = withSuffix(first.name, `-${number}`);
    try {
      if (!(await isTaken(name))) return await Output.claim(name);
    } catch (error) {
      // Another job has the name.
      if (!hasCode(error, 'INVALID_ARGUMENT')) throw error;
    }
  }
}
