from toyworld.cli import app

app(prog_name="python -m toyworld")
