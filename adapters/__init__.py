"""One thin module a framework. Import the one you need: `from splitkeep.adapters.torch import loader`."""
