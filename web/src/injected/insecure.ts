/**
 * Over plain HTTP, browsers offer `crypto.randomUUID` only on localhost. Most apps that keep a list call it, and would
 * break under `--domain`, though they work wherever they are served with HTTPS.
 */
export function polyfillRandomUuid() {
  crypto.randomUUID ??= () => {
    const digit = (mark: string) => {
      const [byte = 0] = crypto.getRandomValues(new Uint8Array(1));
      return (mark === "x" ? byte & 15 : (byte & 3) | 8).toString(16);
    };
    return "xxxxxxxx-xxxx-4xxx-yxxx-xxxxxxxxxxxx".replace(/[xy]/g, digit) as ReturnType<Crypto["randomUUID"]>;
  };
}
