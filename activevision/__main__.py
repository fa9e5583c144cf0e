"""`python -m activevision`."""

from activevision.app.cli import main

if __name__ == "__main__":
    main()
