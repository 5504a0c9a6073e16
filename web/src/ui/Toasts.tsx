import { Fragment, useEffect, useEffectEvent } from "react";
import { resolveValue, useToaster } from "react-hot-toast/headless";

const SHOWN_AT_ONCE = 3;

/** Where toasts appear. On a narrow screen they take their own room at the foot of the page, and so cover nothing. */
export function Toasts() {
  const { toasts, handlers } = useToaster();
  const shown = toasts
    .filter(({ visible }) => visible)
    .slice(0, SHOWN_AT_ONCE)
    .reverse();
  const resumeTimers = useEffectEvent(handlers.endPause);
  // biome-ignore lint/correctness/useExhaustiveDependencies: a toast that is dismissed under the pointer fires no leave event
  useEffect(() => resumeTimers(), [shown.length]);
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: the handlers only pause the timers while somebody reads
    <div
      ref={exposeHeight}
      aria-live="polite"
      onPointerEnter={handlers.startPause}
      onPointerLeave={handlers.endPause}
      onFocus={handlers.startPause}
      onBlur={handlers.endPause}
      className="pointer-events-none z-40 shrink-0 max-lg:max-h-[40dvh] max-lg:overflow-y-auto lg:fixed lg:inset-x-3 lg:bottom-14 lg:mx-auto lg:max-w-md lg:space-y-2"
    >
      {shown.map((toast) => (
        <Fragment key={toast.id}>{resolveValue(toast.message, toast)}</Fragment>
      ))}
    </div>
  );
}

/** Dialogs lie over the page, and read this variable to leave room for the toasts. */
function exposeHeight(element: HTMLDivElement) {
  const observer = new ResizeObserver(() =>
    document.body.style.setProperty("--toasts-height", `${element.offsetHeight}px`),
  );
  observer.observe(element);
  return () => observer.disconnect();
}
