// Only a team server has these routes, so their types are not generated.
import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { forgetToken } from "../api/client";
import { useClient, useDocument } from "../api/queries";
import { dropDrafts } from "../ui/fields";
import { useTitle } from "../ui/hooks";
import { Problem } from "../ui/states";

/** Both are null when nobody is signed in. */
interface Member {
  project: string | null;
  role: string | null;
}

/** Without `isAsked`, and on a server that has no signing in, it has no data. */
export const useMember = (isAsked: boolean) =>
  useDocument<Member>(isAsked ? "sign-in" : null, { version: 0 });

/** Nothing that one project's member saw or typed is left in the page for the next. */
function startAfresh() {
  forgetToken();
  dropDrafts("");
  location.reload();
}

export function SignIn() {
  const client = useClient();
  const [token, setToken] = useState("");
  const signIn = useMutation({
    mutationFn: () => client.post("sign-in", { token: token.trim() }),
    onSuccess: startAfresh,
  });
  useTitle("Sign in");
  return (
    <form
      className="empty sign-in"
      aria-label="Sign in"
      onSubmit={(event) => {
        event.preventDefault();
        signIn.mutate();
      }}
    >
      <h2>Sign in to your team’s runs</h2>
      <label className="field">
        <span className="dim">Token</span>
        <input
          className="mono"
          type="password"
          autoComplete="current-password"
          // biome-ignore lint/a11y/noAutofocus: it is all that this page has
          autoFocus
          required
          value={token}
          onChange={(event) => setToken(event.target.value)}
        />
      </label>
      {signIn.error && <Problem error={signIn.error} inline />}
      <button type="submit" className="main" disabled={signIn.isPending}>
        Sign in
      </button>
      <p className="dim" hidden={!!signIn.error}>
        A token opens one project. Whoever runs this server makes one with{" "}
        <code className="nowrap">playhead token create</code>.
      </p>
    </form>
  );
}

export function SignedIn({ member: { project, role } }: { member: Member }) {
  const client = useClient();
  const signOut = useMutation({
    mutationFn: () => client.delete("sign-in"),
    onSuccess: () => {
      history.replaceState(null, "", "#/");
      startAfresh();
    },
  });
  return (
    <section className="line member" aria-label="Signed in">
      <b className="clip">{project}</b>
      <span className="mark">{role}</span>
      {signOut.error && <span className="mark bad">{signOut.error.message}</span>}
      <button type="button" className="quiet" onClick={() => signOut.mutate()}>
        Sign out
      </button>
    </section>
  );
}
