// biome-ignore lint/suspicious/noControlCharactersInRegex: terminal codes begin with the escape character
const TERMINAL_CODE = /\u001b\[[0-9;?]*[A-Za-z]/g;

/** Drops the colour and cursor codes from a program's output. */
export function plainText(output: string): string {
  return output.replace(TERMINAL_CODE, "").trimEnd();
}
