// Fields that several forms have. Each hook gives what to draw, and what to send.
import { Field, given, useDraft } from "../ui/fields";

export function useCheck(run: string, initial = "") {
  const check = useDraft(`${run} check`, initial);
  const judge = useDraft("judge", "");
  const isJudged = check[0].includes("judge(");
  return {
    checks: given(check[0]),
    judge: isJudged ? given(judge[0])[0] : undefined,
    checkField: (
      <Field
        label="Check: what a good run does"
        draft={check}
        placeholder="not called('refund') and 'sorry' in output"
      />
    ),
    judgeField: isJudged && <Field label="The model that judges" draft={judge} />,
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
