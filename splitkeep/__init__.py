"""A lock file for train/val/test splits."""

import pkgutil

# Python started in a checkout imports this folder, while `splitkeep.adapters` lies in the installed copy.
__path__ = pkgutil.extend_path(__path__, __name__)
