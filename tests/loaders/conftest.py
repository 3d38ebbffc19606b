from loading import adapter, adapter_named, split_of, splits  # noqa: F401
