"""`python -m splitkeep`."""

from splitkeep._cli import main

if __name__ == "__main__":
    main()
