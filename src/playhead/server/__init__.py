"""The web debugger's server. `app.create_app` makes it; `local` runs it for one person.

`server.app.create_app(gate)` makes the app. The gate is a FastAPI dependency that gives each
request its `Access`: the archive, the runs that it may see, the jobs, without which it is
read-only, and whether the caller owns this machine, without which nothing reads source or names
code. The page is React and TypeScript, and reads through `web/src/api/client.ts` alone, with
relative addresses. One event stream tells it what has changed, which `server/events.py` finds by
asking the archive and the jobs, so any of a team's processes can serve it.
"""
