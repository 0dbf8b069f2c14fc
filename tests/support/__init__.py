"""What many tests share: real services and engines, and short ways to write traffic."""
