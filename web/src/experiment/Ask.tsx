import { useState } from "react";
import { useCapabilities } from "../api/queries";
import type { Answer, Job, Question } from "../api/types";
import { runHref } from "../shell/route";
import { shortId } from "../ui/format";
import { TIME_TO_NOTICE, useAfter } from "../ui/hooks";
import { Icon } from "../ui/Icon";
import { Notice } from "../ui/states";
import { Text } from "../ui/Value";
import { Editor } from "./Editor";

interface Props {
  job: Job;
  question: Question;
  /** With no answer, the whole job is stopped. */
  onAnswer: (answer?: Answer) => void;
}

/** Asks what is to become of a call that may write. */
export function Ask({ job, question, onAnswer }: Props) {
  const [value, setValue] = useState<string | null>(null);
  const [remember, setRemember] = useState(false);
  const isRead = useAfter(TIME_TO_NOTICE);
  const { own_files } = useCapabilities();
  const { done, total } = job.progress;
  const left = total - done;
  const trials = `${job.spec.kind === "blame" ? "up to " : ""}${left} trials`;
  const answer = (action: Answer["action"]) =>
    onAnswer({
      question: question.id,
      action,
      value: value ?? "",
      remember: action === "sandbox" || (remember && action !== "stop"),
    });
  return (
    <section className="question" role="alertdialog" aria-label="A call is blocked">
      <h3>
        {total > 1 ? "The trial " : "The fork "}
        {question.run && (
          // A team's server has a trial only once it has ended.
          <a className="mono" href={own_files ? runHref(question.run) : undefined}>
            {shortId(question.run)}
          </a>
        )}{" "}
        wants to make{" "}
        {question.repeats ? "a call that may have written already." : "a new call that may write."}
      </h3>
      <Text text={question.call} mono />
      {question.source && <code className="dim">{question.source}</code>}
      {question.offers_sandbox && (
        <div className="line">
          <button
            type="button"
            className="execute"
            disabled={!isRead}
            onClick={() => answer("sandbox")}
          >
            <Icon name="play" /> Run in the sandbox
          </button>
          <span className="dim">This call and all later ones: private files, no network.</span>
        </div>
      )}
      {value !== null && <Editor label="The stub’s result" initial="" isJson onChange={setValue} />}
      <label className="line">
        <input
          type="checkbox"
          checked={remember}
          onChange={(event) => setRemember(event.target.checked)}
        />
        Do the same for later calls of {question.target}
        {left > 1 && `, in ${trials}`}
      </label>
      {remember && left > 1 && (
        <Notice tone="live">
          <p>
            If you run it, each of {trials} may call <b>{question.target}</b> any number of times,
            with any arguments, and you are not asked again.
          </p>
        </Notice>
      )}
      <div className="line">
        <button
          type="button"
          className={question.offers_sandbox ? undefined : "execute"}
          disabled={!isRead}
          onClick={() => answer("run")}
        >
          <Icon name="play" /> Really run it{remember && left > 1 && `, in ${trials}`}
        </button>
        <button
          type="button"
          disabled={!isRead}
          onClick={() => (value === null ? setValue("") : answer("stub"))}
        >
          {value === null ? "Stub it…" : "Return this result"}
        </button>
        <button type="button" disabled={!isRead} onClick={() => answer("stop")}>
          {total > 1 ? "Stop this trial" : "Stop the fork"}
        </button>
        {left > 1 && (
          <button type="button" onClick={() => onAnswer()}>
            Stop all trials
          </button>
        )}
      </div>
    </section>
  );
}
