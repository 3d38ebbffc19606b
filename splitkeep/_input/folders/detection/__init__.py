"""The boxes of a YOLO or VOC tree."""
