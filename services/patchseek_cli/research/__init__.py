"""What `patchseek eval` and `patchseek show` do. They call plugins directly, without Redis."""
