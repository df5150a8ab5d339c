import os

# Whether a progress bar appears depends on the machine's speed, and nbval compares every output.
os.environ["PROXCORE_PROGRESS"] = "0"
