"""`python -m tokviz` is the `tokviz` command."""

from tokviz.cli import main

if __name__ == "__main__":
    main(prog_name="tokviz")
