// Returns the point at which to click a node, or why it can't be clicked.
(node) => {
  let element = node instanceof Element ? node : node.parentElement;
  if (!element?.isConnected) return { Err: "is no longer on the page" };
  if (element.matches(":disabled")) return { Err: "is disabled" };
  if (element.matches("option")) return { Err: "is an option: choose it by typing its label into its list" };
  // A styled checkbox is often hidden, and its label is what people click.
  if (element.offsetWidth <= 1 && element.labels?.length) element = element.labels[0];
  element.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
  const box = [...element.getClientRects()].find(({ width, height }) => width && height);
  if (!box) return { Err: "is not visible" };
  const [x, y] = [box.x + box.width / 2, box.y + box.height / 2];
  const top = element.getRootNode().elementFromPoint(x, y);
  if (!top) return { Err: "is off the screen" };
  const reaches = element.contains(top) || top.closest("label")?.control === element;
  const passesOn = top.contains(element) && getComputedStyle(element).pointerEvents === "none";
  return reaches || passesOn ? { Ok: [x, y] } : { Err: `is covered by ${top.cloneNode().outerHTML.slice(0, 150)}` };
};
