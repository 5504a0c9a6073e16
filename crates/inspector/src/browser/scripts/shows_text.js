// Says whether the page shows this text, either as it is written or as its style sheet spells it.
(text) => {
  const squeeze = (words) => words.replace(/\s+/g, " ").trim();
  const written = [];
  const walker = document.createTreeWalker(document.body ?? document, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const { parentElement, data } = walker.currentNode;
    if (parentElement.checkVisibility({ visibilityProperty: true })) written.push(data);
  }
  // biome-ignore lint/performance/useDomNodeTextContent: the rendered text is what is wanted
  return [document.body?.innerText ?? "", written.join("")].some((shown) => squeeze(shown).includes(squeeze(text)));
};
