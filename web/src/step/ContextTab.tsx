import { runPath } from "../api/client";
import { useDocument, versionOf } from "../api/queries";
import type { Context, ContextItem, ContextWindow, Run } from "../api/types";
import { ticks } from "../run/lanes";
import { number, percent, tokens } from "../ui/format";
import { useWidth } from "../ui/hooks";
import { Section, StepLink } from "../ui/parts";
import { Await } from "../ui/states";

const PARTS = [
  ["system", "System prompt"],
  ["tools", "Tool definitions"],
  ["history", "Conversation"],
  ["tool_results", "Tool results"],
] as const;
const [HEIGHT, TOP, LEFT, FOOT] = [150, 16, 44, 22];
const MOST_LOSSES = 20;
const [NAMES, GAP, MOST_AGENTS] = [18, 16, 12];

interface Pointing {
  n: number;
  onStep: (n: number) => void;
}

export function ContextTab({ run, n, onStep }: Pointing & { run: Run }) {
  const query = useDocument<Context>(`${runPath(run.id)}/context`, {
    version: versionOf(run),
    keep: true,
  });
  return (
    <Await query={query}>
      {({ windows }) => {
        const window = windows.findLast((each) => each.step <= n) ?? windows[0];
        const losses = windows.filter((each) => each.lost.length);
        return (
          <>
            <Section
              title="The context window over the run"
              aside={
                <span className="faint">
                  {window?.limit ? `limit ${tokens(window.limit)}` : "limit unknown"}
                </span>
              }
            >
              <Chart windows={windows} n={window?.step ?? n} onStep={onStep} />
              {window && (
                <Legend
                  window={window}
                  isSelected={window.step === n}
                  isImported={!!run.imported && run.imported !== "bundle"}
                />
              )}
              {losses.length > 0 && (
                <p className="legend">
                  <span>
                    <span className="warn">▼</span> Messages were dropped at
                  </span>
                  {losses.slice(0, MOST_LOSSES).map(({ step }) => (
                    <StepLink key={step} n={step} onSelect={onStep} />
                  ))}
                  {losses.length > MOST_LOSSES && `and ${number(losses.length - MOST_LOSSES)} more`}
                </p>
              )}
            </Section>
            {window && (
              <>
                <Items title="Dropped here" items={window.lost} onStep={onStep} />
                <Items title="Added here" items={window.added} onStep={onStep} />
                <Items title="Largest tool results" items={window.results} onStep={onStep} />
              </>
            )}
          </>
        );
      }}
    </Await>
  );
}

/** Each agent has a window of its own, so its calls stand together. Of many, only the nearest. */
function byAgent(all: ContextWindow[], n: number): ContextWindow[][] {
  const groups = [...Map.groupBy(all, (each) => each.agent).values()];
  const at = groups.findIndex((group) => group.some((each) => each.step === n));
  const from = Math.max(Math.min(at - MOST_AGENTS / 2, groups.length - MOST_AGENTS), 0);
  return groups.slice(from, from + MOST_AGENTS);
}

