// Says whether the document is parsed, whether it shows anything, and what Vite's error overlay says.
(() => {
  const overlay = document.querySelector("vite-error-overlay")?.shadowRoot;
  const part = (selector) => overlay.querySelector(selector)?.textContent ?? "";
  const media =
    "img, svg, canvas, video, audio, iframe, embed, object, input, button, select, textarea, progress, meter";
  const hasArea = ({ width, height }) => width > 1 && height > 1;
  const isInk = (colour) => colour !== "rgba(0, 0, 0, 0)";

  const draws = (element) => {
    const box = element.getBoundingClientRect();
    if (!hasArea(box)) return false;
    const style = getComputedStyle(element);
    if (element.matches(media) || style.backgroundImage.includes("url(")) return true;
    // A painted box counts as content, unless it spans the whole width, which makes it a background.
    const isPainted = isInk(style.backgroundColor) || style.backgroundImage !== "none" || style.borderWidth !== "0px";
    return isPainted && box.width < innerWidth * 0.95;
  };

  const shows = (node) => {
    if (node instanceof Text) {
      const range = new Range();
      range.selectNode(node);
      const isVisible = !node.parentElement || getComputedStyle(node.parentElement).visibility === "visible";
      return node.data.trim() !== "" && isVisible && hasArea(range.getBoundingClientRect());
    }
    if (!(node instanceof Element) || node.localName === "vite-error-overlay") return false;
    const style = getComputedStyle(node);
    if (style.display === "none" || (style.opacity === "0" && !node.getAnimations().length)) return false;
    if (style.visibility === "visible" && draws(node)) return true;
    return [...node.childNodes, ...(node.shadowRoot?.childNodes ?? [])].some(shows);
  };

  const line = overlay && /:(\d+):\d+$/.exec(part(".file"))?.[1];
  return {
    parsed: document.readyState !== "loading",
    visible: !!document.body && shows(document.body),
    overlay: overlay && {
      message: part(".message-body"),
      id: part(".file"),
      frame: part(".frame"),
      loc: { line: +line || null },
    },
  };
})();
