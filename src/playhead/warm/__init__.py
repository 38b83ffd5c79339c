"""Warm starts: a program's libraries are imported once, and each execution is forked from there.

The libraries are imported in a template process, which can reach nothing outside itself. Each start
has its own sandbox, streams, arguments and random state. An upgraded library, another environment
or another hash seed gets a new template.

Preloading stops at an import that prints, changes a file, connects, starts a thread or process,
keeps a file open, imports a module of the user's, or patches Python as gevent does. It also stops
at one that drew a random value which turns up in a call or in the output.
"""
