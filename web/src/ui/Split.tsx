import { type CSSProperties, type PointerEvent, type ReactNode, useState } from "react";
import { clamp } from "./format";

interface RuleProps {
  label: string;
  orientation: "vertical" | "horizontal";
  value: number;
  onDrag: (event: PointerEvent<HTMLElement>) => void;
  /** For the arrow keys, with -1 or 1. */
  onNudge: (by: number) => void;
}

/** A line between two panes that can be dragged. */
export function Rule({ label, orientation, value, onDrag, onNudge }: RuleProps) {
  const keys = orientation === "vertical" ? ["ArrowLeft", "ArrowRight"] : ["ArrowUp", "ArrowDown"];
  return (
    <hr
      className="rule"
      aria-label={label}
      aria-orientation={orientation}
      aria-valuenow={value}
      tabIndex={0}
      onPointerDown={(event) => {
        event.preventDefault();
        event.currentTarget.setPointerCapture(event.pointerId);
      }}
      onPointerMove={(event) =>
        event.currentTarget.hasPointerCapture(event.pointerId) && onDrag(event)
      }
      onKeyDown={(event) => {
        if (!keys.includes(event.key)) return;
        event.preventDefault();
        onNudge(event.key === keys[0] ? -1 : 1);
      }}
    />
  );
}

interface Props {
  /** The left pane's percentage, until the rule is dragged. */
  usual: number;
  children: [ReactNode, ReactNode];
}

/** Two panes with a rule to drag. Where there is little room, one stands above the other. */
export function Split({ usual, children: [left, right] }: Props) {
  const [dragged, setShare] = useState<number>();
  const share = dragged ?? usual;
  const resize = (to: number) => setShare(clamp(Math.round(to * 10) / 10, 20, 80));
  return (
    <div className="split" style={{ "--share": `${share}%` } as CSSProperties}>
      {left}
      <Rule
        label="Width of the panes"
        orientation="vertical"
        value={share}
        onDrag={({ currentTarget, clientX }) => {
          const box = currentTarget.parentElement?.getBoundingClientRect();
          if (box) resize((100 * (clientX - box.left)) / box.width);
        }}
        onNudge={(by) => resize(share + 5 * by)}
      />
      {right}
    </div>
  );
}
