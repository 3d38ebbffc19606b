"""Guards against old rows that come back looking new, which would be placed again and so leak."""
