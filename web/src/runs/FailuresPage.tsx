import { useDocument } from "../api/queries";
import type { Failures } from "../api/types";
import { useCommands } from "../shell/commands";
import { amend, type Params, runHref } from "../shell/route";
import { clamp, counted, number, shortId, words } from "../ui/format";
import { useTitle } from "../ui/hooks";
import { Icon } from "../ui/Icon";
import { Await, Empty } from "../ui/states";
import { activeFilters, clearFilters, Filters, SameCommand, useFiltered } from "./Filters";

const BASES = { rule: "found by a rule", label: "labelled", status: "ended this way" };

export function FailuresPage({ params }: { params: Params }) {
  const query = useDocument<Failures>(useFiltered("failures", params), { watch: "runs" });
  useTitle("Failures");
  return (
    <div className="page">
      <Filters params={params} />
      <Await query={query} waiting="Applying the rules to each run…">
        {(failures) => (
          <>
            {failures.groups.length ? (
              <Groups groups={failures.groups} category={params.category} />
            ) : (
              <Empty
                title={failures.runs ? "No failures were found." : "There are no runs to read."}
              >
                <p className="dim">
                  A run fails if it ended badly, if a rule finds a fault in it, or if you labelled
                  one of its steps. A fork that passed its checks does not.
                </p>
                {activeFilters(params).length > 0 && (
                  <button type="button" onClick={clearFilters}>
                    Clear the filters
                  </button>
                )}
              </Empty>
            )}
            <footer className="footer">
              {number(failures.failing)} of the newest {counted(failures.runs, "run")} had a
              finding, a labelled step or a bad ending
              <SameCommand name="failures" params={params} />
            </footer>
          </>
        )}
      </Await>
    </div>
  );
}

function Groups({ groups, category }: { groups: Failures["groups"]; category?: string }) {
  const at = Math.max(
    groups.findIndex((group) => group.category === category),
    0,
  );
  const most = groups[0]?.count ?? 1;
  const choose = (index: number) =>
    amend({ category: groups[clamp(index, 0, groups.length - 1)]?.category });
  useCommands([
    { title: "Next category", keys: ["j", "ArrowDown"], run: () => choose(at + 1) },
    { title: "Previous category", keys: ["k", "ArrowUp"], run: () => choose(at - 1) },
  ]);
  return (
    <div className="failures">
      <nav aria-label="Categories">
        {groups.map((group, index) => (
          <button
            type="button"
            key={index}
            className="category"
            aria-current={index === at}
            onClick={() => choose(index)}
          >
            <span className="line">
              <b className="clip sentence">
                {group.source === "label" ? group.category : words(group.category)}
              </b>
              <span className="faint grow nowrap">{BASES[group.source]}</span>
              {counted(group.count, "run")}
            </span>
            <i style={{ width: `${(100 * group.count) / most}%` }} />
          </button>
        ))}
      </nav>
      <div>
        {groups[at]?.runs.map(({ run, name, parent, step, evidence }) => (
          <a key={run} className="failure" href={runHref(run, step)}>
            <span className="line">
              <b className="clip">{name}</b> <code className="faint">{shortId(run)}</code>
              {parent && (
                <span className="mark">
                  <Icon name="fork" /> fork of {shortId(parent)}
                </span>
              )}
              {step && <span className="faint">step {step}</span>}
            </span>
            <span className="dim text">{evidence}</span>
          </a>
        ))}
      </div>
    </div>
  );
}
