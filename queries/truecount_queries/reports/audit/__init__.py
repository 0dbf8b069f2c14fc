"""One SELECT of the user's own, over the public views."""
