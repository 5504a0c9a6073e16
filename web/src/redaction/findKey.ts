const WORD = /[\w+/=.~-]{20,}/g;
const PRIVATE_KEY = /-----BEGIN [A-Z ]*PRIVATE KEY-----[\s\S]+?-----END [A-Z ]*PRIVATE KEY-----/;
const PASSWORD_IN_URL = /\w:\/\/[^\s:/@]+:([^\s@/]{8,})@/;

/** What looks most like a key or a password in a message, if anything does. */
export function findKey(message: string): string | undefined {
  const words = message.replace(/\bhttps?:\/\/\S+/g, "").match(WORD) ?? [];
  const keys = words.map((word) => word.replace(/^\w+=(?=[^=])|\.+$/g, "")).filter(isRandom);
  return PRIVATE_KEY.exec(message)?.[0] ?? PASSWORD_IN_URL.exec(message)?.[1] ?? keys[0];
}

/** Whether a word looks random. Names and paths seldom switch between letters and digits this often. */
function isRandom(word: string): boolean {
  return word.length >= 20 && (word.match(/[a-z]\d|\d[a-z]/gi) ?? []).length >= 4 && !/\.[a-z]{2,4}$/.test(word);
}
