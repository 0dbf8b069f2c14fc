from toyworld.roads.cli import app

app(prog_name="python -m toyworld")
