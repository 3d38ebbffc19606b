"""What every layer needs, and nothing that is particular to splitting."""
