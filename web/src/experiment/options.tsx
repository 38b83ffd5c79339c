// Fields that several forms have. Each hook gives what to draw, and what to send.
import { Field, given, useDraft } from "../ui/fields";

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

/** What answers a new call. `place` is what the typing is kept under. */
export function usePolicy(place: string) {
  const allow = useDraft(`${place} allow`, "");
  const stub = useDraft(`${place} stub`, "");
  return {
    policy: { allow: given(allow[0]), stub: given(stub[0]) },
    policyFields: (
      <div className="fields">
        <Field
          label="Allow to really run"
          draft={allow}
          placeholder="sandbox, a tool, or TOOL if CONDITION"
        />
        <Field label="Stub" draft={stub} placeholder="TOOL=VALUE" />
      </div>
    ),
  };
}
