"""What the public calls hand back."""
