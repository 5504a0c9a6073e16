// The server enforces these (crates/proto/src/limits.rs). The page knows them so that it can answer before an upload.
export const MAX_PROMPT_BYTES = 100_000;
export const MAX_NAME_CHARS = 100;
export const MAX_SEARCH_CHARS = 200;
export const MAX_CARDS = 100;
export const MAX_IMAGES = 8;
export const MAX_IMAGE_BYTES = 3.75 * 2 ** 20;
