"""Starting, confining and limiting workers."""
