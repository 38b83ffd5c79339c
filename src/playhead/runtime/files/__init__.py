"""The program's files: their past while recording, and the private view in re-execution."""
