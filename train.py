import sys

from tedasr.cli.main import run

if __name__ == "__main__":
    run("train", sys.argv[1:])
