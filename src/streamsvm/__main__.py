"""Run the command as ``python -m streamsvm``."""

from streamsvm.cli import main

if __name__ == "__main__":
    main(prog_name="streamsvm")
