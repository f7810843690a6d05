"""Where a table has its samples, genes or sets, when it is not plainly genes by samples."""
