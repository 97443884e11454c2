"""Settings in, plain results out. The page, the command and the Python API all come through here."""
