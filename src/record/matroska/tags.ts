// What a take says of its alpha. Matroska has no field for it, so it is a tag, which `ffmpeg -c copy` keeps.
import { children, childValue, element, Id, readText, textElement } from './ebml.js';

export const ALPHA_MODES = ['straight', 'premultiplied'] as const;
/** `premultiplied` colours have been multiplied by their alpha, as blending into a transparent picture leaves them. */
export type AlphaMode = (typeof ALPHA_MODES)[number];

const ALPHA_TAG = 'ALPHA';

/** The content of a Tags element. */
export function writeAlphaMode(mode: AlphaMode): Buffer {
  const tag = element(Id.SimpleTag, textElement(Id.TagName, ALPHA_TAG), textElement(Id.TagString, mode));
  return element(Id.Tag, element(Id.Targets), tag);
}

export function readAlphaMode(tags: Buffer | undefined): AlphaMode | undefined {
  const found = children(tags, Id.Tag)
    .flatMap((tag) => children(tag, Id.SimpleTag))
    .find((tag) => childValue(tag, Id.TagName, readText) === ALPHA_TAG);
  return ALPHA_MODES.find((mode) => mode === childValue(found, Id.TagString, readText));
}
