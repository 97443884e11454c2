"""The report page, tables and scripts that a result can be taken away as."""
