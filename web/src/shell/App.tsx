import { useState } from "react";
import { wantsToken } from "../api/client";
import { useCapabilities, useClient, useDocument } from "../api/queries";
import type { Capabilities } from "../api/types";
import { ChatPage } from "../chat/ChatPage";
import { ComparePage } from "../compare/ComparePage";
import { ActiveSessions, DebugPage } from "../debug/DebugPage";
import { ActiveJobs } from "../experiment/JobView";
import { RunView } from "../run/RunView";
import { FailuresPage } from "../runs/FailuresPage";
import { activeFilters } from "../runs/Filters";
import { RunsPage } from "../runs/RunsPage";
import { SessionPage } from "../runs/SessionPage";
import { Icon, IconButton } from "../ui/Icon";
import { Boundary, Empty, Problem } from "../ui/states";
import { useCommands } from "./commands";
import { Help, Palette } from "./Palette";
import { amend, go, href, type Params, useRoute } from "./route";
import { SignedIn, SignIn, useMember } from "./SignIn";
import { switchTheme } from "./theme";

let lastList = href([]); // Backing out of a run leads to the list as it was left.
let lastFilters: Params = {}; // Runs and Failures share them.

export function App() {
  const { path, params } = useRoute();
  const [view = ""] = path;
  const [open, setOpen] = useState<"help" | "palette" | null>(null);
  const client = useClient();
  const { chat, execute, own_files, version } = useCapabilities();
  const error = useRefusal();
  const member = useMember(client.live && (wantsToken(error) || (!!version && !own_files)));
  const isSignedOut = wantsToken(error) && !!member.data;
  if (["", "failures"].includes(view)) {
    lastList = href(path, params);
    lastFilters = Object.fromEntries(activeFilters(params));
  }
  const [runs, failures] = [href([], lastFilters), href(["failures"], lastFilters)];

  useCommands([
    { title: "Go to runs", keys: ["g"], run: () => go(runs) },
    { title: "Go to failures", run: () => go(failures) },
    { title: "Switch between light and dark", keys: ["t"], run: switchTheme },
    { title: "Commands", keys: ["Ctrl+k"], run: () => setOpen("palette") },
    { title: "List the keys", keys: ["?"], run: () => setOpen("help") },
  ]);

  if (isSignedOut) {
    return (
      <div className="app">
        <header className="bar">
          <span className="brand grow">
            <Icon name="playhead" /> Playhead
          </span>
          <IconButton icon="theme" label="Switch between light and dark" onClick={switchTheme} />
        </header>
        <main>
          <SignIn />
        </main>
      </div>
    );
  }
  return (
    <div className="app">
      <header className="bar">
        <a className="brand" href={href([])}>
          <Icon name="playhead" /> Playhead
        </a>
        <nav aria-label="Views">
          {chat && (
            <a href={href(["chat"])} aria-current={view === "chat" && "page"}>
              Chat
            </a>
          )}
          <a href={runs} aria-current={view === "" && "page"}>
            Runs
          </a>
          <a href={failures} aria-current={view === "failures" && "page"}>
            Failures
          </a>
        </nav>
        <span className="grow" />
        <ActiveSessions />
        <ActiveJobs />
        {error && version && (
          <span className="mark bad" role="status">
            {error.message}
          </span>
        )}
        {version && !execute && <span className="mark">read-only</span>}
        <button type="button" className="quiet" onClick={() => setOpen("palette")}>
          <Icon name="search" /> Commands <kbd>Ctrl K</kbd>
        </button>
        <IconButton icon="theme" label="Switch between light and dark" onClick={switchTheme} />
        <IconButton icon="help" label="List the keys" onClick={() => setOpen("help")} />
        {member.data?.project && <SignedIn member={member.data} />}
      </header>
      <main>
        <Boundary key={path.join("/")}>
          {error && !version && client.live ? (
            !member.isLoading && <Problem error={error} />
          ) : (
            <Page path={path} params={params} />
          )}
        </Boundary>
      </main>
      {open === "help" && <Help onClose={() => setOpen(null)} />}
      {open === "palette" && <Palette onClose={() => setOpen(null)} />}
    </div>
  );
}

/** Why the server is not to be had. It stands while the server is asked again. */
function useRefusal(): Error | null {
  const [last, setLast] = useState<Error | null>(null);
  const query = useDocument<Capabilities>("capabilities", { version: 0, watch: "capabilities" });
  if (!query.isPending && query.error !== last) setLast(query.error);
  return last;
}

export function Page({ path: [view, ...rest], params }: { path: string[]; params: Params }) {
  const [id] = rest;
  const back = () => go(lastList);
  if (!view) return <RunsPage params={params} />;
  if (view === "chat") return <ChatPage id={id} params={params} />;
  if (view === "failures") return <FailuresPage params={params} />;
  if (view === "session" && id) return <SessionPage session={id} params={params} onBack={back} />;
  if (view === "compare" && id) return <ComparePage ids={rest} params={params} />;
  if (view === "debug" && id) return <DebugPage id={id} params={params} />;
  if (view === "run" && id) {
    return <RunView run={id} selection={params} onSelect={amend} onBack={back} />;
  }
  return (
    <Empty title="There is no view at this address.">
      <a href={href([])}>Go to runs</a>
    </Empty>
  );
}
