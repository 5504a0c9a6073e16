import type { GraphRow } from "./graph";
import { isInHead, type Position } from "./timeline";

const MARGIN = 16;
const STEP = 11;
/** Pixels from the top of a row to its dot. A line that changes column does so over the same distance below the dot. */
const BEND = 20;

const x = (column: number) => MARGIN + column * STEP;

const dots: Record<Position, string> = {
  head: "fill-accent stroke-accent",
  behind: "fill-page stroke-accent",
  ahead: "fill-page stroke-muted",
  aside: "fill-page stroke-branch",
};

interface Props {
  row: GraphRow;
  position: Position;
  /** Whether the row is below head's. The stack's line is solid there, and dotted above head. */
  older: boolean;
}

/** One row's part of the graph. It is as tall as the row, whatever that holds. */
export function Gutter({ row: { column, passing, arriving, leaving }, position, older }: Props) {
  const stroke = (at: number, onTheWay: boolean) =>
    at > 0 ? "stroke-branch" : onTheWay ? "stroke-accent" : "stroke-muted [stroke-dasharray:1_5]";
  const curve = (from: number, to: number, top: number) =>
    `M${x(from)} ${top}C${x(from)} ${top + BEND * 0.7} ${x(to)} ${top + BEND * 0.3} ${x(to)} ${top + BEND}`;
  const widest = Math.max(column, ...passing, ...arriving);
  return (
    <div className="relative shrink-0" style={{ width: x(widest) + MARGIN - 2 }}>
      <svg aria-hidden="true" className="absolute size-full overflow-visible fill-none stroke-2" strokeLinecap="round">
        {passing.map((at) => (
          <line key={at} x1={x(at)} x2={x(at)} y1={0} y2="100%" className={stroke(at, older)} />
        ))}
        {arriving.map((at) => (
          <path key={at} d={curve(at, column, 0)} className={stroke(at, older)} />
        ))}
        {leaving !== undefined && (
          <g className={stroke(leaving, isInHead(position))}>
            {leaving !== column && <path d={curve(column, leaving, BEND)} />}
            <line x1={x(leaving)} x2={x(leaving)} y1={leaving === column ? BEND : 2 * BEND} y2="100%" />
          </g>
        )}
        {position === "head" && <circle cx={x(column)} cy={BEND} r={9} className="fill-accent/20" />}
        <circle cx={x(column)} cy={BEND} r={4} className={dots[position]} />
      </svg>
    </div>
  );
}
