"""The program's side of a warm start: its libraries are imported once, for many executions.

A template is the program's own command, held inside `sitecustomize` with the runtime's hooks
installed. It makes the imports that the scout reports, under a seccomp filter that refuses
everything. Linux allows one supervisor at a time, so the executor lets go of that filter before a
child installs its own. The child returns from `sitecustomize`, and Python runs the program as
usual. Preloaded modules stay out of `sys.modules` until the program imports them, which is when
their circumstances are compared.
"""