function Chart({ windows: all, n, onStep }: Pointing & { windows: ContextWindow[] }) {
  const [ref, width] = useWidth<HTMLDivElement>();
  const groups = byAgent(all, n);
  const windows = groups.flat();
  const gaps = groups.flatMap((group, index) => group.map(() => index * GAP));
  const isNamed = groups.length > 1;
  const at = windows.findIndex((each) => each.step === n);
  const most = windows.reduce((top, each) => Math.max(top, each.tokens), 1);
  const limit = windows[at]?.limit ?? 0;
  // A limit far above would flatten the bars, so then it is only named.
  const showsLimit = limit > 0 && limit < most * 3;
  const top = Math.max(most, showsLimit ? limit : 0);
  const pitch = Math.min((width - LEFT - (gaps.at(-1) ?? 0)) / windows.length, 56);
  const thickness = Math.max(pitch * 0.8, 1);
  const x = (index: number) => LEFT + index * pitch + (gaps[index] ?? 0);
  const y = (count: number) => TOP + HEIGHT * (1 - count / top);
  const paths = PARTS.map(() => "");
  let losses = "";
  windows.forEach((window, index) => {
    let below = 0;
    PARTS.forEach(([part], layer) => {
      paths[layer] +=
        `M${x(index)} ${y(below)}h${thickness}V${y(below + window.parts[part])}h${-thickness}z`;
      below += window.parts[part];
    });
    if (window.lost.length) losses += `M${x(index) + thickness / 2} ${y(below) - 3}l-5-9h10z`;
  });
  const every = Math.ceil(36 / Math.max(pitch, 0.01));
  return (
    // biome-ignore lint/a11y: the keys that step through the run do the same
    <div
      ref={ref}
      className="chart"
      onClick={({ clientX, currentTarget }) => {
        const left = clientX - currentTarget.getBoundingClientRect().left;
        // A drop's mark is wider than a thin bar, and a click on it is meant for its call.
        const marked = windows.find(
          (each, index) => each.lost.length && Math.abs(x(index) + thickness / 2 - left) <= 6,
        );
        const window = marked ?? windows.findLast((_, index) => x(index) <= left) ?? windows[0];
        if (window) onStep(window.step);
      }}
    >
      {width > 0 && (
        <svg
          width={width}
          height={TOP + HEIGHT + FOOT + (isNamed ? NAMES : 0)}
          role="img"
          aria-label="Tokens sent in each model call"
        >
          {at >= 0 && (
            <rect
              className="chosen-span"
              x={x(at) - pitch * 0.1}
              y={0}
              width={Math.max(pitch, 2)}
              height={TOP + HEIGHT + 20}
            />
          )}
          {ticks({ start: 0, end: top }, 4, 1).map((count) => (
            <g key={count}>
              <path className="grid" d={`M${LEFT} ${y(count)}H${width}`} />
              <text x={LEFT - 8} y={y(count) + 4} textAnchor="end">
                {tokens(count)}
              </text>
            </g>
          ))}
          {PARTS.map(([part], layer) => (
            <path key={part} className={`part-${part}`} d={paths[layer]} />
          ))}
          <path className="loss" d={losses} />
          {showsLimit && <path className="limit" d={`M${LEFT} ${y(limit)}H${width}`} />}
          {isNamed &&
            groups.map((group) => {
              const first = group[0] as ContextWindow;
              return (
                <foreignObject
                  key={first.agent}
                  x={x(windows.indexOf(first))}
                  y={TOP + HEIGHT + FOOT}
                  width={(group.length - 1) * pitch + thickness}
                  height={NAMES}
                >
                  <div className="chart-agent clip" title={first.agent}>
                    {first.agent.split("/").at(-1) || "main"}
                  </div>
                </foreignObject>
              );
            })}
          {windows.map(
            (window, index) =>
              index % every === 0 && (
                <text
                  key={window.step}
                  x={x(index) + thickness / 2}
                  y={TOP + HEIGHT + 15}
                  textAnchor="middle"
                >
                  {window.step}
                </text>
              ),
          )}
        </svg>
      )}
    </div>
  );
}

function Legend(props: { window: ContextWindow; isSelected: boolean; isImported: boolean }) {
  const { window, isSelected, isImported } = props;
  // A trace often leaves these two out, so their absence from one proves nothing.
  const absent = (part: string) =>
    isImported && ["system", "tools"].includes(part) ? "unknown" : "none";
  const fill = window.limit ? `, ${percent(window.tokens / window.limit)} of the limit` : "";
  return (
    <>
      <div className="legend">
        {PARTS.map(([part, title]) => (
          <span key={part}>
            <i className={`part-${part}`} /> {title}{" "}
            <span className="dim">
              {window.parts[part] ? tokens(window.parts[part]) : absent(part)}
            </span>
          </span>
        ))}
      </div>
      <p className="dim">
        {window.tokens_estimated ? "About " : ""}
        {number(window.tokens)} tokens in{" "}
        {isSelected ? "this call" : `the call at step ${window.step}`}
        {window.agent && ` of ${window.agent}`}
        {fill}. The parts are estimates.
        {window.hidden && " The provider also holds earlier context that the run never saw."}
      </p>
    </>
  );
}

function Items(props: {
  title: string;
  items: (ContextItem & { how?: string })[];
  onStep: Pointing["onStep"];
}) {
  if (!props.items.length) return null;
  return (
    <Section title={props.title}>
      {props.items.slice(0, 100).map(({ role, name, step, excerpt, how, tokens: count }, index) => (
        <button
          type="button"
          key={index}
          className="entry flush"
          onClick={() => step && props.onStep(step)}
        >
          {how && <span className="mark warn">{how}</span>}
          <span className="entry-kind clip">{name ?? role}</span>
          <span className="clip grow dim">{excerpt}</span>
          <span className="figure">{tokens(count)}</span>
        </button>
      ))}
      {props.items.length > 100 && (
        <p className="dim">And {number(props.items.length - 100)} more.</p>
      )}
    </Section>
  );
}
