// Fields that several forms have. Each hook gives what to draw, and what to send.
import type { Line } from "../api/types";
import { Field, given, useDraft } from "../ui/fields";
import { Folded } from "../ui/parts";

/** There is a field for each check that the form starts with, and at least one. */
export function useCheck(run: string, initial: string[] = []) {
  const [draft, setDraft] = useDraft(`${run} checks`, JSON.stringify(initial));
  const [first = "", ...others]: string[] = JSON.parse(draft);
  const texts = [first, ...others];
  const judge = useDraft("judge", "");
  const isJudged = draft.includes("judge(");
  const field = (at: number) => (
    <Field
      key={at}
      label={at ? `Check ${at + 1}` : "Check: what a good run does"}
      draft={[texts[at] ?? "", (text) => setDraft(JSON.stringify(texts.with(at, text)))]}
      placeholder="not called('refund') and 'sorry' in output"
    />
  );
  return {
    checks: texts.flatMap(given),
    judge: isJudged ? given(judge[0])[0] : undefined,
    checkField: field(0),
    /** The other checks, and the model that judges. */
    moreFields: (
      <>
        {others.map((_, at) => field(at + 1))}
        {isJudged && <Field label="The model that judges" draft={judge} />}
      </>
    ),
  };
}

/** A flag that repeats. There is always one empty field, for the next value. */
function useRepeated(key: string, labels: [string, string], placeholder: string) {
  const [draft, setDraft] = useDraft(key, "[]");
  const typed: string[] = JSON.parse(draft);
  const texts = [...typed.slice(0, typed.findLastIndex(Boolean) + 1), ""];
  const fields = texts.map((text, at) => (
    <Field
      key={at}
      label={labels[at ? 1 : 0]}
      draft={[text, (next) => setDraft(JSON.stringify(texts.with(at, next)))]}
      placeholder={placeholder}
    />
  ));
  return [
    texts.flatMap(given),
    <div key={key} className="section grow">
      {fields}
    </div>,
  ] as const;
}

/** What answers a new call. `place` is what the typing is kept under. */
export function usePolicy(place: string) {
  const [allow, allowFields] = useRepeated(
    `${place} allow`,
    ["Allow to really run", "And also"],
    "sandbox, a tool, or TOOL if CONDITION",
  );
  const [stub, stubFields] = useRepeated(`${place} stub`, ["Stub", "And also"], "TOOL=VALUE");
  return {
    policy: { allow, stub },
    policyFields: <div className="fields">{[allowFields, stubFields]}</div>,
  };
}

export const hasTurns = (lines: Line[]) => lines.some((each) => each.kind === "input");

/** Who speaks for the user after the fork point. A script only fits a fork at one step. */
export function useTurns(run: string, { hasScript }: { hasScript: boolean }) {
  const turns = useDraft(`${run} turns`, "");
  const [script, setScript] = useDraft(`${run} say`, "");
  const model = useDraft(`${run} simulate_user`, "");
  const goal = useDraft(`${run} goal`, "");
  const [fits, setFits] = useDraft(`${run} recorded_turns`, "");
  const say = hasScript ? script.split("\n").flatMap(given) : [];
  const [simulate_user] = given(model[0]);
  const isRecorded = !say.length && !simulate_user;
  const user = {
    turns: hasScript ? given(turns[0])[0] : undefined,
    say,
    simulate_user,
    goal: simulate_user && given(goal[0])[0],
    recorded_turns: isRecorded && !!fits,
  };
  return {
    user,
    turnFields: (
      <Folded summary="The user’s later turns" startsOpen={!isRecorded || !!(user.turns || fits)}>
        <div className="section">
          {hasScript && (
            <label className="field">
              <span className="dim">What the user says next, one turn a line</span>
              <textarea
                className="mono boxed script"
                rows={2}
                value={script}
                onChange={(event) => setScript(event.target.value)}
              />
            </label>
          )}
          <div className="fields">
            {hasScript && <Field label="Most turns" draft={turns} numeric />}
            <Field label="A model that plays the user" draft={model} />
          </div>
          {simulate_user && (
            <Field label="The user’s goal" draft={goal} placeholder="As recorded" />
          )}
          {isRecorded && (
            <Tick
              value={fits}
              onChange={setFits}
              label="The recorded turns fit, whatever the agent says"
            />
          )}
        </div>
      </Folded>
    ),
  };
}

export function Tick(props: { label: string; value: string; onChange: (value: string) => void }) {
  return (
    <label className="line">
      <input
        type="checkbox"
        checked={!!props.value}
        onChange={(event) => props.onChange(event.target.checked ? "yes" : "")}
      />
      {props.label}
    </label>
  );
}
