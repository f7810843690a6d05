"""Any result over all pathways, arranged to be seen at once: by theme, by hierarchy or by overlap."""
