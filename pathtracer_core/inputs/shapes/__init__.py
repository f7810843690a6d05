"""Tables that are not plainly genes by samples: long ones, and those with other columns or rows."""
