"""Reading the memories of an existing Mem0, for an import. It runs in the worker process."""
