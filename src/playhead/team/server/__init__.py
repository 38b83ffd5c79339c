"""The team server: `server/` behind tokens, with pushes, retention and the queue of jobs."""
