// What a take says of its alpha. Matroska has no field for it, so it is a tag, which `ffmpeg -c copy` keeps.
import { children, childValue, element, Id, readText, sealedElement, textElement } from './ebml.js';

export const ALPHA_MODES = ['straight', 'premultiplied'] as const;
/** `premultiplied` colours have been multiplied by their alpha, as blending into a transparent picture leaves them. */
export type AlphaMode = (typeof ALPHA_MODES)[number];

const ALPHA_TAG = 'ALPHA';
/** Few enough that neither a cluster nor the other mode's tags could pass for them. */
const MOST_CHANGED_BYTES = 4;

export function writeTags(mode: AlphaMode): Buffer {
  const tag = element(Id.SimpleTag, textElement(Id.TagName, ALPHA_TAG), textElement(Id.TagString, mode));
  return sealedElement(Id.Tags, [element(Id.Tag, element(Id.Targets), tag)]);
}

/**
 * The tags that `bytes` began with, if they were ours and have changed a little. No checksum covers an element's ID or
 * size, and a take whose tags went unseen would be exported with dark edges.
 */
export function recogniseChangedTags(bytes: Buffer): { alphaMode: AlphaMode; bytes: number } | undefined {
  for (const alphaMode of ALPHA_MODES) {
    const tags = writeTags(alphaMode);
    const changed = tags.filter((byte, at) => byte !== bytes[at]).length;
    if (changed > 0 && changed <= MOST_CHANGED_BYTES) return { alphaMode, bytes: tags.length };
  }
  return undefined;
}

export function readAlphaMode(tags: Buffer | undefined): AlphaMode | undefined {
  const found = children(tags, Id.Tag)
    .flatMap((tag) => children(tag, Id.SimpleTag))
    .find((tag) => childValue(tag, Id.TagName, readText) === ALPHA_TAG);
  return ALPHA_MODES.find((mode) => mode === childValue(found, Id.TagString, readText));
}
