"""What the pages share: controls, panels, tables and the address."""
