"""Sets up the environment before anything reads it."""

import atexit
import os
import shutil
import tempfile

# Container images often set this, and then every process that a test starts compiles all that it imports.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

# The SDK's spool must not be the user's own.
os.environ["XDG_STATE_HOME"] = tempfile.mkdtemp(prefix="truecount-tests-")
atexit.register(shutil.rmtree, os.environ["XDG_STATE_HOME"], ignore_errors=True)
