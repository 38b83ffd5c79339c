"""`playhead bisect`: finds the git commit that brought a regression."""
