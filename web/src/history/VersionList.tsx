import { defaultRangeExtractor, type Range, useVirtualizer } from "@tanstack/react-virtual";
import { LocateFixed } from "lucide-react";
import { type ReactNode, useCallback, useEffect, useEffectEvent, useMemo, useRef, useState } from "react";
import { Button } from "../ui/Button";
import { useWorkspace } from "../workspace/context";
import { layOutGraph } from "./graph";
import { VersionRow } from "./VersionRow";

/** A list this short is rendered whole, so that screen readers and the browser's own search meet all of it. */
const SHORT = 50;
const TYPICAL_ROW_PIXELS = 112;

interface Props {
  /** The results of a search, in place of the whole graph. */
  found?: number[];
  picked?: number;
  /** Below the last row. */
  children: ReactNode;
}

/** Versions, newest first. Only the rows in and near the view exist. */
export function VersionList({ found, picked, children }: Props) {
  const { app, timeline } = useWorkspace();
  const { parents, tip, head } = timeline;
  const graph = useMemo(() => layOutGraph(parents, tip), [parents, tip]);
  const count = found?.length ?? parents.length;
  const numberAt = useCallback((index: number) => found?.[index] ?? count - 1 - index, [found, count]);
  const indexOf = (number: number) => found?.indexOf(number) ?? count - 1 - number;

  const viewport = useRef<HTMLDivElement>(null);
  const [focused, setFocused] = useState(head);
  const [headIndex, focusedIndex] = [indexOf(head), indexOf(focused)];
  const rangeExtractor = useCallback(
    (range: Range) => {
      const near = defaultRangeExtractor(range.count <= SHORT ? { ...range, overscan: SHORT } : range);
      // The row that has the keyboard's focus, or gets it back from a dialog, stays wherever the list scrolls to.
      return focusedIndex < 0 ? near : [...new Set([...near, focusedIndex])].sort((a, b) => a - b);
    },
    [focusedIndex],
  );
  const list = useVirtualizer({
    count,
    getScrollElement: () => viewport.current,
    getItemKey: numberAt,
    estimateSize: () => TYPICAL_ROW_PIXELS,
    rangeExtractor,
    overscan: 4,
    paddingStart: 2,
    scrollPaddingStart: 8,
    scrollPaddingEnd: 8,
  });

  const follow = useEffectEvent((number: number) => found || list.scrollToIndex(indexOf(number)));
  useEffect(() => void follow(head), [head]);
  const { startIndex = headIndex, endIndex = headIndex } = list.range ?? {};
  const headIsAway = !found && count > SHORT && (headIndex < startIndex || headIndex > endIndex);

  return (
    <div className="relative min-h-0 flex-1">
      <div ref={viewport} className="h-full overflow-y-auto px-2.5 pb-4 [overflow-anchor:none]">
        <ol aria-label="History" className="relative" style={{ height: list.getTotalSize() }}>
          {list.getVirtualItems().map(({ index, start }) => {
            const number = numberAt(index);
            return (
              <li
                key={number}
                ref={list.measureElement}
                data-index={index}
                aria-current={number === head || undefined}
                aria-posinset={index + 1}
                aria-setsize={count}
                className="absolute inset-x-0 aria-[current]:z-1"
                style={{ top: start }}
                onFocus={() => setFocused(number)}
              >
                <VersionRow
                  appId={app.id}
                  number={number}
                  position={timeline.positionOf(number)}
                  older={number < head}
                  graph={found ? undefined : graph[number]}
                  picked={picked}
                />
              </li>
            );
          })}
        </ol>
        {children}
      </div>
      {headIsAway && (
        <Button
          small
          icon={LocateFixed}
          className="absolute right-5 bottom-3 z-1 shadow-card"
          onClick={() => list.scrollToIndex(headIndex, { align: "center" })}
        >
          Current version
        </Button>
      )}
    </div>
  );
}
