"""A dataset as Ultralytics reads it."""
