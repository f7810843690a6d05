"""A lab's runs, uploads, trash, archives and jobs."""
