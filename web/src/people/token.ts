/** The token in a pasted sign-in link, or in the line of output around it. Other text is taken to be the token. */
export function tokenFrom(pasted: string): string {
  const query = /[?&](token=[^\s&#]*)/.exec(pasted)?.[1];
  return new URLSearchParams(query).get("token") ?? pasted.trim();
}

/** The code in a pasted invitation link. It is not a token: the join page uses it to make an account. */
export function inviteFrom(pasted: string): string | undefined {
  return /\/join#([a-z0-9]*)/.exec(pasted)?.[1];
}
