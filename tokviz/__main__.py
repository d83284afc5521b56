"""Runs the `tokviz` command for `python -m tokviz`."""

from tokviz.cli import main

if __name__ == "__main__":
    main(prog_name="tokviz")
