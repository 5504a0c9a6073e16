// Other sites have no scratch copy. So the explorer's presses may read from them, but not write to them.

let heldRequests = 0;

export function heldCount(): number {
  return heldRequests;
}

function holds(url: string | URL, method = "GET"): boolean {
  const { host } = new URL(url, location.href);
  const isWrite = host !== "" && host !== location.host && !/^(GET|HEAD)$/i.test(method);
  if (isWrite) heldRequests++;
  return isWrite;
}

export function holdOutsideWrites() {
  const [{ fetch }, { open }, { send }] = [window, XMLHttpRequest.prototype, WebSocket.prototype];
  window.fetch = (input, init) => {
    const { url, method } = input instanceof Request ? input : { url: input, method: undefined };
    return holds(url, init?.method ?? method) ? Promise.reject(new TypeError("Failed to fetch")) : fetch(input, init);
  };
  XMLHttpRequest.prototype.open = function (method: string, url: string | URL, ...rest: unknown[]) {
    // Chromium refuses port 1, which gives the app an ordinary network error.
    Reflect.apply(open, this, [method, holds(url, method) ? "http://127.0.0.1:1" : url, ...rest]);
  };
  WebSocket.prototype.send = function (data) {
    if (!holds(this.url, "POST")) send.call(this, data);
  };
  navigator.sendBeacon = () => true;
}
