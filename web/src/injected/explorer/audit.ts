// The checks of a view that take time, and so run once for each kind of view.

import type Axe from "axe-core";
import { openingTag, pageOf, type Symptom, visible } from "./page";

/** The inspector has loaded it. */
declare const axe: typeof Axe;

/** WCAG asks for 4.5. Below this, text is hard to read for anybody. */
const MIN_CONTRAST = 3;
const MAX_SHOWN = 3;

export async function accessibilityFaults(): Promise<Symptom[]> {
  for (const animation of document.getAnimations()) {
    if (Number.isFinite(animation.effect?.getComputedTiming().endTime)) animation.finish();
  }
  const expected = { expected: MIN_CONTRAST };
  axe.configure({
    checks: [{ id: "color-contrast", options: { contrastRatio: { normal: expected, large: expected } } }],
  });
  const { violations } = await axe.run(document, {
    runOnly: ["wcag2a", "wcag2aa"],
    // Open menus of the usual kits trip the first, and browsers have made the second needless.
    rules: { "aria-hidden-focus": { enabled: false }, "scrollable-region-focusable": { enabled: false } },
    resultTypes: ["violations"],
    iframes: false,
    preload: false,
    selectors: false,
  });
  const page = pageOf(location);
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .map(({ id, help, nodes }) => ({
      key: `accessibility ${id}: ${page}`,
      summary: `Some people can't use part of ${page}. ${help}.`,
      detail: nodes
        .slice(0, MAX_SHOWN)
        .map(({ html, failureSummary }) => `${html.slice(0, 250)}\n${failureSummary?.slice(0, 300)}`)
        .join("\n"),
      element: `${id} ${nodes.map(({ html }) => html)}`,
    }));
}

/** The inspector has made the viewport as narrow as a phone. */
export async function sidewaysScrolling(): Promise<Symptom[]> {
  const excess = () => document.documentElement.scrollWidth - document.documentElement.clientWidth;
  // Charts and the like follow a resize only after a while.
  for (let wait = 0; wait < 6 && excess() > 1; wait++) await new Promise((done) => setTimeout(done, 50));
  const isClipped = [document.documentElement, document.body].some((it) =>
    /hidden|clip/.test(getComputedStyle(it).overflowX),
  );
  if (excess() <= 1 || isClipped) return [];
  const sticksOut = (element: Element) => element.getBoundingClientRect().right > innerWidth + 1;
  const outermost = visible(document.body, "*").filter((it) => sticksOut(it) && !sticksOut(it.parentElement ?? it));
  const page = pageOf(location);
  const detail = `At ${innerWidth} px it is ${excess()} px too wide.\n${outermost.slice(0, MAX_SHOWN).map(openingTag).join("\n")}`;
  return [
    {
      key: `sideways: ${page}`,
      summary: `On a phone, ${page} scrolls sideways.`,
      detail,
      element: outermost.map(openingTag).join(),
    },
  ];
}
