"""One module of jobs for each part of splitkeep. `run.py` finds them all."""
